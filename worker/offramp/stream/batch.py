"""Messages that are scored, delivered and committed together."""

from collections import deque
from dataclasses import dataclass, field

from aiokafka import ConsumerRecord, TopicPartition
from msgspec import Struct

from offramp.messages import Post
from offramp.stream.codec import Reject

_BYTES_IN_A_TOKEN = 3.5
_BATCH_BYTES = 4_000_000


@dataclass
class Batch:
    posts: list[tuple[ConsumerRecord, Post]] = field(default_factory=list)
    rejects: list[tuple[ConsumerRecord, Reject]] = field(default_factory=list)
    tombstones: int = 0
    offsets: dict[TopicPartition, int] = field(default_factory=dict)
    """What to commit once all of it is delivered."""


class _Entry(Struct, frozen=True, gc=False):
    partition: TopicPartition
    next_offset: int
    cost: float = 0
    record: ConsumerRecord | None = None
    content: Post | Reject | None = None


class Backlog:
    """What has been read and is not yet in a batch, in each partition's order."""

    def __init__(self, budget: int):
        self._budget = budget
        self._entries: deque[_Entry] = deque()
        self._cost = 0.0

    def __bool__(self) -> bool:
        return bool(self._entries)

    @property
    def fills_a_batch(self) -> bool:
        return self._cost >= self._budget

    def add(
        self, partition: TopicPartition, record: ConsumerRecord, content: Post | Reject | None
    ) -> None:
        """`content` is None for a tombstone."""
        # Bytes of UTF-8 foretell tokens about equally well in every script.
        text = content.text.encode(errors="replace") if isinstance(content, Post) else b""
        size = record.serialized_key_size + record.serialized_value_size
        for _, value in record.headers:
            size += len(value or b"")
        # A short post in a large envelope uses up the budget by the memory that it holds.
        cost = max(2 + len(text) / _BYTES_IN_A_TOKEN, self._budget * size / _BATCH_BYTES)
        self._entries.append(_Entry(partition, record.offset + 1, cost, record, content))
        self._cost += cost

    def skip_to(self, partition: TopicPartition, offset: int) -> None:
        self._entries.append(_Entry(partition, offset))

    def cut(self) -> Batch:
        """The oldest entries, up to the one that spends the budget."""
        batch, spent = Batch(), 0.0
        while self._entries and spent < self._budget:
            entry = self._entries.popleft()
            spent += entry.cost
            batch.offsets[entry.partition] = entry.next_offset
            if isinstance(entry.content, Post):
                batch.posts.append((entry.record, entry.content))
            elif isinstance(entry.content, Reject):
                batch.rejects.append((entry.record, entry.content))
            elif entry.record:
                batch.tombstones += 1
        self._cost -= spent
        return batch
