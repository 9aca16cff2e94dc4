"""A recipe: the TOML file that says what to train, on what, and how."""

from pathlib import Path
from typing import Annotated

import msgspec

from offramp_models.errors import OfframpError
from offramp_models.families.settings import (
    BiLstmSettings,
    Count,
    EncoderSettings,
    Schedule,
    Settings,
)

RECIPES = Path(__file__).parent.parent / "recipes"

Passes = Annotated[float, msgspec.Meta(ge=0, le=1000)]


class Data(Settings, frozen=True):
    passes: Passes = 3
    """Over each file that `sources` does not name."""
    sources: dict[str, Passes] = msgspec.field(default_factory=dict)
    """Passes by file name, without extensions. A file with 0 is not used at all."""
    written: Passes = 0
    """Over the model-labelled posts that come with offramp."""
    hate_only: frozenset[str] = frozenset()
    """Files in which OFF means hate speech, so that a NOT row can still swear or insult."""
    not_for_dev: frozenset[str] = frozenset()
    """Further files that must not set thresholds."""
    types_from: dict[str, Count] = msgspec.field(default_factory=dict)
    """Files, and the most rows of each, on which alone type and target are fitted at the end."""
    dev_rows: Count = 2000
    """The most that one file gives to calibration."""

    def __post_init__(self) -> None:
        for name in *self.sources, *self.hate_only, *self.not_for_dev, *self.types_from:
            if name.lower().endswith((".csv", ".tsv", ".jsonl", ".gz")):
                raise ValueError(f'write "{name}" without its extension')

    def passes_over(self, source: str) -> float:
        return self.sources.get(source, self.passes)


class Recipe(Settings, frozen=True):
    encoder: EncoderSettings = EncoderSettings()
    after: str | None = None
    """A recipe to train first, on the same files, and to go on from."""
    ngrams: bool = False
    """Blend in a character n-gram model, in the languages where that helps on dev."""
    name: Annotated[str, msgspec.Meta(pattern=r"^[\w.-]{1,40}$")] = "custom"
    bilstm: BiLstmSettings | None = None
    """Distil a screen for the cascade."""
    training: Schedule = Schedule()
    data: Data = Data()


def read_recipe(name_or_path: str) -> Recipe:
    """The recipes that it comes after are checked too."""
    names, recipe = [name_or_path], _read(name_or_path)
    after = recipe.after
    while after:
        if after in names:
            raise OfframpError(f'recipe "{after}" comes after itself. Correct its `after`')
        names.append(after)
        after = _read(after).after
    return recipe


def _read(name_or_path: str) -> Recipe:
    built_in = {path.stem: path for path in sorted(RECIPES.glob("*.toml"))}
    path = built_in.get(name_or_path, Path(name_or_path))
    try:
        return msgspec.toml.decode(path.read_text("utf-8-sig"), type=Recipe)
    except OSError:
        raise OfframpError(
            f'no recipe "{name_or_path}". Give a TOML file, or one of: {", ".join(built_in)}'
        ) from None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise OfframpError(f"recipe {path}: {error}") from None
