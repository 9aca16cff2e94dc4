"""A bundle, loaded and ready to score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from offramp_models.bundle import Calibration, Part, TaggerPart, open_bundle
from offramp_models.curves import Curves
from offramp_models.errors import needs_extra
from offramp_models.runtime.cpu import CpuEngine
from offramp_models.runtime.devices import Device, choose_device
from offramp_models.runtime.encoder import EncoderScorer
from offramp_models.scores import Scorer, Scores
from offramp_models.text.language import Tagger
from offramp_models.text.prepared import Prepared, prepare


@dataclass(frozen=True)
class Model:
    id: str
    """Name and content hash."""
    device: str
    tagger: Tagger
    root: Scorer
    calibration: Calibration
    curves: Curves

    def prepare(self, texts: Sequence[str], langs: Sequence[str | None]) -> Prepared:
        return prepare(texts, langs, self.tagger)

    def score(self, posts: Prepared) -> Scores:
        """With OFF calibrated."""
        scores = self.root.score(posts)
        return replace(scores, off=self.calibration.slope * scores.off + self.calibration.bias)


def load(path: Path, device: Device = "auto", threads: int | None = None) -> Model:
    chosen, bundle = choose_device(device), open_bundle(path)
    manifest = bundle.manifest
    return Model(
        id=f"{manifest.name}@{bundle.hash}",
        device=chosen,
        tagger=load_tagger(path, manifest.tagger),
        root=load_scorer(path, manifest.root, chosen, threads),
        calibration=manifest.calibration,
        curves=bundle.curves(),
    )


def load_tagger(directory: Path, part: TaggerPart | None) -> Tagger:
    return Tagger(directory / part.model, frozenset(part.langs)) if part else Tagger()


def load_scorer(directory: Path, part: Part, device: str, threads: int | None = None) -> Scorer:
    if device == "cpu":
        return EncoderScorer(directory, part, CpuEngine(directory, part, threads))
    with needs_extra("gpu", "scoring on a GPU"):
        from offramp_models.runtime.cuda import TorchEngine
    return EncoderScorer(directory, part, TorchEngine(directory, part, device))
