"""Which words go with OFF in each language, counted from training rows."""

from collections import Counter
from collections.abc import Iterable

import regex

from offramp_models.data.examples import Example

_WORD = regex.compile(r"\p{Han}|[^\W\p{Han}]++")


class Lexicon:
    def __init__(self, cleaned: Iterable[Example]):
        self._rows: Counter[tuple[str | None, str]] = Counter()
        self._uses: Counter[tuple[str | None, str, str]] = Counter()
        for row in set(cleaned):
            self._rows[row.lang, row.label] += 1
            self._uses.update((row.lang, row.label, word) for word in set(_WORD.findall(row.text)))

    def rudeness(self, row: Example) -> float:
        """How many times likelier the row's rudest word is in an OFF post than in a NOT post."""
        balance = self._rows[row.lang, "NOT"] / max(1, self._rows[row.lang, "OFF"])
        odds = (
            self._uses[row.lang, "OFF", word] / (self._uses[row.lang, "NOT", word] + 1)
            for word in _WORD.findall(row.text)
        )
        return balance * max(odds, default=0)
