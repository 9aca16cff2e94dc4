"""Token ids, cut into the windows and batches that an encoder reads."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

Ids = list[int]
Ints = NDArray[np.int64]


class Windows:
    """Cuts a post into overlapping windows that together hold all of it."""

    def __init__(self, tokenizer: Tokenizer, size: int):
        tokenizer.no_padding()
        tokenizer.no_truncation()
        self._tokenizer = tokenizer
        opener, closer = tokenizer.encode("").ids
        self._frame = [opener], [closer]
        self.room = size - 2
        self._stride = self.room - size // 8

    def tokens(self, texts: Sequence[str]) -> list[Ids]:
        encodings = self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [encoding.ids for encoding in encodings]

    def cut(self, tokens: Ids) -> list[Ids]:
        opener, closer = self._frame
        # The last window is moved back to be full: a scrap of a sentence scores wildly.
        last = max(0, len(tokens) - self.room)
        starts = [*range(0, last, self._stride), last]
        return [opener + tokens[start : start + self.room] + closer for start in starts]


def batches_by_length(windows: Sequence[Ids], budget: int, *, padded: bool) -> Iterator[list[int]]:
    """Rows of `windows`, in batches of at most `budget` tokens. Of one length unless `padded`."""
    batch: list[int] = []
    for row in sorted(range(len(windows)), key=lambda row: len(windows[row])):
        length = len(windows[row])
        if batch and (
            length * (len(batch) + 1) > budget or not (padded or length == len(windows[batch[0]]))
        ):
            yield batch
            batch = []
        batch.append(row)
    if batch:
        yield batch


def pad(windows: Sequence[Ids]) -> tuple[Ints, NDArray[np.bool_]]:
    """One array of ids, and the mask of those that are real."""
    lengths = np.array([len(window) for window in windows])
    mask = np.arange(lengths.max()) < lengths[:, None]
    ids = np.zeros(mask.shape, dtype=np.int64)
    ids[mask] = np.concatenate(windows)
    return ids, mask
