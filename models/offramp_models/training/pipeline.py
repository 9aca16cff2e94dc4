"""From a recipe and examples to a bundle."""

import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from offramp_models import bundle
from offramp_models.data.examples import Example
from offramp_models.errors import OfframpError
from offramp_models.families.encoder import fit_encoder
from offramp_models.families.loop import Report, Run
from offramp_models.families.tagger import fit_tagger
from offramp_models.runtime.devices import Device, choose_device
from offramp_models.runtime.model import load_scorer, load_tagger
from offramp_models.training.calibration import calibrate
from offramp_models.training.recipe import Recipe
from offramp_models.training.selection import select

_WORKSHOP = ".unfinished"


def train(
    recipe: Recipe, examples: Sequence[Example], out: Path, device: Device, report: Report
) -> bundle.Bundle:
    """Write a bundle to `out`. After a kill, the same call goes on from the last checkpoint."""
    chosen, rows = choose_device(device), select(recipe, examples)
    staging = _staging(out)
    run = Run(chosen, out / _WORKSHOP / "checkpoint.pt", report)
    root = fit_encoder(recipe.encoder, recipe.training, rows.train, run, staging)
    report("fitting language tags", 0, 1)
    tagger = fit_tagger(rows.train, staging)
    report("fitting language tags", 1, 1)
    served = load_scorer(staging, root, "cpu"), load_tagger(staging, tagger)
    calibration, curves = calibrate(*served, rows.dev, report)
    manifest = bundle.Manifest(
        name=recipe.name,
        root=root,
        tagger=tagger,
        calibration=calibration,
        trained_on=dict(Counter(example.source for example in rows.train)),
    )
    bundle.seal(staging, manifest, curves)
    for file in sorted(staging.iterdir(), key=lambda file: file.name == bundle.MANIFEST):
        file.replace(out / file.name)
    shutil.rmtree(out / _WORKSHOP)
    return bundle.open_bundle(out)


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
