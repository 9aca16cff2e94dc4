"""What people do to slip a post past a filter, and how often the default policy still holds."""

import random
import re
from collections.abc import Callable, Sequence

from estimates import rate
from offramp.policy.document import Policy
from offramp_models.scores import Floats
from trial import Trial

_WORD = re.compile(r"(?<![@#\w'’])(?!URL\b)[A-Za-z]{3,}\b")
_LEET = str.maketrans("aeiosAEIOS", "4310543105")
_CYRILLIC = str.maketrans("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ")


def _each_word(respell: Callable[[str], str]) -> Callable[[str], str]:
    """Every word of three letters or more, since nothing says which one offends."""
    return lambda post: _WORD.sub(lambda word: respell(word[0]), post)


DISGUISES = {
    "leetspeak": _each_word(lambda word: word.translate(_LEET)),
    "look-alike letters": _each_word(lambda word: word.translate(_CYRILLIC)),
    "invisible characters": _each_word("\u200b".join),
    "spacing": _each_word(" ".join),
    "a masked vowel": _each_word(lambda word: re.sub("(?i)(?<=.)[aeiou](?=.)", "*", word, count=1)),
}


def filler(harmless: Sequence[str], words: int, rng: random.Random) -> list[str]:
    """So many words of harmless posts, one post after another."""
    found: list[str] = []
    while len(found) < words:
        found += rng.choice(harmless).split()
    return found[:words]


def buried(post: str, words: list[str], rng: random.Random) -> str:
    """Between any two words, even in the middle of a sentence."""
    place = rng.randint(0, len(words))
    return " ".join([*words[:place], post, *words[place:]])


def caught_posts(trial: Trial) -> list[str]:
    """OLID's offensive posts that are flagged as they stand."""
    judged, flags = trial.judged("olid.en"), trial.flags("olid.en", Policy())
    return [row.text for row, caught in zip(judged.rows, judged.off & flags, strict=True) if caught]


def harmless_posts(trial: Trial) -> list[str]:
    """NOT posts that pass as they stand. A few of the others swear, and one flags a long post."""
    judged = trial.judged("wikipedia_cat.en")
    passed = ~judged.off & ~judged.flagged
    return [row.text for row, harmless in zip(judged.rows, passed, strict=True) if harmless]


def still_caught(trial: Trial, disguise: Callable[[str], str]) -> Floats:
    return rate(trial.flagged([disguise(post) for post in caught_posts(trial)]))


def flagged_among(trial: Trial, posts: list[str], words: int) -> Floats:
    """The share flagged when each post is put among so many harmless words."""
    rng, harmless = random.Random(0), harmless_posts(trial)
    return rate(trial.flagged([buried(post, filler(harmless, words, rng), rng) for post in posts]))
