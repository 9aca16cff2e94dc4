"""The posts that speed is measured on."""

import random
from pathlib import Path

from offramp_models.data.reader import Columns, read_labels
from offramp_models.text.cleaning import clean
from trial import SETS

_MOST_FROM_A_SET = 2000


def streams(corpus: Path, count: int) -> dict[str, list[str]]:
    """From the scoreboard's test splits. No two posts are the same, even once cleaned."""
    rng, pool = random.Random(0), {}
    for name in SETS:
        rows = read_labels([corpus / f"{name}.jsonl.gz"], Columns())
        test = [row for row in rows if row.split == "test"]
        pool |= {clean(row.text): row for row in rng.sample(test, min(len(test), _MOST_FROM_A_SET))}
    off, harmless = (
        [row.text for row in pool.values() if row.label == label] for label in ("OFF", "NOT")
    )
    sparse = rng.sample(off, count // 20) + rng.sample(harmless, count - count // 20)
    return {"5% OFF": rng.sample(sparse, count), "dense": rng.sample(off + harmless, count)}
