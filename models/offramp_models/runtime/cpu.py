"""The encoder in int8 on ONNX Runtime, without torch."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
from safetensors.numpy import load_file

from offramp_models.bundle import EncoderPart
from offramp_models.scores import LOGITS, Floats
from offramp_models.text.tokens import Ids, batches_by_length

_BATCH_TOKENS = 512
"""Larger batches fall out of the processor's cache, and are slower."""


class CpuEngine:
    """Runs a batch on each thread.

    A batch has windows of one length, so nothing is padded, and a window's arithmetic is the same
    whatever is beside it.
    """

    def __init__(self, directory: Path, part: EncoderPart, threads: int | None):
        weights = load_file(directory / part.weights)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        # Without this, int8 products overflow on x86 processors that lack VNNI.
        options.add_session_config_entry("session.x64quantprecision", "1")
        values = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in weights.values()]
        options.add_external_initializers(list(weights), values)
        self._session = onnxruntime.InferenceSession(
            (directory / part.graph).read_bytes(), options, providers=["CPUExecutionProvider"]
        )
        self._threads = threads or _cores()

    def run(self, windows: Sequence[Ids]) -> Floats:
        logits = np.empty((len(windows), LOGITS))

        def run_batch(rows: list[int]) -> None:
            ids = np.array([windows[row] for row in rows], dtype=np.int64)
            logits[rows] = self._session.run(None, {"ids": ids})[0]

        # A pool for each call: one that was kept would have no threads after a fork.
        with ThreadPoolExecutor(self._threads) as pool:
            list(pool.map(run_batch, batches_by_length(windows, _BATCH_TOKENS, padded=False)))
        return logits


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
