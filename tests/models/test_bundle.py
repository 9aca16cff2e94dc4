import json
import shutil
from pathlib import Path

import onnx
import pytest
from safetensors.numpy import load_file

from offramp import Moderator
from offramp_models import bundle
from offramp_models.data import written
from offramp_models.errors import OfframpError


@pytest.fixture
def copied(toy_bundle, tmp_path):
    return shutil.copytree(toy_bundle, tmp_path / "copy")


def test_the_shipped_bundle_fits_in_50_megabytes():
    assert sum(file.stat().st_size for file in bundle.DEFAULT.iterdir()) <= 50_000_000


def test_the_shipped_bundle_learnt_only_from_sets_that_may_ship(corpus):
    sets = json.loads((corpus / "sets.json").read_text())
    allowed = {entry["file"].removesuffix(".jsonl.gz") for entry in sets if entry["may_ship"]}
    used = bundle.open_bundle(bundle.DEFAULT).manifest.trained_on.keys()
    assert {written.SOURCE} < used <= allowed | {written.SOURCE}


def test_the_weights_are_stored_once_in_int8():
    weights = load_file(bundle.DEFAULT / "encoder.safetensors")
    assert {str(array.dtype) for array in weights.values() if array.size > 100_000} == {"int8"}
    graph = onnx.load(bundle.DEFAULT / "encoder.onnx", load_external_data=False).graph
    assert not any(tensor.raw_data for tensor in graph.initializer if tensor.name in weights)
    assert graph.ByteSize() < 500_000


def test_a_bundle_holds_no_path_of_the_computer_that_made_it(toy_bundle, toy_base):
    for file in toy_bundle.iterdir():
        assert b"site-packages" not in file.read_bytes()
        assert bytes(toy_base) not in file.read_bytes()


def test_a_bundle_of_format_1_gives_the_verdicts_that_it_gave_then():
    stored = Path(__file__).parent.parent / "stored"
    then = [json.loads(line) for line in (stored / "format-1.jsonl").read_text().splitlines()]
    now = Moderator(stored / "format-1", device="cpu").moderate(row.pop("text") for row in then)
    for row, verdict in zip(then, now, strict=True):
        assert {field: getattr(verdict, field) for field in row} == pytest.approx(row, abs=0.01)


def test_the_hash_follows_the_content_and_not_the_place(toy_bundle, copied):
    original = bundle.open_bundle(toy_bundle)
    assert bundle.open_bundle(copied).hash == original.hash
    with (copied / "encoder.json").open("a") as file:
        file.write(" ")
    bundle.seal(copied, original.manifest, original.curves())
    assert bundle.open_bundle(copied).hash != original.hash


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("encoder.safetensors", "cut short", "damaged .encoder.safetensors has changed"),
        ("manifest.json", "{", "damaged"),
        ("manifest.json", '{"format": 99}', "format 99. Upgrade offramp"),
        ("tokenizer.json", None, "cannot read .*tokenizer.json"),
    ],
)
def test_a_damaged_bundle_is_refused(copied, name, content, message):
    (copied / name).unlink()
    if content:
        (copied / name).write_text(content)
    with pytest.raises(OfframpError, match=message):
        bundle.open_bundle(copied)
