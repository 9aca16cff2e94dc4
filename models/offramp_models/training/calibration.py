"""Fits what turns a part's logits into scores and thresholds, on dev rows scored as served."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LogisticRegression

from offramp_models.bundle import Calibration
from offramp_models.curves import Curves
from offramp_models.data.examples import Example
from offramp_models.families.loop import Report
from offramp_models.scores import Floats, Scorer
from offramp_models.text.language import Tagger
from offramp_models.text.prepared import prepare

_ROWS_AT_ONCE = 1000
_FLATTEST = 0.05


def calibrate(
    scorer: Scorer, tagger: Tagger, dev: Sequence[Example], report: Report
) -> tuple[Calibration, Curves]:
    chunks, langs = [], []
    for start in range(0, len(dev), _ROWS_AT_ONCE):
        report("calibrating", start, len(dev))
        texts = [example.text for example in dev[start : start + _ROWS_AT_ONCE]]
        # By tag and not by the file's language: a served post has only its tag.
        posts = prepare(texts, [None] * len(texts), tagger)
        chunks.append(scorer.score(posts).off)
        langs += posts.langs
    report("calibrating", len(dev), len(dev))
    logits, off = np.concatenate(chunks), np.array([example.label == "OFF" for example in dev])
    calibration = _platt(logits, off)
    return calibration, Curves.from_logits(
        calibration.slope * logits + calibration.bias, off, langs
    )


def _platt(logits: Floats, off: NDArray[np.bool_]) -> Calibration:
    spread = max(float(logits.std()), 1e-6)
    fitted = LogisticRegression().fit(logits[:, None] / spread, off)
    # A model that is no better than chance on dev must not come out upside down.
    return Calibration(
        max(float(fitted.coef_[0, 0]) / spread, _FLATTEST), float(fitted.intercept_[0])
    )
