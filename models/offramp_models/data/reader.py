"""Posts and labels from the files that people have."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from offramp_models.data.delimited import column_name
from offramp_models.data.examples import Example, Split
from offramp_models.data.tables import Row, Table, quoted, read_table
from offramp_models.errors import OfframpError
from offramp_models.scores import Label, Target, Type
from offramp_models.text.cleaning import MAX_CHARACTERS, too_long
from offramp_models.text.language import standard_tag

T = TypeVar("T")

_TEXT_COLUMNS = (
    "text", "tweet", "comment", "comment_text", "comments", "post", "message", "body", "content",
)  # fmt: skip
_LABEL_COLUMNS = ("label", "a", "subtask_a", "task_1", "offensive", "toxic", "class")
_TYPE_COLUMNS = ("b", "subtask_b")
_TARGET_COLUMNS = ("c", "subtask_c")
_LANG_COLUMNS = ("lang", "language")
_EXTENSIONS = (".csv", ".tsv", ".jsonl", ".ndjson")

_OFF = ("off", "offensive", "offense", "hof", "toxic", "abusive", "1", "true", "yes")
_NOT = (
    "not",
    "not_offensive",
    "non_offensive",
    "not_toxic",
    "non_toxic",
    "0",
    "false",
    "no",
)
_LABELS: dict[str, Label] = {**dict.fromkeys(_OFF, "OFF"), **dict.fromkeys(_NOT, "NOT")}
_TYPES: dict[str, Type] = {"tin": "TIN", "unt": "UNT"}
_TARGETS: dict[str, Target] = {"ind": "IND", "grp": "GRP", "oth": "OTH"}
_SPLITS: dict[str, Split] = {
    "train": "train", "training": "train", "dev": "dev", "val": "dev", "valid": "dev",
    "validation": "dev", "test": "test",
}  # fmt: skip
_NO_LABEL = ("", "null", "nan", "n/a")
_BLANK = (*_NO_LABEL, "none", "na")


@dataclass(frozen=True)
class Columns:
    """Names for what a file does not call by a usual name."""

    text: str | None = None
    id: str | None = None
    lang: str | None = None
    label: str | None = None
    off_values: tuple[str, ...] = ()
    """The labels that mean OFF. When given, every other label means NOT."""


@dataclass(frozen=True, slots=True)
class PostRow:
    text: str
    id: object
    lang: str | None


def read_posts(path: Path, columns: Columns) -> list[PostRow]:
    table, text = _read(path, columns, plain_lines=True)
    id_ = _required(table, columns.id, (), "--id-field") if columns.id else "id"
    lang = _required(table, columns.lang, (), "--lang-field") if columns.lang else None
    return [
        PostRow(_text(table, row, text), row.cells.get(id_), _cell(row, lang) or None)
        for row in table.rows
    ]


def read_labels(paths: Sequence[Path], columns: Columns) -> list[Example]:
    """Every row of the files. A directory stands for the label files in it."""
    return [
        example for path in paths for file in _files(path) for example in _examples(file, columns)
    ]


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = [
        file for file in sorted(path.iterdir()) if _unzipped(file).suffix.lower() in _EXTENSIONS
    ]
    if not files:
        raise OfframpError(f"{path} holds no file that ends in {', '.join(_EXTENSIONS)}")
    return files


def _unzipped(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _examples(path: Path, columns: Columns) -> Iterator[Example]:
    table, text = _read(path, columns, plain_lines=False)
    if not table.rows:
        raise OfframpError(f"{table.name} has no rows")
    if not any(row.cells.get(text) for row in table.rows):
        raise OfframpError(
            f'{table.name} has no post in "{text}". Name a column with --text-column'
        )
    label = _required(table, columns.label, _LABEL_COLUMNS, "--label-column")
    labels = _label_spellings(table, label, columns.off_values)
    type_ = table.column(_TYPE_COLUMNS) or _column_of(table, "type", _TYPES)
    target = table.column(_TARGET_COLUMNS) or _column_of(table, "target", _TARGETS)
    lang = table.column(_LANG_COLUMNS)
    if columns.lang:
        lang = _required(table, columns.lang, (), "--lang-field")
    split, source = table.column(["split"]), _unzipped(path).stem
    for row in table.rows:
        written = _cell(row, label)
        if written not in labels:
            raise table.mistake(
                row,
                f"the label {quoted(written)} is neither OFF nor NOT. "
                "Correct it, or name each label that means OFF with --off-value"
                if written not in _NO_LABEL
                else f'no label in "{label}". Fill it in or remove the row',
            )
        yield Example(
            text=_text(table, row, text),
            label=labels[written],
            type=_choice(table, row, type_, _TYPES),
            target=_choice(table, row, target, _TARGETS),
            lang=standard_tag(_cell(row, lang)),
            split=_choice(table, row, split, _SPLITS),
            source=source,
        )


def _read(path: Path, columns: Columns, *, plain_lines: bool) -> tuple[Table, str]:
    names = (column_name(columns.text),) if columns.text else _TEXT_COLUMNS
    nested = [name for name in (columns.text, columns.id, columns.lang) if name and "." in name]
    table = read_table(path, names, nested, plain_lines=plain_lines and not columns.text)
    return table, _required(table, None, names, "--text-column")


def _required(table: Table, given: str | None, usual: Sequence[str], flag: str) -> str:
    names = [column_name(given)] if given else usual
    column = table.column(names) if table.rows else names[0]
    if column is None:
        raise OfframpError(
            f'{table.name} has no column "{names[0]}"; it has {table.columns()}. '
            f"Name one with {flag}"
        )
    return column


def _column_of(table: Table, name: str, values: Mapping[str, object]) -> str | None:
    """`name`, if it holds these values: files use "type" and "target" for much else."""
    return name if any(_cell(row, name) in values for row in table.rows) else None


def _label_spellings(table: Table, column: str, off_values: Sequence[str]) -> Mapping[str, Label]:
    if not off_values:
        return _LABELS
    written = {_cell(row, column) for row in table.rows}.difference(_NO_LABEL)
    off = set(map(_spelling, off_values))
    if absent := off - written:
        raise OfframpError(
            f'{table.name} has no label {quoted(min(absent))} in "{column}". Check --off-value'
        )
    return {value: "OFF" if value in off else "NOT" for value in written}


def _cell(row: Row, column: str | None) -> str:
    value = row.cells.get(column) if column else None
    return "" if value is None else _spelling(str(value))


def _spelling(value: str) -> str:
    """A column with a gap in it comes out of pandas as 1.0 and 0.0."""
    return column_name(value).removesuffix(".0")


def _choice(table: Table, row: Row, column: str | None, values: Mapping[str, T]) -> T | None:
    written = _cell(row, column)
    if written not in values and written not in _BLANK:
        allowed = ", ".join(sorted({str(value) for value in values.values()}))
        raise table.mistake(row, f'"{column}" is {quoted(written)}. Use one of {allowed}')
    return values.get(written)


def _text(table: Table, row: Row, column: str) -> str:
    text = row.cells.get(column)
    if not isinstance(text, str):
        raise table.mistake(
            row, f'"{column}" is missing or not a string. Correct or remove the row'
        )
    if too_long(text):
        raise table.mistake(row, f"a post has {MAX_CHARACTERS:,} characters at most. Split it")
    return text
