"""A transformers encoder under OLID's three heads."""

from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, PreTrainedModel

from offramp_models.scores import LOGITS


class Encoder(nn.Module):
    def __init__(self, body: PreTrainedModel):
        super().__init__()
        if hasattr(body, "pooler"):
            body.pooler = None  # type: ignore[assignment]
        self.body = body
        self.heads = nn.Linear(body.config.hidden_size, LOGITS)

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """An untrained network of one of transformers' own architectures."""
        return cls(AutoModel.from_config(AutoConfig.for_model(**config), trust_remote_code=False))

    def forward(self, ids: Tensor, mask: Tensor | None = None) -> Tensor:
        """A row of logits for each window: OFF, TIN, then the targets."""
        states = self.body(input_ids=ids, attention_mask=mask).last_hidden_state
        if mask is None:
            pooled = states.mean(dim=1)
        else:
            weights = mask.unsqueeze(-1).float()
            pooled = (states * weights).sum(dim=1) / weights.sum(dim=1)
        # Half precision would round a logit to steps that show in the score.
        with torch.autocast(ids.device.type, enabled=False):
            logits: Tensor = self.heads(pooled.float())
        return logits
