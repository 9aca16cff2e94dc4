import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from offramp.local.demo import sample_posts
from offramp_models import bundle
from offramp_models.data.reader import Columns, read_labels
from offramp_models.runtime.cuda import TorchEngine
from offramp_models.runtime.encoder import EncoderScorer
from offramp_models.scores import sigmoid
from support.devices import DEVICES

ENCODER = bundle.open_bundle(bundle.DEFAULT).part(bundle.EncoderPart)


@pytest.fixture(scope="module", params=DEVICES)
def half_precision(request, moderator):
    """The default model on the CUDA runtime, which also runs on torch's CPU device."""
    return on_engine(moderator.model, TorchEngine(bundle.DEFAULT, ENCODER, request.param))


def on_engine(model, engine):
    lead = EncoderScorer(bundle.DEFAULT, ENCODER, engine)
    return replace(model, root=replace(model.root, lead=lead))


def scores(model, texts):
    return sigmoid(model.score(model.prepare(texts, [None] * len(texts))).off)


def alone_and_together(model):
    texts = sample_posts()
    crowd = [*texts, *(" ".join(reversed(text.split())) for text in texts), "filler words " * 200]
    return [scores(model, [text])[0] for text in texts], scores(model, crowd)[: len(texts)]


def test_on_the_cpu_a_score_does_not_depend_on_its_batch(moderator):
    alone, together = alone_and_together(moderator.model)
    assert alone == pytest.approx(together, abs=1e-6)


def test_in_half_precision_a_score_hardly_depends_on_its_batch(half_precision):
    alone, together = alone_and_together(half_precision)
    assert alone == pytest.approx(together, abs=0.01)


def test_both_runtimes_give_nearly_the_same_scores(moderator, half_precision):
    texts = sample_posts()
    assert scores(half_precision, texts) == pytest.approx(scores(moderator.model, texts), abs=0.06)


def test_both_runtimes_agree_on_99_percent_of_labels(moderator, half_precision, corpus):
    rows = read_labels(sorted(corpus.glob("offenseval2020_??.*")), Columns())
    texts = random.Random(0).sample([row.text for row in rows if row.split == "test"], 600)
    posts = moderator.model.prepare(texts, [None] * len(texts))
    int8, half = (
        moderator.thresholds.decide(model.score(posts), posts.langs).labels
        for model in (moderator.model, half_precision)
    )
    assert np.mean(np.array(int8) == np.array(half)) >= 0.99


def test_a_score_that_is_not_a_number_is_a_failure_and_no_verdict(moderator):
    engine = TorchEngine(bundle.DEFAULT, ENCODER, "cpu")
    engine._network.heads.bias.data.fill_(torch.nan)
    with pytest.raises(FloatingPointError):
        scores(on_engine(moderator.model, engine), ["hello"])
