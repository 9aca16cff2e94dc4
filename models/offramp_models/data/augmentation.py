"""Training posts made harder in the ways that the cleaner cannot undo."""

import random
from collections.abc import Sequence

import regex

from offramp_models.text.tokens import Ids

_WORDS_MISSPELT = 0.35
_TOO_SHORT_TO_THIN = 12
_FILLERS = 8
_WORD = regex.compile(r"(?<!@)\b[\p{Latin}\p{Cyrillic}\p{Greek}]{4,}+")
_VOWEL = regex.compile(r"(?<=.)[aeiouаеиоуяαεηιου](?=.)")


def disguise(cleaned: str, rng: random.Random) -> str:
    """Misspell some words in one way, or run words together."""
    way = rng.choice(["mask", "stretch", "swap", "skip", "join"])
    if way == "join":
        return "".join(word + rng.choice(["", " ", " "]) for word in cleaned.split()).strip()

    def misspelt(match: regex.Match[str]) -> str:
        word, at = match[0], rng.randrange(1, len(match[0]) - 1)
        if rng.random() >= _WORDS_MISSPELT:
            return word
        if way in ("mask", "stretch"):
            return _VOWEL.sub("*" if way == "mask" else r"\g<0>\g<0>", word, count=1)
        return word[:at] + word[at + 1] + (word[at] if way == "swap" else "") + word[at + 2 :]

    return _WORD.sub(misspelt, cleaned)


def thin(tokens: Ids, share: float, rng: random.Random) -> Ids:
    """Drop some tokens, so that a row seen again is not simply remembered."""
    if len(tokens) <= _TOO_SHORT_TO_THIN:
        return tokens
    return [token for token in tokens if rng.random() >= share]


def bury(tokens: Ids, harmless: Sequence[Ids], room: int, rng: random.Random) -> Ids:
    """Put a post anywhere in a stretch of harmless ones, as it would stand in a long post."""
    spare = rng.randint(0, max(room - len(tokens), 0))
    filler = [token for other in rng.choices(harmless, k=_FILLERS) for token in other]
    start = rng.randint(0, max(len(filler) - spare, 0))
    stretch = filler[start : start + spare]
    place = rng.randint(0, len(stretch))
    return stretch[:place] + tokens + stretch[place:]
