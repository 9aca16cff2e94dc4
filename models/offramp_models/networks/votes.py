"""From each token's logits to a window's."""

import torch
from torch import Tensor

_SHARPNESS = 3.0
_LOG_OF_USUAL_LENGTH = 3.5


def pooled(votes: Tensor, mask: Tensor | None) -> Tensor:
    """OFF is in the first column. Its odds add up, so harmless words dilute an insult little."""
    off, sides = _SHARPNESS * votes[..., :1], votes[..., 1:]
    if mask is None:
        mean = sides.mean(dim=1)
    else:
        real = mask.unsqueeze(-1)
        off = off.masked_fill(~real, -torch.inf)
        mean = (sides * real).sum(dim=1) / real.sum(dim=1)
    return torch.cat([off.logsumexp(dim=1) - _LOG_OF_USUAL_LENGTH, mean], dim=1)
