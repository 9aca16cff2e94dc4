"""Two scorers' opinions, weighted by language."""

from dataclasses import dataclass, replace

import numpy as np

from offramp_models.scores import Scorer, Scores
from offramp_models.text.prepared import Prepared


@dataclass(frozen=True)
class BlendScorer:
    lead: Scorer
    aide: Scorer
    shares: dict[str, float]

    def score(self, posts: Prepared) -> Scores:
        scores = self.lead.score(posts)
        shares = np.array([self.shares.get(lang, 0.0) for lang in posts.langs])
        if not (rows := np.flatnonzero(shares)).size:
            return scores
        off = scores.off.copy()
        off[rows] += shares[rows] * (self.aide.score(posts.take(rows.tolist())).off - off[rows])
        return replace(scores, off=off)
