"""A worker's Prometheus metrics. No label's value comes straight from a message."""

import time
from collections import Counter as Tally
from collections.abc import Sequence
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector

from offramp.messages import Verdict
from offramp.moderator import Moderator
from offramp.stream.batch import Batch
from offramp.stream.codec import Reason, Reject
from offramp_models.text.language import UNDETERMINED

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.lag = Gauge(
            "offramp_consumer_lag",
            "Uncommitted offsets in this worker's partitions",
            registry=registry,
        )
        self.stages = Histogram(
            "offramp_stage_seconds",
            "A batch's time in a stage",
            ["stage"],
            buckets=_SECONDS,
            registry=registry,
        )
        self._verdicts = Counter(
            "offramp_verdicts", "Verdicts delivered", ["lang", "label"], registry=registry
        )
        self._dead_letters = Counter(
            "offramp_dead_letters", "Dead letters delivered", ["reason"], registry=registry
        )
        self._skipped = Counter(
            "offramp_skipped", "Messages that are not posts", ["reason"], registry=registry
        ).labels("tombstone")
        self._scores = Histogram(
            "offramp_score",
            "Probability of OFF",
            buckets=[n / 10 for n in range(1, 11)],
            registry=registry,
        )
        self._batch_size = Histogram(
            "offramp_batch_size",
            "Posts in a batch",
            buckets=[2**n for n in range(13)],
            registry=registry,
        )
        self._delay = Histogram(
            "offramp_verdict_delay_seconds",
            "From a post's timestamp to its verdict",
            buckets=_SECONDS,
            registry=registry,
        )
        self._info = Info("offramp", "What this worker judges with", registry=registry)
        self._langs = {UNDETERMINED}
        for reason in get_args(Reason):
            self._dead_letters.labels(reason)

    def describe(self, moderator: Moderator) -> None:
        model = moderator.model
        self._info.info({"model": model.id, "policy": moderator.policy.id, "device": model.device})
        self._langs |= model.curves.languages.keys()

    def count(self, batch: Batch, verdicts: Sequence[Verdict], rejects: Sequence[Reject]) -> None:
        self._skipped.inc(batch.tombstones)
        for reject in rejects:
            self._dead_letters.labels(reject.reason).inc()
        for (lang, label), count in Tally((v.lang, v.label) for v in verdicts).items():
            self._verdicts.labels(lang if lang in self._langs else "other", label).inc(count)
        for verdict in verdicts:
            self._scores.observe(verdict.score)
        if batch.posts:
            self._batch_size.observe(len(batch.posts))
        now = time.time()
        for record, _ in batch.posts:
            if record.timestamp > 0:
                self._delay.observe(max(0, now - record.timestamp / 1000))
