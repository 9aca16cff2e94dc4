"""A model on disk: a directory with a manifest. docs/training.md describes the format."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

import msgspec
from msgspec import Meta, Struct

from offramp_models.curves import Curves
from offramp_models.errors import OfframpError
from offramp_models.scores import Scores

FORMAT = 2
DEFAULT = Path(__file__).parent / "default"
MANIFEST = "manifest.json"

FileName = Annotated[str, Meta(pattern=r"^\w[\w.-]*$")]


class NetworkPart(Struct, frozen=True, tag_field="kind"):
    """Reads windows of tokens."""

    window: int
    length_penalty: float
    """Taken off a post's OFF logit for each unit of log(windows / free_windows)."""
    has_type: bool
    has_target: bool
    overlap: float = 0.2
    """Of a long post's windows."""
    free_windows: int = 1


class EncoderPart(NetworkPart, frozen=True, tag="encoder"):
    weights: FileName = "encoder.safetensors"
    graph: FileName = "encoder.onnx"
    config: FileName = "encoder.json"
    tokenizer: FileName = "tokenizer.json"


class BiLstmPart(NetworkPart, frozen=True, kw_only=True, tag="bilstm"):
    hidden: int
    layers: int
    embeddings: str
    """The name of the table in `embeddings_file`, which it shares with an encoder."""
    embeddings_file: FileName = "encoder.safetensors"
    weights: FileName = "bilstm.safetensors"
    graph: FileName = "bilstm.onnx"
    tokenizer: FileName = "tokenizer.json"


class NgramsPart(Struct, frozen=True, tag="ngrams", tag_field="kind"):
    langs: list[str]
    """Each has a row of the weights."""
    window: int
    """In characters."""
    weights: FileName = "ngrams.safetensors"


class BlendPart(Struct, frozen=True, tag="blend", tag_field="kind"):
    """Type and target are the lead's."""

    lead: "Part"
    aide: "Part"
    shares: dict[str, float]
    """The aide's share of the OFF logit. It has no say in other languages."""


Part = EncoderPart | BiLstmPart | NgramsPart | BlendPart
"""A node of the model's tree, told apart by its `kind`."""


P = TypeVar("P")


class Band(Struct, frozen=True):
    """In calibrated logits. A post that the screen puts at `floor` or above is in doubt."""

    floor: float
    margin: float
    """So is one within this much of its threshold."""


class Screen(Struct, frozen=True):
    """A cheap imitation of the root, under the same calibration."""

    part: Part
    bands: dict[str, Band]
    otherwise: Band

    def band(self, lang: str) -> Band:
        return self.bands.get(lang, self.otherwise)


class TaggerPart(Struct, frozen=True):
    langs: list[str]
    model: FileName = "languages.ftz"


class Line(Struct, frozen=True):
    slope: float = 1.0
    bias: float = 0.0


class Calibration(Line, frozen=True):
    """Turns the root's OFF logit into the log-odds of OFF on dev data."""

    languages: dict[str, Line] = {}
    """In place of the pooled line."""
    type: float = 0.0
    target: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Added to those heads' logits, to give the rare classes their due."""

    def of(self, lang: str) -> Line:
        return self.languages.get(lang, self)

    def apply(self, scores: Scores, langs: Sequence[str]) -> Scores:
        lines = [self.of(lang) for lang in langs]
        off = scores.off * [line.slope for line in lines] + [line.bias for line in lines]
        return Scores(off, scores.type + self.type, scores.target + self.target)


class Manifest(Struct, frozen=True, kw_only=True):
    format: int = FORMAT
    name: str
    root: Part
    screen: Screen | None = None
    tagger: TaggerPart | None
    words: FileName | None = None
    calibration: Calibration
    curves: FileName = "curves.json"
    trained_on: dict[str, int]
    """Rows drawn from each label file."""
    files: dict[FileName, str] = {}
    """Each file's SHA-256, which makes the manifest's hash a hash of the whole bundle."""


class _Stamp(Struct):
    format: int


@dataclass(frozen=True)
class Bundle:
    directory: Path
    manifest: Manifest
    hash: str

    def part(self, kind: type[P]) -> P | None:
        """The first part of this kind in the tree."""
        return next((part for part in _tree(self.manifest.root) if isinstance(part, kind)), None)

    def curves(self) -> Curves:
        return msgspec.json.decode(
            (self.directory / self.manifest.curves).read_bytes(), type=Curves
        )


def open_bundle(directory: Path) -> Bundle:
    """Read a bundle's manifest, and check every file against it."""
    try:
        content = (directory / MANIFEST).read_bytes()
        if (found := msgspec.json.decode(content, type=_Stamp).format) > FORMAT:
            raise OfframpError(f"the bundle {directory} has format {found}. Upgrade offramp")
        manifest = msgspec.json.decode(content, type=Manifest)
        for name, digest in manifest.files.items():
            if _digest(directory / name) != digest:
                raise _damaged(directory, f"{name} has changed")
    except OSError as error:
        raise OfframpError(
            f"cannot read {error.filename}: {error.strerror}. "
            "A model is a whole directory written by `offramp train`"
        ) from None
    except msgspec.DecodeError as error:
        raise _damaged(directory, f"{MANIFEST}: {error}") from None
    return Bundle(directory, manifest, hashlib.sha256(content).hexdigest()[:8])


def seal(directory: Path, manifest: Manifest, curves: Curves) -> None:
    """Make a bundle of the files in `directory`."""
    (directory / manifest.curves).write_bytes(msgspec.json.encode(curves))
    files = {
        file.name: _digest(file) for file in sorted(directory.iterdir()) if file.name != MANIFEST
    }
    content = msgspec.json.encode(msgspec.structs.replace(manifest, files=files))
    (directory / MANIFEST).write_bytes(msgspec.json.format(content) + b"\n")


def _tree(root: Part) -> Iterator[Part]:
    yield root
    if isinstance(root, BlendPart):
        yield from _tree(root.lead)
        yield from _tree(root.aide)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _damaged(directory: Path, cause: str) -> OfframpError:
    return OfframpError(f"the bundle {directory} is damaged ({cause}). Copy or install it again")
