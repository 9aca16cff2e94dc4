"""Seconds that each interface takes, start-up included, on inputs of very different shapes."""

import itertools
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from offramp_models.data.reader import Columns, read_labels
from support.processes import OFFRAMP, write_json_lines
from tables import Rows, print_table

_MODERATE = """
import json, sys
from offramp import Moderator
Moderator().moderate(json.loads(line)["text"] for line in open(sys.argv[1]))
"""
_COMMANDS = {
    "`classify`": [*OFFRAMP, "classify"],
    "`evaluate`": [*OFFRAMP, "evaluate"],
    "`moderate`": [sys.executable, "-c", _MODERATE],
}


def inputs(corpus: Path) -> dict[str, list[dict]]:
    def rows(name: str) -> list[dict]:
        every = read_labels([corpus / f"{name}.jsonl.gz"], Columns())
        return list({row.text: {"text": row.text, "label": row.label} for row in every}.values())

    chat, comments = itertools.cycle(rows("conda.en")), rows("wikipedia_cat.en")
    long = (" ".join(row["text"] for row in comments[n : n + 20]) for n in range(0, 4000, 20))
    return {
        "one post": [{"text": "what a lovely day", "label": "NOT"}],
        # Numbered, so that none is remembered from before.
        "100,000 chat lines": [
            row | {"text": f"{row['text']} {n}"}
            for n, row in zip(range(100_000), chat, strict=False)
        ],
        "3,000 Chinese posts": rows("cold.zh")[-3000:],
        "200 posts of 500 words": [{"text": text, "label": "NOT"} for text in long],
    }


def seconds(*command: object) -> str:
    began = time.monotonic()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return f"{time.monotonic() - began:.1f} s"


def timings(corpus: Path, file: Path) -> Rows:
    yield "input", *_COMMANDS
    yield "`--help`", *(seconds(*command, "--help") for command in list(_COMMANDS.values())[:2]), ""
    for name, rows in inputs(corpus).items():
        write_json_lines(file, rows)
        yield name, *(seconds(*command, file) for command in _COMMANDS.values())


def main(corpus: Annotated[Path, typer.Option(envvar="OFFRAMP_CORPUS", exists=True)]) -> None:
    with TemporaryDirectory() as scratch:
        print_table(timings(corpus, Path(scratch, "posts.jsonl")))


if __name__ == "__main__":
    typer.run(main)
