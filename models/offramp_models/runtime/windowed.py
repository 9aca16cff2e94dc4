"""Scores whole posts with an engine that scores windows."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from offramp_models.bundle import NetworkPart
from offramp_models.scores import Floats, Scores
from offramp_models.text.prepared import Prepared
from offramp_models.text.tokens import Ids, Windows


class Engine(Protocol):
    def run(self, windows: Sequence[Ids]) -> Floats:
        """A row of logits for each window: OFF, TIN, then the targets."""


class WindowedScorer:
    def __init__(self, part: NetworkPart, tokenizer: Tokenizer, engine: Engine):
        self._part, self._engine, self._windows = part, engine, Windows(tokenizer, part.window)

    def score(self, posts: Prepared) -> Scores:
        """A post is as offensive as its worst window, which also gives its type and target."""
        cuts = [
            self._windows.cut(tokens, self._part.overlap)
            for tokens in self._windows.tokens(posts.texts)
        ]
        logits = self._engine.run([window for cut in cuts for window in cut])
        if not np.isfinite(logits).all():
            raise FloatingPointError("a network gave a score that is not a number")
        counts = np.array([len(cut) for cut in cuts], dtype=int)
        post_of_window = np.repeat(np.arange(len(cuts)), counts)
        worst = logits[np.lexsort((logits[:, 0], post_of_window))[counts.cumsum() - 1]]
        if not self._part.has_type:
            worst[:, 1] = np.nan
        if not self._part.has_target:
            worst[:, 2:] = np.nan
        # Each further window is another chance of a false alarm.
        chances = np.maximum(counts / self._part.free_windows, 1)
        off = worst[:, 0] - self._part.length_penalty * np.log(chances)
        return Scores(off, worst[:, 1], worst[:, 2:])
