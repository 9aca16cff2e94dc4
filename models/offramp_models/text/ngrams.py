"""Character n-grams in hashed buckets. Stored weights go by these hashes: never change them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_LONGEST = 5
_MIX = np.uint64(0x9E3779B97F4A7C15)
_HIGH_HALF = np.uint64(32)


@dataclass(frozen=True)
class Ngrams:
    """The cells of a sparse matrix with a row for each post, in which each row has length 1."""

    rows: NDArray[np.int64]
    buckets: NDArray[np.int64]
    values: NDArray[np.float64]


def ngrams(cleaned: Sequence[str], buckets: int) -> Ngrams:
    """Which buckets each post's n-grams of one to five characters fall in."""
    padded = [f" {text} " for text in cleaned]
    characters = np.frombuffer("".join(padded).encode("utf-32-le"), np.uint32).astype(np.uint64)
    post = np.repeat(np.arange(len(padded)), [len(text) for text in padded])
    hashes, found = np.zeros(len(characters), np.uint64), []
    for back in range(_LONGEST):
        starts = max(len(characters) - back, 0)
        hashes = (hashes[:starts] + characters[back:]) * _MIX
        hashes ^= hashes >> _HIGH_HALF
        cells = post[:starts] * buckets + (hashes % np.uint64(buckets)).astype(np.int64)
        found.append(cells[post[:starts] == post[back:]])
    ordered = np.sort(np.concatenate(found))
    rows, columns = np.divmod(ordered[np.diff(ordered, prepend=-1) > 0], buckets)
    return Ngrams(rows, columns, np.bincount(rows)[rows].astype(np.float64) ** -0.5)
