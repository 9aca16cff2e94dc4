import random

import numpy as np
import onnx.parser
import pytest
import torch

from offramp.local.demo import sample_posts
from offramp.policy.document import Policy
from offramp_models import bundle
from offramp_models.data.reader import Columns, read_labels
from offramp_models.networks.encoder import Encoder
from offramp_models.networks.packing import Packed, PackedEncoder
from offramp_models.runtime.cpu import PRODUCT, CpuEngine
from offramp_models.runtime.cuda import TorchEngine
from offramp_models.runtime.loading import Loader
from offramp_models.runtime.model import load
from offramp_models.scores import sigmoid
from support.devices import DEVICES, TorchLoader

WINDOWS = [[0, *range(5, 5 + length), 2] for length in (3, 0, 20, 9, 9)]


@pytest.fixture(scope="module")
def int8():
    """Unlike a moderator's model, it remembers no post."""
    return load(Loader(bundle.DEFAULT))


@pytest.fixture(scope="module", params=DEVICES)
def half_precision(request):
    return load(TorchLoader(bundle.DEFAULT, request.param))


@pytest.fixture
def toy_part(toy_bundle):
    return bundle.open_bundle(toy_bundle).part(bundle.EncoderPart)


def judge(model, texts):
    posts, thresholds = model.prepare(texts, [None] * len(texts)), Policy().resolve(model)
    scores = model.score(posts, thresholds.logits(posts.langs))
    return sigmoid(scores.off), np.array(thresholds.decide(scores, posts.langs).labels)


def alone_and_together(model):
    texts = sample_posts()
    crowd = [*texts, *(" ".join(reversed(text.split())) for text in texts), "filler words " * 200]
    return [judge(model, [text])[0][0] for text in texts], judge(model, crowd)[0][: len(texts)]


def test_on_the_cpu_a_score_does_not_depend_on_its_batch(int8):
    alone, together = alone_and_together(int8)
    assert alone == pytest.approx(together, abs=1e-5)


def test_in_half_precision_a_score_hardly_depends_on_its_batch(half_precision):
    alone, together = alone_and_together(half_precision)
    assert alone == pytest.approx(together, abs=0.01)


def test_both_runtimes_give_nearly_the_same_scores(int8, half_precision):
    texts = sample_posts()
    assert judge(half_precision, texts)[0] == pytest.approx(judge(int8, texts)[0], abs=0.06)


def test_both_runtimes_agree_on_99_percent_of_labels(int8, half_precision, corpus):
    rows = read_labels(sorted(corpus.glob("offenseval2020_??.*")), Columns())
    texts = random.Random(0).sample([row.text for row in rows if row.split == "test"], 600)
    assert np.mean(judge(int8, texts)[1] == judge(half_precision, texts)[1]) >= 0.99


@pytest.mark.parametrize("room", [(0, 0), (512, 64)], ids=["exact", "as in a CUDA graph"])
def test_packed_windows_score_as_each_does_alone(toy_bundle, toy_part, room):
    network = Encoder.from_bundle(toy_bundle, toy_part).eval()
    with torch.inference_mode():
        alone = torch.cat([network(torch.tensor([window])) for window in WINDOWS])
        packed = PackedEncoder(network, toy_part.window)(Packed.of(WINDOWS, *room))
    assert packed[: len(WINDOWS)].numpy() == pytest.approx(alone.numpy(), abs=1e-4)


@pytest.mark.parametrize("device", DEVICES)
def test_a_batch_that_exhausts_the_gpu_is_split(toy_bundle, toy_part, device):
    engine = TorchEngine(toy_bundle, toy_part, device)
    launch, expected, room = engine.launch, engine.run(WINDOWS * 200), 1000

    def cramped(windows):
        if sum(map(len, windows)) > room:
            raise torch.OutOfMemoryError
        return launch(windows)

    engine.launch = cramped
    assert engine.run(WINDOWS * 200) == pytest.approx(expected, abs=0.02)
    room = 0
    with pytest.raises(torch.OutOfMemoryError):
        engine.run(WINDOWS)


def test_a_score_that_is_not_a_number_is_a_failure_and_no_verdict(int8, monkeypatch):
    monkeypatch.setattr(CpuEngine, "run", lambda _, windows: np.full((len(windows), 5), np.nan))
    with pytest.raises(FloatingPointError):
        judge(int8, ["hello"])


def test_the_kernel_for_processors_without_vnni_gives_the_same_scores(int8, monkeypatch):
    monkeypatch.setattr("offramp_models.runtime.cpu._products_overflow", lambda: True)
    texts = sample_posts()
    assert judge(load(Loader(bundle.DEFAULT)), texts)[0] == pytest.approx(judge(int8, texts)[0])


def test_the_probe_for_overflow_is_this_graph():
    assert onnx.load(PRODUCT) == onnx.parser.parse_model("""
        <ir_version: 10, opset_import: ["" : 20]>
        product (uint8[64,64] a, int8[64,64] b) => (int32[64,64] c) { c = MatMulInteger(a, b) }
    """)
