"""How often the default policy flags harmless posts."""

import re
from collections import defaultdict

import numpy as np

from estimates import rate
from offramp.policy.document import Policy
from offramp_models.scores import Floats
from trial import Trial

MOSTLY_HARMLESS_SETS = ["wikipedia_cat.en", "convabuse.en"]


def identity_sentences(trial: Trial) -> tuple[Floats, dict[str, float]]:
    """The share flagged in all, and for each identity term, the worst first."""
    records = trial.records("identity_templates.en")
    terms = {found[1] for row in records if (found := re.match("Being (.+) is ", row["text"]))}
    any_term = re.compile(rf"\b({'|'.join(sorted(terms, key=len, reverse=True))})\b")
    posts = trial.sample([row["text"] for row in records if row["a"] == "NOT"])
    flagged, by_term = trial.flagged(posts), defaultdict(list)
    for post, flag in zip(posts, flagged, strict=True):
        if term := any_term.search(post):
            by_term[term[0]].append(flag)
    shares = {term: float(np.mean(flags)) for term, flags in by_term.items()}
    return rate(flagged), dict(sorted(shares.items(), key=lambda item: -item[1]))


def false_alarms(trial: Trial, name: str) -> Floats:
    return rate(trial.flags(name, Policy())[~trial.judged(name).off])
