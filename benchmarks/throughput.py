"""Posts per CPU-second: offramp from Kafka to Kafka, against Detoxify's model alone.

Run it with `make benchmark` on an idle machine. docs/speed.md gives the method and the figures.
"""

import os
import random
import time
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import psutil
import torch
import typer

from detoxify import BATCH, Detoxify
from offramp_models.data.reader import Columns, read_labels
from support.deployment import Deployment
from support.kafka import Kafka

STREAMS = {
    "English": ["olid.en", "offenseval2020_en.en"],
    "five languages": [
        "olid.en",
        *(f"offenseval2020_{lang}.{lang}" for lang in ("ar", "da", "el", "tr")),
    ],
}


@dataclass(frozen=True)
class Cost:
    """In CPU-seconds, but for `wall`."""

    start_up: float
    worker: float
    broker: float
    wall: float


def draw_posts(corpus: Path, sets: list[str], count: int) -> list[str]:
    rows = read_labels([corpus / f"{name}.jsonl.gz" for name in sets], Columns())
    return random.Random(0).sample(sorted({row.text for row in rows if row.split == "test"}), count)


def cpu_seconds(pid: int) -> float:
    process = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:2]) for each in [process, *process.children(recursive=True)])


def offramp_cost(kafka: Kafka, posts: list[str], scratch: Path) -> Cost:
    """A worker with default settings, from its first post to its last acknowledged verdict."""
    deployment = Deployment(kafka, scratch)
    worker = deployment.start("--device=cpu")
    try:
        worker.wait_ready()
        pids = worker.process.pid, kafka.process.pid
        before, began = [cpu_seconds(pid) for pid in pids], time.monotonic()
        deployment.send(({"id": n, "text": text}, {"key": str(n)}) for n, text in enumerate(posts))
        while worker.metric("offramp_verdicts_total") < len(posts):
            assert worker.process.poll() is None, worker.log.read_text()
            time.sleep(0.2)
        wall = time.monotonic() - began
        in_worker, in_broker = (
            cpu_seconds(pid) - start for pid, start in zip(pids, before, strict=True)
        )
    finally:
        worker.terminate()
    assert sorted(verdict["id"] for verdict in deployment.verdicts()) == list(range(len(posts)))
    return Cost(before[0], in_worker, in_broker, wall)


def detoxify_cost(posts: list[str]) -> float:
    """On one thread, so that none spins idle on its bill."""
    torch.set_num_threads(1)
    peer = Detoxify()
    peer.logits(posts[:BATCH])
    began = time.process_time()
    peer.logits(posts)
    return time.process_time() - began


def main(
    corpus: Annotated[Path, typer.Option(envvar="OFFRAMP_CORPUS", exists=True)], posts: int = 1000
) -> None:
    print(f"{posts:,} posts in each stream, {os.cpu_count()} cores; posts per CPU-second\n")
    print("| stream | offramp | Detoxify | ratio | with start-up and broker | posts a second |")
    print("|---|---|---|---|---|---|")
    with TemporaryDirectory() as scratch:
        kafka = Kafka(Path(scratch, "kafka")).start()
        try:
            for name, sets in STREAMS.items():
                texts = draw_posts(corpus, sets, posts)
                ours, peer = offramp_cost(kafka, texts, Path(scratch)), detoxify_cost(texts)
                everything = ours.start_up + ours.worker + ours.broker
                print(
                    f"| {name} | {posts / ours.worker:.0f} | {posts / peer:.1f} "
                    f"| {peer / ours.worker:.1f} × | {peer / everything:.1f} × "
                    f"| {posts / ours.wall:.0f} |",
                    flush=True,
                )
        finally:
            kafka.stop()


if __name__ == "__main__":
    typer.run(main)
