"""A network's weights in int8, under torch's own names, with a scale for each row."""

import torch
from torch import Tensor, nn

SCALE = "_scale"


def quantise(weight: Tensor) -> tuple[Tensor, Tensor]:
    scale = weight.abs().amax(dim=1).clamp(min=1e-12) / 127
    return (weight / scale[:, None]).round().to(torch.int8), scale


@torch.no_grad()
def round_at_random(body: nn.Module) -> None:
    """Move each matrix to int8's steps, up or down so that on average it stays where it is.

    Weights that began as int8 have mostly moved by under half a step, and rounding to the nearest
    would put them back.
    """
    generator = torch.Generator().manual_seed(0)
    for weight in body.parameters():
        if weight.ndim == 2:
            step = quantise(weight)[1][:, None]
            chance = torch.rand(weight.shape, generator=generator)
            weight.copy_((weight / step + chance).floor().clamp(-127, 127) * step)


def dequantised(stored: dict[str, Tensor]) -> dict[str, Tensor]:
    """A state dict for the network that `stored` was made from."""
    return {
        name: weight * stored[name + SCALE][:, None] if weight.dtype == torch.int8 else weight
        for name, weight in stored.items()
        if not name.endswith(SCALE)
    }


class Int8Weight(nn.Module):
    weight: Tensor
    weight_scale: Tensor

    def __init__(self, weight: Tensor):
        super().__init__()
        rows, scale = quantise(weight.detach())
        self.register_buffer("weight", rows)
        self.register_buffer("weight" + SCALE, scale)
