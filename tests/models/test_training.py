import json
import subprocess

import pytest

from offramp import Moderator
from offramp_models import bundle
from offramp_models.data.examples import Example
from offramp_models.training.recipe import RECIPES, Data, Recipe, read_recipe
from offramp_models.training.selection import select
from support import toy
from support.devices import DEVICES
from support.processes import OFFRAMP, offramp, refusal, wait_until, write_json_lines


@pytest.fixture
def labelled(tmp_path):
    return write_json_lines(tmp_path / "posts.jsonl", toy.rows(600))


def test_a_trained_bundle_has_learnt_all_three_heads(toy_bundle):
    rows = list(toy.rows(200, seed=9))
    verdicts = Moderator(toy_bundle, expected_share=0.4).moderate(row["text"] for row in rows)
    right = [
        (verdict.label, verdict.type, verdict.target)
        == (row["label"], row.get("type"), row.get("target"))
        for row, verdict in zip(rows, verdicts, strict=True)
    ]
    assert sum(right) >= 190
    assert verdicts[0].model.startswith("toy@")


def test_the_vocabulary_is_trimmed_to_the_pieces_in_use(toy_bundle):
    vocabulary = json.loads((toy_bundle / "tokenizer.json").read_text())["model"]["vocab"]
    pieces = {piece for piece, _ in vocabulary}
    assert len(pieces) == 100
    assert pieces >= {"q", "▁garden", "▁blarg"}


def test_killed_training_resumes_and_ends_with_the_same_bundle(toy_base, labelled, tmp_path):
    recipe = toy.write_recipe(tmp_path / "recipe.toml", toy_base, checkpoint_seconds=0)
    command = ["train", str(recipe), f"--data={labelled}", "--device=cpu", "--out"]
    with subprocess.Popen([*OFFRAMP, *command, tmp_path / "killed"]) as process:
        wait_until((tmp_path / "killed" / ".unfinished" / "checkpoint.pt").exists)
        process.kill()
    assert "Resuming at step" in offramp(*command, tmp_path / "killed").stderr
    assert "Resuming" not in offramp(*command, tmp_path / "whole").stderr
    killed, whole = (bundle.open_bundle(tmp_path / name) for name in ("killed", "whole"))
    assert killed.hash == whole.hash
    assert not (tmp_path / "killed" / ".unfinished").exists()


@pytest.mark.parametrize("device", DEVICES)
def test_labels_without_targets_give_verdicts_without_them(toy_base, tmp_path, device):
    sheet = tmp_path / "posts.csv"
    sheet.write_text("text,label\n" + "".join(f"{r['text']},{r['label']}\n" for r in toy.rows(600)))
    recipe = toy.write_recipe(tmp_path / "recipe.toml", toy_base)
    offramp("train", recipe, "--data", sheet, "--out", tmp_path / "out", "--device", device)
    (verdict,) = Moderator(tmp_path / "out", device=device).moderate(["tea blarg rain"])
    assert (verdict.label, verdict.type, verdict.target) == ("OFF", None, None)


@pytest.mark.parametrize("marked", [False, True])
def test_no_post_is_in_both_train_and_dev_and_test_rows_are_in_neither(marked):
    splits = ["train", "dev", "test"] if marked else [None, None, "test"]
    examples = [
        Example(f"post {number}", ["NOT", "OFF"][number % 2], split=splits[number % 3])
        for number in range(600)
    ]
    rows = select(read_recipe("encoder"), examples * 2)
    train, dev = ({row.text for row in side} for side in (rows.train, rows.dev))
    assert not train & dev
    assert train | dev == {row.text for row in examples if row.split != "test"}


def test_rude_rows_that_a_set_of_hate_speech_calls_not_are_left_out():
    general = [
        Example(f"{row['text']} {n}", row["label"], source="general")
        for n, row in enumerate(toy.rows(900))
    ]
    written = [("tea blarg", "NOT"), ("tea rain", "NOT"), ("rain blarg", "OFF")]
    hate = [Example(text, label, split="train", source="hate") for text, label in written]
    hate.append(Example("bus", "NOT", split="dev", source="hate"))
    recipe = Recipe(data=Data(passes=1, hate_only=frozenset({"hate"})))
    rows = select(recipe, general + hate)
    assert [row.text for row in rows.train if row.source == "hate"] == ["tea rain", "rain blarg"]
    assert {row.source for row in rows.dev} == {"general"}


@pytest.mark.parametrize("path", sorted(RECIPES.glob("*.toml")), ids=lambda path: path.stem)
def test_a_built_in_recipe_opens_by_its_name(path):
    assert read_recipe(path.stem).name == path.stem


@pytest.mark.parametrize(
    ("recipe", "message"),
    [
        ("[encoder]\nbase = 'x'\nwindw = 3", "unknown field `windw`"),
        ("[encoder]\nbase = 'x'\nwindow = 3", "encoder.window"),
        ("[encoder]\nbase = 'x'\n[data.sources]\n'a.csv' = 0", "without its extension"),
        ("after = 'nothing'", 'no recipe "nothing"'),
        ("[encoder", "recipe.toml"),
        ("[encoder]\nbase = './nowhere/at/all'", "cannot load the base model"),
    ],
)
def test_a_mistake_in_a_recipe_is_named(labelled, tmp_path, recipe, message):
    (tmp_path / "recipe.toml").write_text(recipe)
    done = offramp(
        "train", tmp_path / "recipe.toml", "--data", labelled, "--out", tmp_path / "out", status=2
    )
    assert message in done.stderr.splitlines()[-1]


def test_a_finished_bundle_is_not_written_over(toy_bundle, labelled):
    assert "is not empty" in refusal("train", "encoder", "--data", labelled, "--out", toy_bundle)


def test_too_few_rows_are_refused_before_training(tmp_path):
    few = write_json_lines(tmp_path / "few.jsonl", toy.rows(5))
    assert "Add rows" in refusal("train", "encoder", "--data", few, "--out", tmp_path / "out")
