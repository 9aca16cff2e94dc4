"""offramp from Kafka to Kafka on a CPU, against peers that run their model alone.

Run it with `make benchmark` on an idle machine. docs/speed.md gives the method and the figures.
"""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Annotated

import numpy as np
import torch
import typer

import minilm
from chart import draw
from detoxify import BATCH, Detoxify
from offramp_models.runtime.devices import cores
from streams import streams
from support.kafka import Kafka
from tables import Rows, print_table
from workers import HOLLOW, Bench

_BATCH_SIZES = 1, 2, 4, 8, 16, 32
_POSTS_TO_TUNE_ON = 400
_DETOXIFY_POSTS = 2 * BATCH
"""In each repeat, and other ones each time: all of a stream would take it a quarter of an hour."""


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def race(bench: Bench, posts_in: dict[str, list[str]], repeats: int) -> dict[str, dict[str, float]]:
    """Posts per CPU-second, by stream and runner. The runners take turns in each repeat."""
    torch.set_num_threads(1)  # So that no thread spins idle on a peer's bill.
    detoxify, peer = Detoxify(), minilm.on_onnx_runtime()
    detoxify.logits(["warm up"])
    sample = posts_in["dense"][:_POSTS_TO_TUNE_ON]
    peer(minilm.batches(sample[:50], 8))
    size = min(_BATCH_SIZES, key=lambda n: cpu_seconds(partial(peer, minilm.batches(sample, n))))
    print(f"MiniLM's best batch size is {size}\n")

    def turn(posts: list[str], repeat: int) -> dict[str, float]:
        few = posts[repeat * _DETOXIFY_POSTS :][:_DETOXIFY_POSTS]
        return {
            "offramp": bench.pace(posts).per_cpu_second,
            "offramp --no-cascade": bench.pace(posts, "--no-cascade").per_cpu_second,
            "MiniLM, int8": len(posts) / cpu_seconds(partial(peer, minilm.batches(posts, size))),
            "Detoxify": len(few) / cpu_seconds(partial(detoxify.logits, few)),
        }

    medians = {}
    for stream, posts in posts_in.items():
        turns = [turn(posts, repeat) for repeat in range(repeats)]
        medians[stream] = {runner: median(each[runner] for each in turns) for runner in turns[0]}
    return medians


def against_peers(rates: dict[str, dict[str, float]]) -> Rows:
    yield "posts per CPU-second", *(f"{stream} | offramp's lead" for stream in rates)
    for runner in rates["dense"]:
        cells = (f"{of[runner]:.1f} | {of['offramp'] / of[runner]:.2f} ×" for of in rates.values())
        yield runner, *cells


def in_service(bench: Bench, posts: list[str], repeats: int) -> Rows:
    def typical(measure: Callable[[], float]) -> float:
        return median(measure() for _ in range(repeats))

    def numbered(count: int) -> list[str]:
        return [f"{posts[n % len(posts)]} {n}" for n in range(count)]

    yield "measure", "figure"
    full = typical(lambda: bench.pace(posts).per_second)
    yield "full load, default settings", f"{full:.0f} posts a second"
    one, two = (
        typical(lambda n=n: bench.pace(posts, f"--processes={n}", "--threads=1").per_second)
        for n in (1, 2)
    )
    yield "two processes against one", f"{two / one:.2f} × ({two:.0f} and {one:.0f} posts a second)"
    delays = [np.percentile(bench.delays(posts, full / 2), [50, 99]) for _ in range(repeats)]
    usual, slow = 1000 * np.median(delays, axis=0)
    yield "post to verdict, at half of full load", f"median {usual:.0f} ms, p99 {slow:.0f} ms"
    start = typical(lambda: bench.seconds_to_first_verdict(posts[0]))
    yield "start to first verdict", f"{start:.1f} s"
    hollow = typical(lambda: bench.pace(numbered(200_000), program=HOLLOW).per_cpu_second)
    yield "with the scoring taken out", f"{hollow:,.0f} messages per CPU-second"
    # The short lines go first, and soon fill the memory of repeated posts.
    backlog = [f"line {n}" for n in range(100_000)] + numbered(900_000)
    peak = bench.peak_megabytes(backlog, judged=110_000)
    yield "peak memory, behind a million posts", f"{peak:.0f} MB"


def main(
    corpus: Annotated[Path, typer.Option(envvar="OFFRAMP_CORPUS", exists=True)],
    posts: int = 2000,
    repeats: int = 3,
    chart: Annotated[Path | None, typer.Option(help="An SVG file to draw.")] = None,
) -> None:
    posts_in = streams(corpus, posts)
    print(f"{posts:,} posts in each stream, {cores()} cores, medians of {repeats}")
    with TemporaryDirectory() as scratch:
        kafka = Kafka(Path(scratch, "kafka")).start()
        try:
            bench = Bench(kafka, Path(scratch))
            rates = race(bench, posts_in, repeats)
            print_table(against_peers(rates))
            if chart:
                draw(rates["5% OFF"], chart)
            print_table(in_service(bench, posts_in["5% OFF"], repeats))
        finally:
            kafka.stop()


if __name__ == "__main__":
    typer.run(main)
