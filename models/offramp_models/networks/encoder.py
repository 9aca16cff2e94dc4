"""A transformers encoder under OLID's three heads."""

import json
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedModel

from offramp_models.bundle import EncoderPart
from offramp_models.networks.int8 import dequantised
from offramp_models.scores import LOGITS

_SHARPNESS = 3.0
_LOG_OF_USUAL_LENGTH = 3.5


class Encoder(nn.Module):
    def __init__(self, body: PreTrainedModel):
        super().__init__()
        if hasattr(body, "pooler"):
            body.pooler = None  # type: ignore[assignment]
        self.body = body
        self.heads = nn.Linear(body.config.hidden_size, LOGITS)

    @classmethod
    def from_bundle(cls, directory: Path, part: EncoderPart) -> Self:
        """In single precision. Only transformers' own architectures load."""
        config = AutoConfig.for_model(**json.loads((directory / part.config).read_bytes()))
        network = cls(AutoModel.from_config(config, trust_remote_code=False))
        network.load_state_dict(dequantised(load_file(directory / part.weights)))
        return network

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """A row of logits for each window: OFF, TIN, then the targets."""
        states = self.body(input_ids=ids, attention_mask=mask).last_hidden_state
        # Half precision would round a logit to steps that show in the score.
        with torch.autocast(ids.device.type, enabled=False):
            votes = self.heads(states.float())
        off, sides = _SHARPNESS * votes[..., :1], votes[..., 1:]
        if mask is None:
            mean = sides.mean(dim=1)
        else:
            real = mask.unsqueeze(-1)
            off = off.masked_fill(~real, -torch.inf)
            mean = (sides * real).sum(dim=1) / real.sum(dim=1)
        # Every token votes, and the odds of OFF add up: harmless words dilute an insult less
        # than in a mean.
        return torch.cat([off.logsumexp(dim=1) - _LOG_OF_USUAL_LENGTH, mean], dim=1)
