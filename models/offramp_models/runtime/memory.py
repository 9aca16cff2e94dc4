"""Spares a scorer the posts that it has just seen, as in a flood."""

import hashlib
import threading
from collections import OrderedDict

import numpy as np

from offramp_models.scores import LOGITS, Scorer, Scores
from offramp_models.text.prepared import Prepared


class Remembering:
    """For a scorer that goes by the cleaned text alone. Keeps hashes, and no text."""

    def __init__(self, scorer: Scorer, most: int):
        self._scorer, self._most = scorer, most
        self._logits: OrderedDict[bytes, bytes] = OrderedDict()
        self._lock = threading.Lock()

    def score(self, posts: Prepared) -> Scores:
        keys = [hashlib.blake2b(text.encode(), digest_size=16).digest() for text in posts.texts]
        with self._lock:
            found = {key: self._logits[key] for key in keys if key in self._logits}
        new = {key: row for row, key in enumerate(keys) if key not in found}
        fresh = self._scorer.score(posts.take(list(new.values())))
        rows = np.column_stack([fresh.off, fresh.type, fresh.target])
        found.update(zip(new, map(np.ndarray.tobytes, rows), strict=True))
        with self._lock:
            for key, logits in found.items():
                self._logits[key] = logits
                self._logits.move_to_end(key)
            while len(self._logits) > self._most:
                self._logits.popitem(last=False)
        table = np.frombuffer(bytearray().join(found[key] for key in keys)).reshape(-1, LOGITS)
        return Scores(table[:, 0], table[:, 1], table[:, 2:])
