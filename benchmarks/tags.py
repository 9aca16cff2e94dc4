"""How often a post gets its set's language as its tag."""

import csv
from collections import defaultdict
from pathlib import Path

import numpy as np

from estimates import rate
from offramp import Moderator
from offramp_models.scores import Floats
from trial import Trial

FIVE = ["ar", "da", "el", "en", "tr"]
_OTHER_LANGUAGES = Path(__file__).with_name("other-languages.tsv")
"""Written by a language model."""


def _right(moderator: Moderator, posts: list[str], langs: list) -> np.ndarray:
    return np.equal(moderator.model.prepare(posts, [None] * len(posts)).langs, langs)


def among_five(trial: Trial, restricted: Moderator) -> Floats:
    """On OffensEval 2020's test sets, by a moderator with `languages=FIVE`."""
    rows = [row for lang in FIVE for row in trial.rows(f"offenseval2020_{lang}.{lang}")]
    return rate(_right(restricted, [row.text for row in rows], [row.lang for row in rows]))


def among_all(trial: Trial, name: str) -> float:
    judged = trial.judged(name)
    return float(np.equal(judged.langs, [row.lang for row in judged.rows]).mean())


def in_other_languages(moderator: Moderator) -> dict[str, float]:
    posts = defaultdict(list)
    with _OTHER_LANGUAGES.open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            posts[row["lang"]].append(row["text"])
    return {lang: float(_right(moderator, own, [lang]).mean()) for lang, own in posts.items()}
