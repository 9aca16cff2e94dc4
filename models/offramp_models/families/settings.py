"""The tables of a recipe that a family reads."""

from typing import Annotated

from msgspec import Meta, Struct

Share = Annotated[float, Meta(ge=0, le=1)]
Count = Annotated[int, Meta(ge=1)]


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    """A misspelt key is an error, not a default."""


class Schedule(Settings, frozen=True):
    learning_rate: Annotated[float, Meta(gt=0, lt=1)] = 5e-5
    batch_size: Count = 32
    seed: Annotated[int, Meta(ge=0)] = 0
    checkpoint_seconds: Annotated[float, Meta(ge=0)] = 60
    source_prior: Share = 0.7
    disguised: Share = 0.06
    buried: Share = 0.1
    dropped: Share = 0.0


class EncoderSettings(Settings, frozen=True):
    base: str | None = None
    """None goes on from a bundle's encoder."""
    vocabulary: Annotated[int, Meta(ge=100)] | None = None
    window: Annotated[int, Meta(ge=16, le=512)] = 96
    length_penalty: Annotated[float, Meta(ge=0)] = 0.15
    dropout: Share = 0.0
