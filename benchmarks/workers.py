"""Measures of a real worker on a real broker. Each starts its own, which has seen no post."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from confluent_kafka import Consumer, Producer, TopicPartition

from support.deployment import Deployment, Worker
from support.kafka import Kafka
from support.processes import OFFRAMP, wait_until

HOLLOW = [sys.executable, str(Path(__file__).with_name("hollow_worker.py"))]
_PARTITIONS = 4


@dataclass(frozen=True)
class Pace:
    per_cpu_second: float
    per_second: float


@dataclass(frozen=True)
class Bench:
    kafka: Kafka
    scratch: Path

    def pace(self, posts: Sequence[str], *flags: str, program: list[str] = OFFRAMP) -> Pace:
        """From the first post to the last acknowledged verdict, with all the worker's CPU time."""
        deployment = Deployment(self.kafka, self.scratch, _PARTITIONS)
        watcher = Consumer({**self.kafka.config, "group.id": "bench"})
        outputs = [TopicPartition(deployment.output, n) for n in range(_PARTITIONS)]

        def produced() -> int:
            return sum(watcher.get_watermark_offsets(partition)[1] for partition in outputs)

        with closing(watcher), _running(deployment, *flags, program=program) as worker:
            worker.wait_ready()
            assert produced() == 0
            processes = _family(worker)
            # Held while the posts are sent, so that the sender's work is not in its way.
            for process in processes:
                process.suspend()
            deployment.send(_messages(posts))
            spent, began = _cpu_seconds(processes), time.monotonic()
            for process in processes:
                process.resume()
            wait_until(lambda: produced() >= len(posts), 600)
            seconds, spent = time.monotonic() - began, _cpu_seconds(processes) - spent
        assert deployment.produced() == len(posts)
        return Pace(len(posts) / spent, len(posts) / seconds)

    def delays(self, posts: Sequence[str], per_second: float) -> np.ndarray:
        """Seconds from sending each post to reading its verdict, with posts at random times."""
        deployment = Deployment(self.kafka, self.scratch, _PARTITIONS)
        producer, delays = Producer({**self.kafka.config, "linger.ms": 0}), []
        with _running(deployment) as worker, self._reader(deployment) as reader:
            worker.wait_ready()
            producer.list_topics(deployment.input)
            gaps = np.random.default_rng(0).exponential(1 / per_second, len(posts))
            due, sent = time.monotonic() + gaps.cumsum(), 0
            while len(delays) < len(posts):
                while sent < len(posts) and due[sent] <= time.monotonic():
                    producer.produce(
                        deployment.input, json.dumps({"id": sent, "text": posts[sent]}), str(sent)
                    )
                    sent += 1
                for verdict in reader.consume(1000, 0.002):
                    delays.append(time.monotonic() - due[json.loads(verdict.value())["id"]])
        return np.array(delays)

    def seconds_to_first_verdict(self, post: str) -> float:
        deployment = Deployment(self.kafka, self.scratch, _PARTITIONS)
        deployment.send(_messages([post]))
        with self._reader(deployment) as reader:
            began = time.monotonic()
            with _running(deployment):
                assert reader.poll(60)
                return time.monotonic() - began

    def peak_megabytes(self, posts: Sequence[str], judged: int) -> float:
        """Of a worker that starts behind all of `posts`, by the time that it has judged some."""
        deployment = Deployment(self.kafka, self.scratch, _PARTITIONS)
        deployment.send(_messages(posts))
        with _running(deployment) as worker:
            while worker.metric("offramp_verdicts_total") < judged:
                assert worker.process.poll() is None
                time.sleep(1)
            status = Path(f"/proc/{worker.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    @contextmanager
    def _reader(self, deployment: Deployment) -> Iterator[Consumer]:
        config = {"group.id": "bench", "enable.auto.commit": False, "fetch.wait.max.ms": 100}
        with closing(Consumer({**self.kafka.config, **config})) as reader:
            reader.assign([TopicPartition(deployment.output, n, 0) for n in range(_PARTITIONS)])
            yield reader


@contextmanager
def _running(deployment: Deployment, *flags: str, program: list[str] = OFFRAMP) -> Iterator[Worker]:
    worker = deployment.start("--device=cpu", *flags, program=program)
    try:
        yield worker
    finally:
        assert worker.terminate() == 0, worker.log.read_text()


def _messages(posts: Sequence[str]) -> Iterator[tuple[dict, dict]]:
    for n, text in enumerate(posts):
        yield {"id": n, "text": text}, {"key": f"user-{n}", "partition": n % _PARTITIONS}


def _family(worker: Worker) -> list[psutil.Process]:
    process = psutil.Process(worker.process.pid)
    return [process, *process.children(recursive=True)]


def _cpu_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)
