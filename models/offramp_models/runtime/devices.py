"""Where a model runs."""

import ctypes
import importlib.util
from typing import Literal, get_args

import loky

from offramp_models.errors import OfframpError, needs_extra

Device = Literal["auto", "cpu", "cuda"]


def choose_device(wanted: Device) -> Literal["cpu", "cuda"]:
    if wanted not in get_args(Device):
        raise OfframpError(f'no device "{wanted}". Use one of {", ".join(get_args(Device))}')
    if wanted == "cpu":
        return "cpu"
    if wanted == "auto":
        return (
            "cuda" if _has_driver() and importlib.util.find_spec("torch") and _has_gpu() else "cpu"
        )
    if not _has_gpu():
        raise OfframpError(
            "--device cuda, but torch finds no GPU. Check the driver, or use --device cpu"
        )
    return "cuda"


def cores() -> int:
    """Those that this process may use: no more than its affinity or its container's CPU limit."""
    count: int = loky.cpu_count()
    return count


def _has_driver() -> bool:
    """Asked first, since importing torch to ask takes seconds."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def _has_gpu() -> bool:
    with needs_extra("gpu", "--device cuda"):
        import torch
    return torch.cuda.is_available()
