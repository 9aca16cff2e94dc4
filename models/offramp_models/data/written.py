"""The posts in `written/`, which a language model wrote and labelled. Its README has the format."""

import random
import tomllib
from collections.abc import Iterator
from pathlib import Path

from offramp_models.data.examples import Example, Split
from offramp_models.data.sampling import held_out
from offramp_models.scores import Label, Target, Type

SOURCE = "offramp-written"

_FILES = Path(__file__).parent.parent / "written"
_FILLINGS = 2
_TABLES: dict[str, tuple[Label, Type | None, Target | None]] = {
    "NOT": ("NOT", None, None),
    "UNT": ("OFF", "UNT", None),
    "IND": ("OFF", "TIN", "IND"),
    "GRP": ("OFF", "TIN", "GRP"),
    "OTH": ("OFF", "TIN", "OTH"),
}


def written_posts(rng: random.Random) -> Iterator[Example]:
    """Each line once, or twice if it has slots to fill. All fillings of a line share a split."""
    for path in sorted(_FILES.glob("*.toml")):
        file = tomllib.loads(path.read_text("utf-8"))
        slots = file.get("slots", {})
        for table, labels in _TABLES.items():
            for line in "".join(file.get(table, {}).values()).splitlines():
                for _ in range(_FILLINGS if "{" in line else 1):
                    text = line.format_map({name: rng.choice(slots[name]) for name in slots})
                    split: Split = "dev" if held_out(line) else "train"
                    yield Example(text, *labels, file["lang"], split, SOURCE)
