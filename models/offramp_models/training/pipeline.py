"""From a recipe and examples to a bundle."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

import msgspec

from offramp_models import bundle
from offramp_models.bundle import Bundle
from offramp_models.data.examples import Example
from offramp_models.errors import OfframpError
from offramp_models.families.bilstm import fit_bilstm
from offramp_models.families.encoder import fit_encoder
from offramp_models.families.loop import Report, Run
from offramp_models.runtime.devices import Device, choose_device
from offramp_models.training.assembly import assemble
from offramp_models.training.recipe import Recipe, read_recipe
from offramp_models.training.selection import select, typed_rows

_WORKSHOP = ".unfinished"


def train(
    recipe: Recipe,
    examples: Sequence[Example],
    out: Path,
    device: Device,
    report: Report,
    start: Bundle | None = None,
) -> Bundle:
    """Write a bundle to `out`. After a kill, the same call goes on from the last checkpoint."""
    chosen, rows = choose_device(device), select(recipe, examples)
    staging = _staging(out)
    start = start or _own_start(recipe, examples, out / _WORKSHOP / "earlier", device, report)
    run = Run(chosen, out / _WORKSHOP / "checkpoint.pt", report)
    typed = typed_rows(recipe, rows)
    encoder = fit_encoder(recipe.encoder, recipe.training, rows.train, typed, run, staging, start)
    screen = None
    if recipe.bilstm:
        run = Run(chosen, out / _WORKSHOP / "bilstm.pt", _under("BiLSTM", report))
        screen = fit_bilstm(recipe.bilstm, [*rows.distinct, *rows.train], encoder, run, staging)
    assemble(recipe, rows, encoder, screen, staging, start, report)
    for file in sorted(staging.iterdir(), key=lambda file: file.name == bundle.MANIFEST):
        file.replace(out / file.name)
    shutil.rmtree(out / _WORKSHOP)
    return bundle.open_bundle(out)


def _own_start(
    recipe: Recipe, examples: Sequence[Example], directory: Path, device: Device, report: Report
) -> Bundle | None:
    """What the recipe goes on from when the caller names nothing."""
    if not recipe.after:
        return None if recipe.encoder.base else bundle.open_bundle(bundle.DEFAULT)
    earlier = read_recipe(recipe.after)
    # Named after what goes in, so that a first round on other data is not taken up again.
    inputs = msgspec.json.encode((earlier, list(map(repr, examples))), order="deterministic")
    directory /= hashlib.sha256(inputs).hexdigest()
    if (directory / bundle.MANIFEST).exists():
        return bundle.open_bundle(directory)
    return train(earlier, examples, directory, device, _under(earlier.name, report))


def _under(name: str, report: Report) -> Report:
    return lambda stage, done, total: report(f"{name}: {stage}", done, total)


def _staging(out: Path) -> Path:
    """An empty directory for the new files. A finished model is never written over."""
    staging = out / _WORKSHOP / "bundle"
    try:
        if out.exists() and any(out.iterdir()) and not (out / _WORKSHOP).exists():
            raise OfframpError(f"{out} is not empty. Remove it, or give another --out")
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(parents=True)
    except OSError as error:
        raise OfframpError(f"cannot write to {out}: {error.strerror}. Give another --out") from None
    return staging
