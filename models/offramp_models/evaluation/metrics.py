"""Precision, recall and F-scores. Serving installs no scikit-learn, and `evaluate` runs there."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

Mask = NDArray[np.bool_]


class Quality(Struct, frozen=True):
    """Of OFF, but for `macro_f1`. A ratio of nothing to nothing is 0."""

    posts: int
    off: int
    flagged: int
    precision: float
    recall: float
    f1: float
    f_beta: float
    macro_f1: float


def quality(truth: Sequence[str], predicted: Sequence[str], beta: float) -> Quality:
    off, flagged = np.array(truth) == "OFF", np.array(predicted) == "OFF"
    caught = int((off & flagged).sum())
    return Quality(
        posts=len(truth),
        off=int(off.sum()),
        flagged=int(flagged.sum()),
        precision=_ratio(caught, flagged.sum()),
        recall=_ratio(caught, off.sum()),
        f1=_f_beta(off, flagged, 1),
        f_beta=_f_beta(off, flagged, beta),
        macro_f1=macro_f1(truth, predicted),
    )


def macro_f1(truth: Sequence[str], predicted: Sequence[str]) -> float:
    """The mean F1 of the classes that occur on either side."""
    real, said = np.array(truth), np.array(predicted)
    return fmean(_f_beta(real == name, said == name, 1) for name in {*truth, *predicted})


def _f_beta(real: Mask, said: Mask, beta: float) -> float:
    return _ratio((1 + beta**2) * (real & said).sum(), beta**2 * real.sum() + said.sum())


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0
