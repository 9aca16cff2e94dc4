"""The rows that a recipe takes from its label files."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from offramp_models.data import sampling
from offramp_models.data.examples import Example
from offramp_models.data.lexicon import Lexicon
from offramp_models.errors import OfframpError
from offramp_models.text.cleaning import clean
from offramp_models.training.recipe import Recipe

_FEWEST_DEV_ROWS = 3
_RUDE = 20


@dataclass(frozen=True)
class Selection:
    train: list[Example]
    """Cleaned, and repeated as often as the recipe says."""
    dev: list[Example]
    """As written, to be scored as a served post is."""


def select(recipe: Recipe, examples: Sequence[Example]) -> Selection:
    train: list[Example] = []
    dev: list[Example] = []
    for source, rows in sampling.by_source(examples).items():
        if passes := recipe.data.passes_over(source):
            rng = random.Random(f"{recipe.training.seed} {source}")
            own_train, own_dev = sampling.split(rows)
            train += sampling.draw(own_train, passes, rng)
            if source not in recipe.data.not_for_dev | recipe.data.hate_only:
                dev += rng.sample(own_dev, min(len(own_dev), recipe.data.dev_rows))
    for name, rows in ("train", train), ("dev", dev):
        for label in "OFF", "NOT":
            if (count := sum(row.label == label for row in rows)) < _FEWEST_DEV_ROWS:
                raise OfframpError(
                    f"the data has {count} {label} rows for {name}, and needs {_FEWEST_DEV_ROWS}. "
                    "Add rows: an eighth is held out as dev, unless a `split` column marks it"
                )
    cleaned = [replace(row, text=clean(row.text)) for row in train]
    return Selection(_without_rude_nots(cleaned, recipe.data.hate_only), dev)


def _without_rude_nots(rows: list[Example], hate_only: frozenset[str]) -> list[Example]:
    """They would teach that swearing and insults are NOT. The other files say what is rude."""
    if not hate_only:
        return rows
    lexicon = Lexicon(row for row in rows if row.source not in hate_only)
    return [
        row
        for row in rows
        if row.source not in hate_only or row.label == "OFF" or lexicon.rudeness(row) < _RUDE
    ]
