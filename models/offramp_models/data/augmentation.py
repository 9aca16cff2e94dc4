"""Training posts made harder in the ways that the cleaner cannot undo."""

import random
from collections.abc import Sequence

import regex

_WORD = regex.compile(r"(?<!@)\b[\p{Latin}\p{Cyrillic}\p{Greek}]{4,}+")
_VOWEL = regex.compile(r"(?<=.)[aeiouаеиоуяαεηιου](?=.)")


def disguise(cleaned: str, rng: random.Random) -> str:
    """Mask or double a vowel in some words, or run the words together, as spacing leaves them."""
    way = rng.choice(["mask", "mask", "stretch", "join"])
    if way == "join":
        return "".join(word + rng.choice(["", " "]) for word in cleaned.split()).strip()
    vowel = "*" if way == "mask" else r"\g<0>\g<0>"
    return _WORD.sub(
        lambda word: _VOWEL.sub(vowel, word[0], count=1) if rng.random() < 0.5 else word[0], cleaned
    )


def bury(
    tokens: list[int], harmless: Sequence[list[int]], size: int, rng: random.Random
) -> list[int]:
    """Put a post among harmless ones, as it would stand in a window of a long post."""
    parts = [tokens]
    length = len(tokens)
    for other in rng.sample(harmless, min(len(harmless), 12)):
        if length + len(other) <= size:
            parts.append(other)
            length += len(other)
    rng.shuffle(parts)
    return [token for part in parts for token in part]
