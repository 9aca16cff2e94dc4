"""Traces an encoder's own forward pass into an ONNX graph that holds no weights.

Its linear layers, embeddings and attention are first swapped for ONNX Runtime's operators.
"""

import copy
import logging
import warnings
from typing import Any

import onnx
import torch
from torch import Tensor, nn
from transformers import AttentionInterface

from offramp_models.networks.encoder import Encoder
from offramp_models.networks.int8 import Int8Weight

_ATTENTION = "onnxruntime"
_OPSET = 20


def _operator(
    name: str, inputs: list[Tensor], like: Tensor, width: int, **attributes: Any
) -> Tensor:
    return torch.onnx.ops.symbolic(
        f"com.microsoft::{name}",
        inputs,
        attributes,
        dtype=torch.float32,
        shape=(*like.shape[:-1], width),
        version=1,
    )


class _Linear(Int8Weight):
    """Scales each token by its own peak, so that no post moves another's score."""

    def __init__(self, linear: nn.Linear):
        super().__init__(linear.weight)
        self.bias = linear.bias

    def forward(self, states: Tensor) -> Tensor:
        peak = states.abs().amax(dim=-1, keepdim=True).clamp(min=1e-12)
        step, zero = torch.tensor(1 / 127), torch.tensor(128, dtype=torch.uint8)
        rounded = torch.onnx.ops.symbolic(
            "QuantizeLinear", [states / peak, step, zero], dtype=torch.uint8, shape=states.shape
        )
        inputs = [rounded, self.weight.T, step, self.weight_scale, zero]
        product = _operator("MatMulIntegerToFloat", inputs, states, len(self.weight)) * peak
        return product if self.bias is None else product + self.bias


class _Embedding(Int8Weight):
    def forward(self, ids: Tensor) -> Tensor:
        rows = nn.functional.embedding(ids, self.weight)
        return rows.float() * nn.functional.embedding(ids, self.weight_scale[:, None])


def _attention(
    _module: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_: Any, **options: Any
) -> tuple[Tensor, None]:
    """Takes no mask: the CPU runtime never pads."""
    heads, size = query.shape[1], query.shape[3]
    flat = [tensor.transpose(1, 2).flatten(2) for tensor in (query, key, value)]
    scale = options.get("scaling") or size**-0.5
    mixed = _operator(
        "MultiHeadAttention", flat, flat[0], heads * size, num_heads=heads, scale=scale
    )
    return mixed.unflatten(2, (heads, size)), None


def export(trained: Encoder, window: int) -> tuple[onnx.ModelProto, dict[str, Tensor]]:
    """The graph, and the weights that it expects by name."""
    network = copy.deepcopy(trained).eval()
    AttentionInterface.register(_ATTENTION, _attention)
    network.body.set_attn_implementation(_ATTENTION)
    for name, module in list(network.body.named_modules()):
        if type(module) is nn.Linear:
            network.body.set_submodule(name, _Linear(module))
        elif type(module) is nn.Embedding:
            network.body.set_submodule(name, _Embedding(module.weight))
    weights = {name: tensor.contiguous() for name, tensor in network.state_dict().items()}
    model = _trace(network, window)
    for initializer in model.graph.initializer:
        if initializer.name in weights:
            initializer.ClearField("raw_data")
            initializer.data_location = onnx.TensorProto.EXTERNAL
            initializer.external_data.add(key="location", value=initializer.name)
    # The exporter records stack traces, with this computer's paths.
    for holder in (
        model.graph,
        *model.graph.node,
        *model.graph.value_info,
        *model.graph.initializer,
    ):
        holder.ClearField("metadata_props")
    return model, weights


def _trace(network: Encoder, window: int) -> onnx.ModelProto:
    shape = {0: torch.export.Dim("batch"), 1: torch.export.Dim("length", max=window)}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        # Unoptimised: folding constants here would copy weights into the graph under new names.
        program = torch.onnx.export(
            network,
            (torch.full((3, 7), 5),),
            input_names=["ids"],
            output_names=["logits"],
            dynamic_shapes=[shape],
            opset_version=_OPSET,
            optimize=False,
            verbose=False,
        )
    assert program is not None
    return program.model_proto
