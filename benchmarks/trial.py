"""A bundle, as it is served, against the corpus's sets."""

import gzip
import json
import random
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from estimates import Mask
from offramp import Moderator
from offramp.policy.document import Policy
from offramp_models.data.examples import Example
from offramp_models.data.reader import Columns, read_labels
from offramp_models.scores import Scores

SETS = [
    "olid.en", "offenseval2020_en.en", "offenseval2020_ar.ar", "offenseval2020_da.da",
    "offenseval2020_el.el", "offenseval2020_tr.tr", "shaj_stripped.sq", "germeval2018.de",
    "cold.zh", "offendes.es", "told_br.pt", "hasoc2019_hi.hi", "ruhsold.ur-Latn", "beep.ko",
    "jigsaw_multilingual.it", "pikabu_2ch.ru",
]  # fmt: skip
"""The scoreboard's."""

OTHER_SETS = ["ftr.fr", "netifier.id", "ibrohim2019.id", "nafis2023.hi-Latn"]
"""For the papers' languages that the scoreboard lacks."""


@dataclass(frozen=True)
class Judged:
    rows: list[Example]
    off: Mask
    scores: Scores
    langs: list[str]


class Trial:
    """Scores each split once. `most` takes a fixed sample of the larger ones."""

    def __init__(self, moderator: Moderator, corpus: Path, most: int | None = None):
        self.moderator, self.corpus, self.most = moderator, corpus, most
        self._judged: dict[tuple[str, str], Judged] = {}

    def rows(self, name: str, split: str = "test") -> list[Example]:
        every = read_labels([self.corpus / f"{name}.jsonl.gz"], Columns())
        return self.sample([row for row in every if row.split == split])

    def sample(self, rows: list) -> list:
        return random.Random(0).sample(rows, self.most) if len(rows) > (self.most or 1e9) else rows

    def judged(self, name: str, split: str = "test") -> Judged:
        if (name, split) not in self._judged:
            rows = self.rows(name, split)
            chunks = list(self.moderator.in_chunks(row.text for row in rows))
            self._judged[name, split] = Judged(
                rows=rows,
                off=np.array([row.label == "OFF" for row in rows]),
                scores=Scores.joined([scores for _, scores in chunks]),
                langs=[verdict.lang for verdicts, _ in chunks for verdict in verdicts],
            )
        return self._judged[name, split]

    def flags(self, name: str, policy: Policy) -> Mask:
        judged, thresholds = self.judged(name), policy.resolve(self.moderator.model)
        return np.array(thresholds.decide(judged.scores, judged.langs).labels) == "OFF"

    def flagged(self, posts: list[str]) -> Mask:
        """Under the moderator's own policy."""
        return np.array([verdict.label == "OFF" for verdict in self.moderator.moderate(posts)])

    def records(self, name: str) -> list[dict]:
        """A set's rows with all their fields."""
        with gzip.open(self.corpus / f"{name}.jsonl.gz") as lines:
            return [json.loads(line) for line in lines]
