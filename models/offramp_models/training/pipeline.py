"""From a recipe and examples to a bundle."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from offramp_models import bundle
from offramp_models.bundle import Bundle
from offramp_models.data.examples import Example
from offramp_models.errors import OfframpError
from offramp_models.families.encoder import fit_encoder
from offramp_models.families.loop import Report, Run
from offramp_models.runtime.devices import Device, choose_device
from offramp_models.training.assembly import assemble
from offramp_models.training.recipe import Recipe, read_recipe
from offramp_models.training.selection import select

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
    encoder = fit_encoder(recipe.encoder, recipe.training, rows.train, run, staging, start)
    assemble(recipe, rows, encoder, staging, start, report)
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
    if (directory / bundle.MANIFEST).exists():
        return bundle.open_bundle(directory)
    earlier = read_recipe(recipe.after)
    if earlier.after:
        raise OfframpError(f'"{recipe.after}" has an `after` too. Train it first, and use --from')

    def report_earlier(stage: str, done: int, total: int) -> None:
        report(f"{earlier.name}: {stage}", done, total)

    return train(earlier, examples, directory, device, report_earlier)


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
