"""A policy, worked out for one model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from offramp_models.scores import Floats, Label, Scores, logit, sigmoid

_DECIMALS = 4


@dataclass(frozen=True)
class Decisions:
    labels: list[Label]
    scores: list[float]
    thresholds: list[float]


@dataclass(frozen=True)
class Thresholds:
    policy: str
    by_language: Mapping[str, float]
    otherwise: float

    def logits(self, langs: Sequence[str]) -> Floats:
        """Of each post's threshold."""
        return np.array([logit(self.by_language.get(lang, self.otherwise)) for lang in langs])

    def decide(self, scores: Scores, langs: Sequence[str]) -> Decisions:
        """Rounds before it compares, so that a verdict's own numbers bear out its label."""
        rounded = sigmoid(scores.off).round(_DECIMALS)
        limits = np.round([self.by_language.get(lang, self.otherwise) for lang in langs], _DECIMALS)
        labels: list[Label] = ["OFF" if reached else "NOT" for reached in rounded >= limits]
        return Decisions(labels, rounded.tolist(), limits.tolist())
