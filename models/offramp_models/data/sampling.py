"""Which rows a model learns from, and which it is calibrated on."""

import math
import random
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence

from offramp_models.data.examples import Example
from offramp_models.text.cleaning import clean

_DEV_ONE_IN = 8


def by_source(examples: Iterable[Example]) -> dict[str, list[Example]]:
    sources = defaultdict(list)
    for example in examples:
        sources[example.source].append(example)
    return dict(sorted(sources.items()))


def split(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Train and dev rows. Test rows are left out.

    Where no row is marked dev, an eighth is held out by a hash of its text, which keeps copies of
    a post on one side.
    """
    usable = [example for example in examples if example.split != "test"]
    marked = any(example.split == "dev" for example in usable)
    train: list[Example] = []
    dev: list[Example] = []
    for example in usable:
        if example.split == "dev" or (not (marked and example.split) and held_out(example.text)):
            dev.append(example)
        else:
            train.append(example)
    return train, dev


def draw(examples: Sequence[Example], passes: float, rng: random.Random) -> list[Example]:
    """Each row `passes` times; a fraction is a random share of the rows."""
    whole, part = divmod(passes, 1)
    return [*examples] * int(whole) + rng.sample(examples, round(part * len(examples)))


def log_odds(examples: Sequence[Example]) -> float | None:
    """Of OFF among `examples`. None if they all have one label."""
    off = sum(example.label == "OFF" for example in examples)
    return math.log(off / (len(examples) - off)) if 0 < off < len(examples) else None


def held_out(text: str) -> bool:
    return zlib.crc32(clean(text).encode()) % _DEV_ONE_IN == 0
