"""What `offramp train adapt` gains from a few rows of a set that the shipped bundle never saw."""

import json
import random
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from offramp_models.data.reader import Columns, read_labels
from support.processes import offramp, write_json_lines
from tables import Rows, print_table

_UNSEEN = "ibrohim2019.id"
_OTHERS = "olid.en", "offenseval2020_ar.ar", "offenseval2020_el.el"


def before_and_after(corpus: Path, adapted: Path) -> Rows:
    yield "test split", "shipped", "adapted"
    for name in _UNSEEN, *_OTHERS:
        command = "evaluate", corpus / f"{name}.jsonl.gz", "--json", "--expected-share=0.3"
        results = (offramp(*command, *flags).stdout for flags in ([], ["--model", adapted]))
        yield name, *(f"{json.loads(result)['overall']['macro_f1']:.3f}" for result in results)


def main(
    corpus: Annotated[Path, typer.Option(envvar="OFFRAMP_CORPUS", exists=True)], rows: int = 2000
) -> None:
    every = read_labels([corpus / f"{_UNSEEN}.jsonl.gz"], Columns())
    drawn = random.Random(0).sample([row for row in every if row.split == "train"], rows)
    with TemporaryDirectory() as scratch:
        labels, adapted = Path(scratch, "labels.jsonl"), Path(scratch, "adapted")
        write_json_lines(labels, ({"text": row.text, "label": row.label} for row in drawn))
        began = time.monotonic()
        offramp("train", "adapt", "--data", labels, "--out", adapted)
        print(f"{rows:,} rows took {time.monotonic() - began:.0f} s\n")
        print_table(before_and_after(corpus, adapted))


if __name__ == "__main__":
    typer.run(main)
