"""Figures with bootstrap intervals.

An estimate is an array: the figure on the posts as they are, then on each resample of them. The
mean of several sets' estimates is thus the estimate of their mean.
"""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from offramp_models.scores import Floats, sigmoid

Mask = NDArray[np.bool_]

_RESAMPLES = 2000
_BINS = 10


def confusions(
    truth: ArrayLike, said: ArrayLike, classes: Sequence[object] = (False, True)
) -> Floats:
    """Counts by resample, true class and predicted class."""
    real, guessed = (np.equal.outer(np.asarray(side), classes) * 1.0 for side in (truth, said))
    counts = (real.T @ guessed).ravel()
    rng = np.random.default_rng(zlib.crc32(counts.tobytes()))
    resampled = rng.multinomial(int(counts.sum()), counts / counts.sum(), _RESAMPLES)
    return np.vstack([counts, resampled]).reshape(-1, len(classes), len(classes))


def macro_f1(counts: Floats) -> Floats:
    right = counts.diagonal(axis1=1, axis2=2)
    return (2 * right / np.maximum(counts.sum(axis=1) + counts.sum(axis=2), 1)).mean(axis=1)


def at_share(counts: Floats, share: float) -> Floats:
    """F1, precision and recall of OFF, were `share` of the posts OFF."""
    false_alarms, recall = (counts[:, :, 1] / counts.sum(axis=2)).T
    caught = share * recall
    flagged = caught + (1 - share) * false_alarms
    return np.array([2 * caught / (share + flagged), caught / np.maximum(flagged, 1e-12), recall])


def rate(hits: ArrayLike) -> Floats:
    counts = confusions(hits, hits)
    return counts[:, 1, 1] / counts.sum(axis=(1, 2))


def best_cut(logits: Floats, off: Mask) -> float:
    """The logit with the best macro-F1. Rows near a cut count partly, or a few would decide it."""
    cuts = np.arange(-8, 8, 0.05)
    flagged = sigmoid(5 * (logits - cuts[:, None]))
    counts = [
        [side[:, rows].sum(axis=1) for side in (1 - flagged, flagged)] for rows in (~off, off)
    ]
    return float(cuts[macro_f1(np.moveaxis(counts, 2, 0)).argmax()])


def calibration_error(logits: Floats, off: Mask) -> float:
    """How far scores are from the share of OFF, in ten bins of equal width, weighted by posts."""
    scores = sigmoid(logits)
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, scores - off)).sum() / len(off))


def shown(estimate: Floats, style: str = ".3f") -> str:
    """The figure and its 95% interval."""
    low, high = np.percentile(estimate[1:], [2.5, 97.5])
    return f"{estimate[0]:{style}} ({low:{style}}–{high:{style}})"
