"""The consumer: hands out batches, commits them, and gives up partitions only when it may."""

import asyncio
import time
from collections import deque
from contextlib import suppress

import structlog
from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener, TopicPartition
from aiokafka.errors import CommitFailedError, IllegalStateError

from offramp.stream import codec
from offramp.stream.batch import Backlog, Batch
from offramp.stream.settings import Settings
from offramp_models.errors import OfframpError

log = structlog.get_logger()

_RECORDS_A_TURN = 32
_IDLE_SECONDS = 0.2


class Intake(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, settings: Settings, ends: dict[TopicPartition, int], batch_tokens: int):
        """`ends` are the offsets at which `settings.until_end` stops."""
        self._settings, self._ends, self._batch_tokens = settings, ends, batch_tokens
        self._consumer = AIOKafkaConsumer(
            bootstrap_servers=settings.brokers,
            client_id="offramp",
            group_id=settings.group,
            enable_auto_commit=False,
            # Also for `--start latest`: a new partition or an expired offset must skip nothing.
            auto_offset_reset="earliest",
            isolation_level="read_committed",
            # The client buffers one fetch for each partition, which bounds memory under a backlog.
            max_partition_fetch_bytes=256 * 1024,
            fetch_max_wait_ms=100,
            heartbeat_interval_ms=1000,
            # The group waits this long for a drain, and a join must outlast that wait.
            rebalance_timeout_ms=90_000,
            request_timeout_ms=95_000,
        )
        self._backlog = Backlog(batch_tokens)
        self._turns: deque[TopicPartition] = deque()
        self._read: dict[TopicPartition, int] = {}
        self._in_flight = 0
        self._settled = asyncio.Event()
        self._settled.set()
        self._assigned = False
        self._closed = False

    async def start(self) -> None:
        await self._consumer.start()
        self._consumer.subscribe([self._settings.topics.input], listener=self)

    async def stop(self) -> None:
        await self._consumer.stop()

    async def next_batch(self) -> Batch | None:
        """A full batch, or what has come within the wait. None when there will be no more."""
        deadline = None
        while not self._closed:
            more = await self._sweep()
            if not self._backlog:
                if self._at_end():
                    break
                deadline = None
                await self._wait(_IDLE_SECONDS)
                continue
            deadline = deadline or time.monotonic() + self._settings.batch_wait_ms / 1000
            left = deadline - time.monotonic()
            if self._backlog.fills_a_batch or (left <= 0 and not more):
                return self._hand_out()
            if not more:
                await self._wait(left)
        return None

    async def commit(self, batch: Batch) -> None:
        """Call once for each batch, in order, when the broker has acknowledged its output."""
        try:
            await self._consumer.commit(batch.offsets)
        except CommitFailedError:
            log.warning("the group moved on without this worker; a batch will be judged again")
        self._in_flight -= 1
        if not self._in_flight:
            self._settled.set()

    async def drain(self) -> None:
        """Hand out nothing more, and wait until what is out has been committed."""
        self._closed = True
        await self._settled.wait()

    async def lag(self) -> int:
        """Offsets beyond the group's commits, in this worker's partitions."""
        ends = await self._consumer.end_offsets(list(self._turns))
        starts = await self._consumer.beginning_offsets(list(ends))
        lag = 0
        for partition, end in ends.items():
            done = max(starts[partition], await self._consumer.committed(partition) or 0)
            lag += max(0, end - done)
        return lag

    async def on_partitions_revoked(self, revoked: set[TopicPartition]) -> None:
        # What was only read is uncommitted, so its next owner reads it again.
        self._backlog = Backlog(self._batch_tokens)
        self._turns, self._read, self._assigned = deque(), {}, False
        await self._settled.wait()

    async def on_partitions_assigned(self, assigned: set[TopicPartition]) -> None:
        self._turns, self._assigned = deque(sorted(assigned)), True
        log.info("assigned", partitions=[partition.partition for partition in self._turns])

    def _hand_out(self) -> Batch | None:
        if self._closed:
            return None
        self._in_flight += 1
        self._settled.clear()
        return self._backlog.cut()

    def _at_end(self) -> bool:
        done = (self._read.get(turn, -1) >= self._ends.get(turn, 0) for turn in self._turns)
        return self._settings.until_end and self._assigned and all(done)

    async def _sweep(self) -> bool:
        """Take what is buffered, a little from each partition in turn. True if there was any.

        One `getmany` for all would empty a partition's buffer before it looked at the next.
        """
        turns, found = self._turns, False
        for _ in range(len(turns)):
            if self._backlog.fills_a_batch or turns is not self._turns:
                break
            turns.rotate(-1)
            partition = turns[-1]
            if await self._take(partition, max_records=_RECORDS_A_TURN):
                found = True
            elif turns is self._turns:
                await self._skip_markers(partition)
        return found

    async def _wait(self, seconds: float) -> None:
        await self._take(max_records=1, timeout_ms=seconds * 1000)

    async def _take(self, *partitions: TopicPartition, **limits: float) -> bool:
        try:
            fetched = await self._consumer.getmany(*partitions, **limits)
        except UnicodeDecodeError:
            places = (
                f"{p.partition}@{self._read.get(p, 'start')}" for p in partitions or self._turns
            )
            raise OfframpError(
                f'a message in topic "{self._settings.topics.input}" has a header name that is '
                f"not UTF-8, at or just after partition@offset {' or '.join(places)}. "
                "Move the group's offset past its record batch"
            ) from None
        fields = self._settings.fields
        for partition, records in fetched.items():
            for record in records:
                content = None if record.value is None else codec.decode(record, fields)
                self._backlog.add(partition, record, content)
            self._read[partition] = records[-1].offset + 1
        return bool(fetched)

    async def _skip_markers(self, partition: TopicPartition) -> None:
        """Transaction markers take offsets and yield no record; uncommitted, they look like lag."""
        if self._consumer.highwater(partition) is None:
            return
        backlog = self._backlog
        with suppress(IllegalStateError):
            position = await self._consumer.position(partition)
            # A rebalance meanwhile has dropped posts that lie before this position.
            if backlog is self._backlog and position != self._read.get(partition):
                backlog.skip_to(partition, position)
                self._read[partition] = position

    @property
    def joined(self) -> bool:
        return self._assigned and not self._closed
