"""The training loop for torch networks, which resumes where it was killed."""

import hashlib
import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import torch
from torch import Tensor, nn
from torch.nn import functional

from offramp_models.families.settings import Schedule
from offramp_models.text.tokens import Ids, pad

Report = Callable[[str, int, int], None]
"""Receives a stage's name, the steps done and the steps in all."""

UNKNOWN = -1
_BATCHES_SORTED_TOGETHER = 50
_WARM_UP = 0.06
_SIDE_HEAD_WEIGHT = 0.3


class Lesson(msgspec.Struct, frozen=True, array_like=True):
    """A window, and each head's answer as an index, or UNKNOWN."""

    ids: Ids
    label: int
    type: int
    target: int
    prior: float
    """Added to the OFF logit in training only, to take up how offensive the row's source is."""


@dataclass(frozen=True)
class Run:
    device: str
    checkpoint: Path
    report: Report


def fit(network: nn.Module, lessons: Sequence[Lesson], schedule: Schedule, run: Run) -> None:
    batches = _batches(lessons, schedule)
    network.to(run.device).train()
    optimiser = torch.optim.AdamW(
        [
            {"params": [p for p in network.parameters() if p.ndim > 1], "weight_decay": 0.01},
            {"params": [p for p in network.parameters() if p.ndim == 1], "weight_decay": 0.0},
        ],
        fused=True,
    )
    checkpoint = _Checkpoint(run.checkpoint, network, optimiser, (batches, schedule.learning_rate))
    weights = _class_weights(lessons, run.device)
    first = checkpoint.restore()
    run.report("training", first, len(batches))
    saved = time.monotonic()
    for step in range(first, len(batches)):
        torch.manual_seed(schedule.seed + step)
        for group in optimiser.param_groups:
            group["lr"] = schedule.learning_rate * _ramp(step, len(batches))
        _loss(network, batches[step], weights, run.device).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        if step + 1 == len(batches) or time.monotonic() - saved >= schedule.checkpoint_seconds:
            checkpoint.save(step + 1)
            saved = time.monotonic()
        run.report("training", step + 1, len(batches))
    network.cpu().eval()


def _batches(lessons: Sequence[Lesson], schedule: Schedule) -> list[list[Lesson]]:
    """In random order, each of rows of like length, so that little of it is padding."""
    rng, size = random.Random(schedule.seed), schedule.batch_size
    shuffled = rng.sample(lessons, len(lessons))
    batches = []
    for start in range(0, len(shuffled), size * _BATCHES_SORTED_TOGETHER):
        group = shuffled[start : start + size * _BATCHES_SORTED_TOGETHER]
        group.sort(key=lambda lesson: len(lesson.ids))
        batches += [group[row : row + size] for row in range(0, len(group), size)]
    rng.shuffle(batches)
    return batches


def _ramp(step: int, steps: int) -> float:
    return min((step + 1) / max(1, _WARM_UP * steps), (steps - step) / ((1 - _WARM_UP) * steps), 1)


def _class_weights(lessons: Sequence[Lesson], device: str) -> tuple[Tensor, Tensor]:
    """UNT and OTH are rare; weights by the inverse root of frequency keep them in play."""

    def weights(answers: list[int], classes: int) -> Tensor:
        counts = torch.tensor([answers.count(answer) + 1.0 for answer in range(classes)])
        return (counts.sum() / (counts.sqrt() * counts.sqrt().sum())).to(device)

    types, targets = [lesson.type for lesson in lessons], [lesson.target for lesson in lessons]
    return weights(types, 2), weights(targets, 3)


def _loss(
    network: nn.Module, batch: list[Lesson], weights: tuple[Tensor, Tensor], device: str
) -> Tensor:
    ids, mask = (torch.from_numpy(array).to(device) for array in pad([row.ids for row in batch]))
    answers = torch.tensor([(row.label, row.type, row.target) for row in batch], device=device)
    priors = torch.tensor([row.prior for row in batch], device=device)
    with torch.autocast(device, torch.bfloat16, enabled=_has_bfloat16(device)):
        logits = network(ids, mask)

    def head(scores: Tensor, column: int, weight: Tensor | None) -> Tensor:
        two_or_more = (
            scores if scores.ndim == 2 else torch.stack([torch.zeros_like(scores), scores], dim=1)
        )
        return functional.cross_entropy(
            two_or_more, answers[:, column], weight, ignore_index=UNKNOWN, reduction="sum"
        )

    sides = head(logits[:, 1], 1, weights[0]) + head(logits[:, 2:], 2, weights[1])
    return (head(logits[:, 0] + priors, 0, None) + _SIDE_HEAD_WEIGHT * sides) / len(batch)


def _has_bfloat16(device: str) -> bool:
    """In hardware: emulated, it is several times slower than single precision."""
    if device == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


class _Checkpoint:
    def __init__(
        self, path: Path, network: nn.Module, optimiser: torch.optim.Optimizer, plan: object
    ):
        self._path, self._network, self._optimiser = path, network, optimiser
        digest = hashlib.sha256(msgspec.msgpack.encode((plan, repr(network))))
        for weights in network.state_dict().values():
            digest.update(weights.flatten()[:64].cpu().numpy().tobytes())
        self._run = digest.hexdigest()

    def restore(self) -> int:
        """The steps already done. A checkpoint of other data, settings or base is not used."""
        if not self._path.exists():
            return 0
        state = torch.load(self._path, map_location="cpu", weights_only=True)
        if state["run"] != self._run:
            return 0
        self._network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        return int(state["steps"])

    def save(self, steps: int) -> None:
        state = {"network": self._network.state_dict(), "optimiser": self._optimiser.state_dict()}
        unfinished = self._path.with_suffix(".new")
        torch.save({"run": self._run, "steps": steps, **state}, unfinished)
        unfinished.replace(self._path)
