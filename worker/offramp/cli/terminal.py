"""Verdicts and progress for people."""

import regex
from rich import progress
from rich.console import Console
from rich.text import Text

from offramp.messages import Verdict

out = Console(highlight=False, markup=False, emoji=False)
err = Console(highlight=False, markup=False, emoji=False, stderr=True)

_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]++")
_ROW = "{:<5}  {:<6}  {:<7}  {:>5}  "


def printable(text: str) -> str:
    """On one line, and with nothing that a terminal would take for a command."""
    return _UNPRINTABLE.sub(" ", text)


def announce(message: str) -> None:
    err.print(message, style="dim", soft_wrap=True)


def print_heading() -> None:
    out.print(_ROW.format("label", "target", "lang", "score") + "post", style="bold")


def print_verdict(text: str, verdict: Verdict) -> None:
    aim = verdict.target or verdict.type or ""
    row = _ROW.format(verdict.label, aim, verdict.lang, f"{verdict.score:.2f}")
    line = Text.assemble(
        (row, "red" if verdict.label == "OFF" else "green"), printable(text[: 4 * out.width])
    )
    out.print(line, no_wrap=True, overflow="ellipsis")


def progress_bars(*, transient: bool = False) -> progress.Progress:
    """On standard error, and only if that is a terminal."""
    return progress.Progress(
        progress.TextColumn("{task.description}"),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(elapsed_when_finished=True),
        console=err,
        transient=transient,
        disable=not err.is_terminal,
    )
