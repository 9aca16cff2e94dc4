"""Floors for the shipped bundle, on public test sets."""

from statistics import fmean

import pytest

from offramp.policy.document import Policy
from offramp_models.data.reader import Columns, read_labels
from offramp_models.evaluation.metrics import quality

OTHERS = [f"offenseval2020_{lang}.{lang}" for lang in ("ar", "da", "el", "tr")]
SETS = ["olid.en", *OTHERS]


@pytest.fixture(scope="module")
def measure(corpus, moderator):
    model, scored = moderator.model, {}
    for name in SETS:
        rows = [
            row
            for row in read_labels([corpus / f"{name}.jsonl.gz"], Columns())
            if row.split == "test"
        ]
        posts = model.prepare([row.text for row in rows], [None] * len(rows))
        scored[name] = [row.label for row in rows], model.score(posts), posts.langs

    def pooled(names, policy):
        thresholds, truth, said = policy.resolve(model), [], []
        for labels, scores, langs in map(scored.get, names):
            truth += labels
            said += thresholds.decide(scores, langs).labels
        return quality(truth, said, policy.beta)

    return pooled


def test_english_reaches_its_floor(measure):
    assert measure(["olid.en"], Policy(expected_share=0.3)).macro_f1 >= 0.75


def test_arabic_danish_greek_and_turkish_reach_theirs(measure):
    assert fmean(measure([name], Policy(expected_share=0.3)).macro_f1 for name in OTHERS) >= 0.76


@pytest.mark.parametrize("share", [0.1, 0.3])
def test_beta_trades_precision_for_recall(measure, share):
    strict, even, lenient = (measure(SETS, Policy(beta, share)) for beta in (0.5, 1, 2))
    assert strict.precision > even.precision > lenient.precision
    assert strict.recall < even.recall < lenient.recall
