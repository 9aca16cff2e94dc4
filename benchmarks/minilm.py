"""The fastest peer: a 12-layer multilingual MiniLM, as a platform team would serve it."""

import logging
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import onnxruntime
import platformdirs
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

from offramp_models.text.tokens import pad

NAME = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"

Batch = dict[str, torch.Tensor]


def batches(posts: Sequence[str], size: int) -> list[Batch]:
    """Sorted by length, padded, and cut at 512 tokens."""
    tokenizer = _tokenizer()
    ids = sorted(tokenizer(list(posts), truncation=True, max_length=512)["input_ids"], key=len)
    made = []
    for first in range(0, len(ids), size):
        padded, mask = pad(ids[first : first + size])
        made.append(
            {"input_ids": torch.from_numpy(padded), "attention_mask": torch.from_numpy(mask).long()}
        )
    return made


def on_torch(device: str) -> Callable[[list[Batch]], None]:
    model = _model().to(device, torch.bfloat16)

    @torch.inference_mode()
    def run(work: list[Batch]) -> None:
        sent = ({name: each.to(device) for name, each in batch.items()} for batch in work)
        torch.cat([model(**batch).logits for batch in sent]).cpu()

    return run


def on_onnx_runtime() -> Callable[[list[Batch]], None]:
    """Fused by ONNX Runtime's optimiser, in dynamic int8, on one thread."""
    file = platformdirs.user_cache_path("offramp", ensure_exists=True) / "minilm-int8.onnx"
    if not file.exists():
        _export(file)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])

    def run(work: list[Batch]) -> None:
        for batch in work:
            session.run(None, {name: each.numpy() for name, each in batch.items()})

    return run


@cache
def _tokenizer() -> transformers.PreTrainedTokenizerBase:
    return transformers.AutoTokenizer.from_pretrained(NAME)


def _model(attention: str = "sdpa") -> transformers.PreTrainedModel:
    """Its head is untrained, which costs the same."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    return transformers.AutoModelForSequenceClassification.from_pretrained(
        NAME, attn_implementation=attention
    ).eval()


def _export(file: Path) -> None:
    logging.disable(logging.WARNING)
    (example,) = batches(["one post", "and a longer one", "a third"], 3)
    axes = {name: {0: "batch", 1: "length"} for name in example}
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        plain, fused = f"{scratch}/plain.onnx", f"{scratch}/fused.onnx"
        torch.onnx.export(
            _model("eager"),
            (),
            plain,
            kwargs=example,
            input_names=list(example),
            dynamic_axes=axes,
            opset_version=17,
            dynamo=False,  # The optimiser finds no attention to fuse in the newer exporter's graph.
        )
        optimised = optimize_model(plain, "bert", num_heads=12, hidden_size=384)
        assert optimised.get_fused_operator_statistics()["Attention"] == 12
        optimised.save_model_to_file(fused)
        quantize_dynamic(fused, file, extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT})
