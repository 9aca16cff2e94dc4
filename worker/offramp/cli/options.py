"""Flags that several commands take."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from offramp.moderator import Moderator
from offramp_models.runtime.devices import Device as DeviceName

_SCORING = "Scoring"
_FILES = "Columns"

Model = Annotated[
    Path | None,
    Option(
        help="A bundle from `offramp train`.", show_default="built in", rich_help_panel=_SCORING
    ),
]
Device = Annotated[
    DeviceName, Option(help="auto takes a GPU if there is one.", rich_help_panel=_SCORING)
]
Beta = Annotated[
    float,
    Option(
        help="Maximise Fβ: 2 leans toward recall, 0.5 toward precision.", rich_help_panel=_SCORING
    ),
]
ExpectedShare = Annotated[
    float, Option(help="The share of posts that are offensive.", rich_help_panel=_SCORING)
]
Threads = Annotated[
    int | None,
    Option(
        min=1, help="For scoring on the CPU.", show_default="one a core", rich_help_panel=_SCORING
    ),
]
Languages = Annotated[
    str,
    Option(
        help="The only languages to detect, such as da,en.",
        show_default="any",
        rich_help_panel=_SCORING,
    ),
]
Cascade = Annotated[
    bool,
    Option(help="Let the BiLSTM settle clearly harmless posts.", rich_help_panel=_SCORING),
]

TextColumn = Annotated[
    str | None,
    Option("--text-column", "--text-field", help="The column of posts.", rich_help_panel=_FILES),
]
LabelColumn = Annotated[str | None, Option(help="The column of labels.", rich_help_panel=_FILES)]
OffValues = Annotated[
    list[str] | None,
    Option(
        "--off-value",
        help="A label that means OFF; all others mean NOT. Repeatable.",
        rich_help_panel=_FILES,
    ),
]
LangField = Annotated[
    str | None, Option(help="Trust this field's language tag over the detected language.")
]


def loader(
    model: Model,
    device: Device,
    beta: Beta,
    expected_share: ExpectedShare,
    threads: Threads,
    languages: Languages,
    cascade: Cascade,
) -> Callable[[], Moderator]:
    """Loads the moderator that the scoring flags describe, in this process or another."""
    return partial(
        Moderator,
        model,
        device=device,
        beta=beta,
        expected_share=expected_share,
        threads=threads,
        languages=languages.replace(",", " ").split(),
        cascade=cascade,
    )
