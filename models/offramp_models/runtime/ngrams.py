"""A linear model of character n-grams for each of some languages."""

from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from offramp_models.bundle import NgramsPart
from offramp_models.scores import Floats, Scores
from offramp_models.text.ngrams import ngrams
from offramp_models.text.prepared import Prepared
from offramp_models.text.tokens import stretches


class NgramsScorer:
    def __init__(self, directory: Path, part: NgramsPart):
        stored = load_file(directory / part.weights)
        self._weights, self._scales = stored["weight"], stored["weight_scale"]
        self._tables = {lang: table for table, lang in enumerate(part.langs)}
        self._window = part.window

    def score(self, posts: Prepared) -> Scores:
        """Of a long post, its worst stretch. Every post must be in one of the part's languages."""
        cuts = [self._cut(text) for text in posts.texts]
        counts = np.array([len(cut) for cut in cuts], dtype=int)
        tables = np.repeat([self._tables[lang] for lang in posts.langs], counts).astype(int)
        found = ngrams([window for cut in cuts for window in cut], self._weights.shape[1])
        weights = self._weights[tables[found.rows], found.buckets] * found.values
        logits: Floats = np.bincount(found.rows, weights, len(tables)) * self._scales[tables]
        return Scores.of_off(np.maximum.reduceat(logits, counts.cumsum() - counts))

    def _cut(self, text: str) -> list[str]:
        if len(text) <= self._window:
            return [text]
        size = self._window // 2
        return [text[part] for part in stretches(len(text), size, size // 2)]
