"""A bundle, loaded and ready to score."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from offramp_models.bundle import (
    BlendPart,
    Calibration,
    EncoderPart,
    NgramsPart,
    Part,
    TaggerPart,
    open_bundle,
)
from offramp_models.curves import Curves
from offramp_models.errors import needs_extra
from offramp_models.runtime.blend import BlendScorer
from offramp_models.runtime.cpu import CpuEngine
from offramp_models.runtime.devices import Device, choose_device
from offramp_models.runtime.encoder import EncoderScorer
from offramp_models.runtime.ngrams import NgramsScorer
from offramp_models.scores import Scorer, Scores
from offramp_models.text.language import Tagger
from offramp_models.text.prepared import Prepared, prepare
from offramp_models.text.wordlist import NO_WORDS, Wordlist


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
        """Calibrated."""
        return self.calibration.apply(self.root.score(posts), posts.langs)


def load(
    path: Path, device: Device = "auto", threads: int | None = None, languages: Collection[str] = ()
) -> Model:
    chosen, bundle = choose_device(device), open_bundle(path)
    manifest = bundle.manifest
    return Model(
        id=f"{manifest.name}@{bundle.hash}",
        device=chosen,
        tagger=load_tagger(path, manifest.tagger, manifest.words, languages),
        root=load_scorer(path, manifest.root, chosen, threads),
        calibration=manifest.calibration,
        curves=bundle.curves(),
    )


def load_tagger(
    directory: Path, part: TaggerPart | None, words: str | None, among: Collection[str] = ()
) -> Tagger:
    own = (directory / part.model, part.langs) if part else None
    return Tagger(own, Wordlist.read(directory / words) if words else NO_WORDS, among)


def load_scorer(directory: Path, part: Part, device: str, threads: int | None = None) -> Scorer:
    match part:
        case BlendPart():
            lead, aide = (
                load_scorer(directory, one, device, threads) for one in (part.lead, part.aide)
            )
            return BlendScorer(lead, aide, part.shares)
        case NgramsPart():
            return NgramsScorer(directory, part)
        case EncoderPart() if device == "cpu":
            return EncoderScorer(directory, part, CpuEngine(directory, part, threads))
        case EncoderPart():
            with needs_extra("gpu", "scoring on a GPU"):
                from offramp_models.runtime.cuda import TorchEngine
            return EncoderScorer(directory, part, TorchEngine(directory, part, device))
