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
    window: Annotated[int, Meta(ge=16, le=512)] | None = None
    length_penalty: Annotated[float, Meta(ge=0)] | None = None
    """Where these two are None, they are the start's, or the usual."""
    dropout: Share = 0.0
    kept: Share = 0.0
    """The share of the starting weights that is mixed back in at the end."""


class BiLstmSettings(Schedule, frozen=True):
    learning_rate: Annotated[float, Meta(gt=0, lt=1)] = 4e-3
    batch_size: Count = 128
    rows: Count = 250_000
    """The most that the encoder is asked about."""
    passes: Count = 5
    hidden: Count = 96
    layers: Count = 2
