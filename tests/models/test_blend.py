"""Character n-grams, and their blend with an encoder."""

import numpy as np
import pytest
from hypothesis import given, strategies

from offramp_models.data.examples import Example
from offramp_models.families.ngrams import fit_ngrams, save_ngrams
from offramp_models.runtime.ngrams import NgramsScorer
from offramp_models.scores import Scores, sigmoid
from offramp_models.text.ngrams import ngrams
from offramp_models.text.prepared import Prepared
from offramp_models.training.calibration import Dev, tune
from support import toy


def buckets_of(texts, row):
    found = ngrams(texts, 2**17)
    return found.buckets[found.rows == row].tolist()


@given(strategies.lists(strategies.text(), min_size=1))
def test_a_post_has_the_same_ngrams_in_any_batch(texts):
    assert buckets_of(texts, len(texts) - 1) == buckets_of(texts[-1:], 0)


def test_the_hashes_that_stored_weights_go_by_stay_the_same():
    assert buckets_of(["é"], 0) == [25211, 46479, 75465, 101520, 127003]


def test_each_language_has_its_own_model_which_reads_all_of_a_long_post(tmp_path):
    rows = list(toy.rows(600))
    examples = [Example(row["text"], row["label"], lang="en") for row in rows]
    examples += [
        Example(row["text"], "OFF" if "tea" in row["text"] else "NOT", lang="da") for row in rows
    ]
    part = save_ngrams(fit_ngrams(examples, None, lambda *_: None), tmp_path)
    long = "rain bus " * 500
    texts = ["bus zonk", "bus tea", long + "zonk " + long, long]
    english, danish = (
        NgramsScorer(tmp_path, part).score(Prepared(texts, [lang] * 4)).off for lang in ("en", "da")
    )
    assert english[0] > english[1] + 2
    assert danish[1] > danish[0] + 2
    assert english[2] > english[3] + 1


@pytest.fixture(scope="module")
def dev():
    """The aide knows Turkish alone, and the lead thinks Greek too offensive."""
    rng, langs = np.random.default_rng(0), np.repeat(["el", "tr", "xx"], [2000, 2000, 10])
    off = rng.random(len(langs)) < 0.3
    lead = 2 * off + rng.normal(size=len(off)) + 3 * (langs == "el")
    aide = 2 * off * (langs == "tr") + rng.normal(size=len(off))
    rows = [Example("", "OFF" if is_off else "NOT") for is_off in off]
    return Dev(rows, langs.tolist(), Scores(lead, lead, np.zeros((len(off), 3))), aide)


def test_the_aide_gets_a_share_only_where_it_helps(dev):
    assert tune(dev, None).shares == {"tr": pytest.approx(0.5, abs=0.11)}


def test_each_language_is_calibrated_by_itself(dev):
    tuning = tune(dev, None)
    scores = sigmoid(tuning.calibration.apply(dev.lead, dev.langs).off)
    assert scores[:2000].mean() == pytest.approx(0.3, abs=0.03)
    assert tuning.calibration.languages.keys() == tuning.curves.languages.keys() == {"el", "tr"}
