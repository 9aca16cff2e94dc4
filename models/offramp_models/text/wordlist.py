"""The words that a bundle met in training, by which a disguised word is read."""

import gzip
import math
import re
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import Self

import regex

SPACED_WORD = regex.compile(r"[\p{Latin}\p{Cyrillic}\p{Greek}\p{Arabic}]++")
"""In the alphabets that put spaces between words, and that people disguise."""

LONGEST_WORD = 20
_COST_OF_UNKNOWN_WORD = 12.0
_COST_OF_UNKNOWN_LETTER = 2.5


class Wordlist:
    def __init__(self, counts: Mapping[str, int]):
        """`counts` is in the order in which words are likely to be masked, the rudest first."""
        self._counts = counts
        self._log_total = math.log(sum(counts.values()) or 1)
        alike = defaultdict(list)
        for word in counts:
            alike[word[0], len(word)].append(word)
        self._alike = {shape: " ".join(["", *words]) for shape, words in alike.items()}

    @classmethod
    def read(cls, path: Path) -> Self:
        cells = gzip.decompress(path.read_bytes()).decode().split()
        return cls(dict(zip(cells[::2], map(int, cells[1::2]), strict=True)))

    def write(self, path: Path) -> None:
        lines = "".join(f"{word} {count}\n" for word, count in self._counts.items())
        path.write_bytes(gzip.compress(lines.encode(), mtime=0))

    def __or__(self, other: "Wordlist") -> "Wordlist":
        """These words, then those that only `other` has."""
        return Wordlist({**self._counts, **other._counts, **self._counts})

    def __contains__(self, word: str) -> bool:
        return word in self._counts

    def familiarity(self, text: str) -> float:
        """The share of the letters that are in known words. A half if there is nothing to go by."""
        words = SPACED_WORD.findall(text) if self._counts else []
        letters = sum(map(len, words))
        return sum(len(word) for word in words if word in self._counts) / letters if words else 0.5

    def unmask(self, masked: str) -> str:
        """The first word that fits, where each "*" after the first letter stands for a letter."""
        if not (words := self._alike.get((masked[0], len(masked)))):
            return masked
        found = re.search(" (" + masked.replace("*", r"\S") + ")", words)
        return found[1] if found else masked

    def split(self, letters: str) -> str:
        """Put spaces back into words that were run together, where that makes them likeliest."""
        if letters in self._counts or not (self._counts and SPACED_WORD.fullmatch(letters)):
            return letters
        best = [(0.0, 0)]
        for end in range(1, len(letters) + 1):
            starts = range(max(end - LONGEST_WORD, 0), end)
            best.append(min((best[at][0] + self._cost(letters[at:end]), at) for at in starts))
        words, end = [], len(letters)
        while end:
            words.append(letters[best[end][1] : end])
            end = best[end][1]
        return " ".join(reversed(words))

    def _cost(self, word: str) -> float:
        if count := self._counts.get(word):
            return self._log_total - math.log(count)
        return _COST_OF_UNKNOWN_WORD + _COST_OF_UNKNOWN_LETTER * len(word)


NO_WORDS = Wordlist({})
