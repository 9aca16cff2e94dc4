"""The peer: Detoxify's `original` model, through the steps of its `predict`."""

from collections.abc import Sequence

import torch
import transformers

from offramp_models.scores import Floats

NAME = "unitary/toxic-bert"
BATCH = 32


class Detoxify:
    def __init__(self) -> None:
        transformers.logging.disable_progress_bar()
        self._tokenizer = transformers.AutoTokenizer.from_pretrained(NAME)
        self._model = transformers.AutoModelForSequenceClassification.from_pretrained(
            NAME, dtype=torch.float32
        )

    @torch.inference_mode()
    def logits(self, posts: Sequence[str]) -> Floats:
        """Of toxicity, in padded batches taken in order."""
        batches = (list(posts[first : first + BATCH]) for first in range(0, len(posts), BATCH))
        inputs = (
            self._tokenizer(batch, return_tensors="pt", truncation=True, padding=True)
            for batch in batches
        )
        return torch.cat([self._model(**each).logits[:, 0] for each in inputs]).double().numpy()
