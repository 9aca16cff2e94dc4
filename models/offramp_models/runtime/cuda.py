"""The encoder in half precision on torch."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from offramp_models.bundle import EncoderPart
from offramp_models.networks.encoder import Encoder
from offramp_models.scores import LOGITS, Floats
from offramp_models.text.tokens import Ids, batches_by_length, pad

_BATCH_TOKENS = 16_384


class TorchEngine:
    def __init__(self, directory: Path, part: EncoderPart, device: str):
        network = Encoder.from_bundle(directory, part)
        network.body.half()
        self._network, self._device = network.to(device).eval(), device

    def run(self, windows: Sequence[Ids]) -> Floats:
        logits = np.empty((len(windows), LOGITS))
        with torch.inference_mode():
            for rows in batches_by_length(windows, _BATCH_TOKENS, padded=True):
                arrays = pad([windows[row] for row in rows])
                ids, mask = (torch.from_numpy(array).to(self._device) for array in arrays)
                logits[rows] = self._network(ids, mask).cpu().numpy()
        return logits
