"""Posts as every model receives them."""

from collections.abc import Sequence
from dataclasses import dataclass

from offramp_models.text.cleaning import clean
from offramp_models.text.language import Tagger, standard_tag


@dataclass(frozen=True)
class Prepared:
    texts: list[str]
    langs: list[str]

    def take(self, rows: Sequence[int]) -> "Prepared":
        return Prepared([self.texts[row] for row in rows], [self.langs[row] for row in rows])


def prepare(texts: Sequence[str], langs: Sequence[str | None], tagger: Tagger) -> Prepared:
    """Clean each post, and tag those whose language is not given as a usable tag."""
    cleaned = [clean(text, tagger.words) for text in texts]
    tags = [
        standard_tag(lang) or tagger.tag(text) for text, lang in zip(cleaned, langs, strict=True)
    ]
    return Prepared(cleaned, tags)
