"""Fits the band of doubt: how far under a threshold the screen must put a post to settle it."""

from collections.abc import Sequence

import numpy as np

from offramp_models.bundle import Band, Part, Screen
from offramp_models.curves import POOLED_ROWS, Curves
from offramp_models.scores import Floats, logit

_SHARE = 0.1
_BETAS = (0.5, 1, 2)
"""The band is fitted for streams with that share of OFF, and these goals."""

_MOST_LOST = 0.025
"""Of the decider's OFF verdicts on dev, in the mean of the languages. Their written posts are hard
for a screen, so a real stream loses fewer."""

_MOST_LOST_IN_ONE, _LOST_BY_CHANCE = 0.01, 8
_FACTORS = np.arange(0.5, 6, 0.05)


def fit_screen(
    part: Part, screen: Floats, decider: Floats, langs: Sequence[str], curves: Curves
) -> Screen:
    """From each scorer's calibrated logits on dev.

    A margin is a multiple of how far the screen falls short of the decider in the language. The
    multiple is the smallest that loses few verdicts in the mean of the languages, and in this one.
    """
    tags = np.array([lang if lang in curves.languages else "" for lang in langs])
    shortfalls = np.maximum(np.minimum(decider, 1) - screen, 0) ** 2
    high = decider >= min(0, decider.max())
    prior = [shortfalls[high].mean() + 1e-3] * POOLED_ROWS
    spreads, usual, lost, flagged = {}, {}, {}, {}
    for lang in *curves.languages, "":
        own = tags == lang
        spreads[lang] = float(np.sqrt(np.mean([*shortfalls[own & high], *prior])))
        cuts = np.array([logit(curves.of(lang).best_threshold(beta, _SHARE)) for beta in _BETAS])
        usual[lang] = float(cuts[_BETAS.index(1)])
        floors = np.minimum(cuts, usual[lang]) - spreads[lang] * _FACTORS[:, None]
        # By factor and goal.
        off = decider[own] >= cuts[:, None]
        lost[lang], flagged[lang] = (off & (screen[own] < floors[..., None])).sum(2), off.sum(1)

    shares = [lost[lang] / flagged[lang] for lang in lost if flagged[lang].all()]
    few_in_all = np.mean(shares, axis=0) <= _MOST_LOST if shares else False
    bands = {}
    for lang, spread in spreads.items():
        few = few_in_all & (lost[lang] <= _MOST_LOST_IN_ONE * flagged[lang] + _LOST_BY_CHANCE)
        factor = min(_FACTORS[few.all(axis=1)], default=_FACTORS[-1])
        # Dev has few rows to say how the screen does in languages that it has hardly seen.
        margin = float(factor * spread * (1 if lang else 2))
        bands[lang] = Band(usual[lang] - margin, margin)
    otherwise = bands.pop("")
    return Screen(part, bands, otherwise)
