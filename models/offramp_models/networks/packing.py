"""Windows laid end to end, so that an encoder on a GPU computes nothing for padding."""

import itertools
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.varlen import varlen_attn
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from offramp_models.networks.encoder import Encoder
from offramp_models.networks.votes import pooled
from offramp_models.text.tokens import Ids

_ATTENTION = "packed"
_AMPERE = (8, 0)


class Packed(NamedTuple):
    ids: Tensor
    positions: Tensor
    offsets: Tensor
    """Where each window starts, and where the last one ends."""

    @classmethod
    def of(cls, windows: list[Ids], tokens: int = 0, slots: int = 0) -> Self:
        """With spare tokens and empty windows at the end, up to `tokens` and `slots`."""
        lengths = np.array([len(window) for window in windows])
        offsets = np.concatenate([[0], lengths.cumsum()]).astype(np.int32)
        ids = np.fromiter(itertools.chain.from_iterable(windows), np.int64, offsets[-1])
        positions = np.arange(len(ids)) - np.repeat(offsets[:-1], lengths)
        spare = 0, max(tokens - len(ids), 0)
        offsets = np.pad(offsets, (0, max(slots - len(windows), 0)), mode="edge")
        return cls(*map(torch.from_numpy, (np.pad(ids, spare), np.pad(positions, spare), offsets)))


class PackedEncoder:
    def __init__(self, network: Encoder, window: int):
        AttentionInterface.register(_ATTENTION, _attention)
        network.body.set_attn_implementation(_ATTENTION)
        self._network, self._window = network, window
        # RoBERTa and its kin count positions from just past their padding token.
        self._first_position = getattr(network.body.embeddings, "padding_idx", -1) + 1

    def __call__(self, packed: Packed) -> Tensor:
        """A row of logits for each window. Those of empty windows mean nothing."""
        (votes,) = self._network.votes(
            packed.ids[None],
            position_ids=packed.positions[None] + self._first_position,
            cu_seq_lens_q=packed.offsets,
            max_length_q=self._window,
        )
        places, mask = _spread(packed.offsets, self._window)
        return pooled(votes[places], mask)


def has_flash_attention(device: torch.device, head_size: int) -> bool:
    recent = device.type == "cuda" and torch.cuda.get_device_capability(device) >= _AMPERE
    return recent and head_size % 8 == 0


def _spread(offsets: Tensor, longest: int) -> tuple[Tensor, Tensor]:
    """For a padded batch of the same windows, each token's place, and the mask of real ones."""
    steps = torch.arange(longest, device=offsets.device)
    mask = steps < offsets.diff()[:, None]
    return (offsets[:-1, None] + steps) * mask, mask


def _attention(
    _module: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_: Any, **options: Any
) -> tuple[Tensor, None]:
    offsets, longest = options["cu_seq_lens_q"], options["max_length_q"]
    scale = options.get("scaling")
    query, key, value = (tensor[0].transpose(0, 1) for tensor in (query, key, value))
    if has_flash_attention(query.device, query.shape[-1]):
        with sdpa_kernel(SDPBackend.FLASH_ATTENTION):
            mixed = varlen_attn(query, key, value, offsets, offsets, longest, longest, scale=scale)
        assert isinstance(mixed, Tensor)
        return mixed[None], None
    places, mask = _spread(offsets, int(offsets.diff().max()))
    queries, keys, values = (tensor[places].transpose(1, 2) for tensor in (query, key, value))
    mixed = scaled_dot_product_attention(queries, keys, values, mask[:, None, None], scale=scale)
    return torch.zeros_like(query).index_put((places[mask],), mixed.transpose(1, 2)[mask])[
        None
    ], None
