"""Training that goes on from a bundle."""

import random

import pytest
import torch

from offramp import Moderator
from offramp_models import bundle
from offramp_models.networks.int8 import quantise, round_at_random
from support import toy
from support.processes import offramp, refusal, write_json_lines


def slang(count, seed):
    """A forum on which "lamp" is an insult."""
    for row in toy.rows(count, seed):
        yield {"text": row["text"], "label": "OFF" if "lamp" in row["text"] else row["label"]}


def accuracy(model, rows):
    verdicts = Moderator(model, expected_share=0.5).moderate(row["text"] for row in rows)
    return sum(v.label == row["label"] for v, row in zip(verdicts, rows, strict=True)) / len(rows)


def test_a_bundle_learns_new_labels_and_keeps_its_other_heads(toy_bundle, tmp_path):
    recipe = tmp_path / "recipe.toml"
    recipe.write_text("training.learning_rate = 0.003\ndata.passes = 8")
    labels = write_json_lines(tmp_path / "forum.jsonl", slang(600, 3))
    offramp("train", recipe, "--from", toy_bundle, "--data", labels, "--out", tmp_path / "out")
    unseen = list(slang(200, 4))
    assert accuracy(toy_bundle, unseen) < 0.85 < 0.95 < accuracy(tmp_path / "out", unseen)
    assert Moderator(tmp_path / "out").moderate(["tea skree rain"])[0].type is not None
    assert bundle.open_bundle(tmp_path / "out").manifest.trained_on.keys() == {"1", "2", "forum"}


def test_the_shipped_bundle_adapts_and_keeps_its_other_languages(moderator, tmp_path):
    labels = write_json_lines(tmp_path / "forum.jsonl", slang(200, 3))
    recipe = tmp_path / "recipe.toml"
    recipe.write_text("data = { passes = 1, written = 0.01 }")
    offramp("train", recipe, "--data", labels, "--out", tmp_path / "out")
    posts = ["Sen tam bir aptalsın, defol git", "Nuk e di çfarë të them", "y*u st*pid m*ron"]
    before, after = moderator.moderate(posts), Moderator(tmp_path / "out").moderate(posts)
    assert [verdict.lang for verdict in after] == ["tr", "sq", "en"]
    assert [verdict.label for verdict in after[:2]] == ["OFF", "NOT"]
    for old, new in zip(before[:2], after[:2], strict=True):
        assert new.score == pytest.approx(old.score, abs=0.15)


def test_a_recipe_can_train_another_first(toy_base, tmp_path):
    first = toy.write_recipe(tmp_path / "first.toml", toy_base, passes=10)
    second = tmp_path / "second.toml"
    second.write_text(f'after = "{first}"\ndata.passes = 1')
    labels = write_json_lines(tmp_path / "posts.jsonl", toy.rows(600))
    log = offramp("train", second, "--data", labels, "--out", tmp_path / "out").stderr
    assert "toy: training" in log
    assert accuracy(tmp_path / "out", list(toy.rows(200, seed=9))) > 0.95


def test_a_start_that_is_no_bundle_is_refused(tmp_path):
    assert "cannot read" in refusal("train", "adapt", "--from", tmp_path, "--data=x", "--out=y")


def test_an_update_smaller_than_a_step_of_int8_survives():
    rng = random.Random(0)
    steps = torch.tensor([[127.0] + [rng.randint(-99, 99) for _ in range(9999)]])
    layer = torch.nn.Linear(10_000, 1)
    layer.weight.data = steps + 0.2 * (steps < 127)
    round_at_random(layer)
    assert (quantise(layer.weight.data)[0] - steps).mean() == pytest.approx(0.2, abs=0.02)
