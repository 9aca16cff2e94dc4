"""A BiLSTM on an encoder's frozen word embeddings."""

from pathlib import Path
from typing import Self

from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import rnn

from offramp_models.bundle import BiLstmPart
from offramp_models.networks.int8 import SCALE, dequantised
from offramp_models.networks.votes import pooled
from offramp_models.scores import LOGITS

_INPUTS = 192
_DROPOUT = 0.1


class BiLstm(nn.Module):
    def __init__(self, directory: Path, part: BiLstmPart):
        """Untrained, but for the embeddings."""
        super().__init__()
        name, shared = part.embeddings, load_file(directory / part.embeddings_file)
        table = dequantised({key: shared[key] for key in (name, name + SCALE)})[name]
        self.embeddings: nn.Module = nn.Embedding.from_pretrained(table)
        self.project = nn.Linear(table.shape[1], _INPUTS)
        self.lstm: nn.Module = nn.LSTM(
            _INPUTS, part.hidden, part.layers, batch_first=True, bidirectional=True
        )
        self.heads = nn.Linear(2 * part.hidden, LOGITS)

    @classmethod
    def from_bundle(cls, directory: Path, part: BiLstmPart) -> Self:
        network = cls(directory, part)
        frozen = {"embeddings.weight": network.embeddings.get_parameter("weight")}
        network.load_state_dict(dequantised(load_file(directory / part.weights)) | frozen)
        return network

    def forward(self, ids: Tensor, mask: Tensor, lengths: Tensor | None = None) -> Tensor:
        """A row of logits for each window.

        `lengths` is on the CPU, the longest first. Training gives none, and reads the little
        padding that it has, because packing is slower.
        """
        words = self.embeddings(ids)
        inputs = functional.gelu(self.project(functional.layer_norm(words, words.shape[-1:])))
        inputs = functional.dropout(inputs, _DROPOUT, self.training)
        return pooled(self.heads(self.read(inputs, lengths)).float(), mask)

    def read(self, inputs: Tensor, lengths: Tensor | None) -> Tensor:
        if lengths is None:
            states: Tensor = self.lstm(inputs)[0]
            return states
        packed = rnn.pack_padded_sequence(inputs, lengths, batch_first=True)
        return rnn.pad_packed_sequence(self.lstm(packed)[0], batch_first=True)[0]
