"""Fields of nested JSON."""


def field_at(document: object, path: str) -> object:
    """What a dotted path such as "record.langs.0" leads to, or None."""
    for step in path.split("."):
        if isinstance(document, dict):
            document = document.get(step)
        elif isinstance(document, list) and step.isdecimal() and int(step) < len(document):
            document = document[int(step)]
        else:
            return None
    return document
