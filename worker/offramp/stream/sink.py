"""The producer: verdicts, flagged verdicts and dead letters."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from aiokafka import AIOKafkaProducer, ConsumerRecord
from aiokafka.errors import KafkaError, KafkaTimeoutError
from aiokafka.partitioner import murmur2
from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.record.default_records import DefaultRecordBatchBuilder

from offramp.messages import Verdict
from offramp.stream import codec
from offramp.stream.batch import Batch
from offramp.stream.codec import Outgoing, Reject
from offramp.stream.settings import Settings
from offramp_models.errors import OfframpError

_BATCH_BYTES = 128 * 1024
_VERDICT_TOO_LARGE = Reject("verdict_too_large", "its key, id and trace headers leave no room")


class Sink:
    def __init__(self, settings: Settings, limits: Mapping[str, int]):
        """`limits` has the size of the largest message that each topic takes."""
        self._topics, self._limits = settings.topics, limits
        self._verdict_limit = min(
            limits[topic] for topic in (self._topics.output, self._topics.flagged) if topic
        )
        self._producer = AIOKafkaProducer(
            bootstrap_servers=settings.brokers,
            client_id="offramp",
            enable_idempotence=True,
            # The broker holds a whole record batch to the limit for a message.
            max_batch_size=min(_BATCH_BYTES, *limits.values()),
            max_request_size=max(limits.values()),
        )

    async def start(self) -> None:
        await self._producer.start()

    async def stop(self) -> None:
        await self._producer.stop()

    async def deliver(
        self, batch: Batch, verdicts: Sequence[Verdict]
    ) -> tuple[list[Verdict], list[Reject]]:
        """Returns what was sent, once the broker has acknowledged all of it."""
        topics, rejects, sent = self._topics, list(batch.rejects), []
        mail: dict[str, list[tuple[ConsumerRecord, Outgoing]]] = {
            name: [] for name in topics.written
        }
        for (record, _), verdict in zip(batch.posts, verdicts, strict=True):
            message = codec.encode_verdict(record, verdict)
            # Sizes are checked first: after one rejection, the partition refuses all that follows.
            if _size(message) > self._verdict_limit:
                rejects.append((record, _VERDICT_TOO_LARGE))
                continue
            sent.append(verdict)
            mail[topics.output].append((record, message))
            if topics.flagged and verdict.label == "OFF":
                mail[topics.flagged].append((record, message))
        mail[topics.dead_letter] = [(record, self._letter(record, why)) for record, why in rejects]
        await asyncio.gather(*(self._send(topic, messages) for topic, messages in mail.items()))
        return sent, [why for _, why in rejects]

    def _letter(self, record: ConsumerRecord, reject: Reject) -> Outgoing:
        whole = codec.dead_letter(record, reject)
        fits = _size(whole) <= self._limits[self._topics.dead_letter]
        return whole if fits else codec.bare_dead_letter(record, reject)

    async def _send(self, topic: str, messages: list[tuple[ConsumerRecord, Outgoing]]) -> None:
        if not messages:
            return
        try:
            count, shares = len(await self._producer.partitions_for(topic)), defaultdict(list)
            for record, message in messages:
                shares[_partition(record, count)].append(message)
            acknowledgements = [
                await self._enqueue(records, topic, partition)
                for partition, share in shares.items()
                for records in self._record_batches(share)
            ]
            await asyncio.gather(*acknowledgements)
        except KafkaError as error:
            raise OfframpError(
                f'the broker refused a message for topic "{topic}" ({type(error).__name__}). Check '
                "the topic's access rights and size limit; a compacted topic needs posts with keys"
            ) from None

    def _record_batches(self, messages: list[Outgoing]) -> Iterator[BatchBuilder]:
        """One future for many messages, unlike `send`. An empty batch takes any one message."""
        records, now = self._producer.create_batch(), int(time.time() * 1000)
        for message in messages:
            while not records.append(
                timestamp=now, key=message.key, value=message.value, headers=message.headers
            ):
                yield records
                records = self._producer.create_batch()
        yield records

    async def _enqueue(
        self, records: BatchBuilder, topic: str, partition: int
    ) -> asyncio.Future[object]:
        while True:
            try:
                acknowledgement: asyncio.Future[object] = await self._producer.send_batch(
                    records, topic, partition=partition
                )
            except KafkaTimeoutError:
                continue  # The buffer stayed full, as it does while the broker is away.
            return acknowledgement


def _partition(record: ConsumerRecord, partitions: int) -> int:
    """Where Java's client would put the key. Posts without one stay together, and so in order."""
    spread: int = record.partition if record.key is None else murmur2(record.key) & 0x7FFFFFFF
    return spread % partitions


def _size(message: Outgoing) -> int:
    size: int = DefaultRecordBatchBuilder.estimate_size_in_bytes(
        message.key, message.value, message.headers
    )
    return size
