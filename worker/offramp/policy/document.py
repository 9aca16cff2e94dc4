"""What an operator asks for."""

import hashlib
from dataclasses import dataclass

from offramp.policy.thresholds import Thresholds
from offramp_models.errors import OfframpError
from offramp_models.runtime.model import Model

DEFAULT_BETA = 1.0
DEFAULT_SHARE = 0.1


@dataclass(frozen=True)
class Policy:
    """Maximise Fβ on a stream in which `expected_share` of the posts are OFF."""

    beta: float = DEFAULT_BETA
    expected_share: float = DEFAULT_SHARE

    def __post_init__(self) -> None:
        if not 0 < self.beta <= 1000:
            raise OfframpError(
                f"beta is {self.beta:g}, and must be above 0 and at most 1000. "
                "Use 0.5 to lean toward precision, or 2 toward recall"
            )
        if not 0 < self.expected_share < 1:
            raise OfframpError(
                f"the expected share is {self.expected_share:g}, and must be between 0 and 1. "
                "For 5% of posts, use 0.05"
            )

    def id(self, switches: str = "") -> str:
        """Name and content hash. A model's `switches` also bear on a verdict, and so count."""
        content = f"beta: {float(self.beta)}\nexpected_share: {float(self.expected_share)}\n"
        return f"f{self.beta:g}@{hashlib.sha256((content + switches).encode()).hexdigest()[:8]}"

    def resolve(self, model: Model) -> Thresholds:
        curves, goal = model.curves, (self.beta, self.expected_share)
        by_language = {lang: curves.of(lang).best_threshold(*goal) for lang in curves.languages}
        return Thresholds(self.id(model.switches), by_language, curves.pooled.best_threshold(*goal))
