"""What a worker checks and sets up on the cluster before it joins its group."""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass

from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.admin import AIOKafkaAdminClient, NewTopic
from aiokafka.admin.config_resource import ConfigResource, ConfigResourceType
from aiokafka.errors import CommitFailedError, KafkaError, TopicAlreadyExistsError, for_code

from offramp.stream.settings import Settings
from offramp_models.errors import OfframpError

_CONNECT_MS = 10_000
_SIZE_LIMIT = "max.message.bytes"
_KAFKA_DEFAULT_LIMIT = 1_048_588
_ROOM_FOR_HEADERS = 4096


@dataclass(frozen=True)
class Survey:
    limits: dict[str, int]
    """The largest message that each written topic takes."""
    ends: dict[TopicPartition, int]
    """Of the input's partitions, now."""


async def prepare(settings: Settings) -> Survey:
    topics = settings.topics
    async with administer(settings.brokers) as admin:
        # Asking for a topic by name would have the broker create it.
        existing = set(await admin.list_topics())
        for name in topics.input, topics.output, topics.flagged:
            if name and name not in existing:
                raise OfframpError(
                    f'topic "{name}" does not exist on {",".join(settings.brokers)}, or this '
                    "client may not see it. Create it, or correct its name"
                )
        (described,) = await admin.describe_topics([topics.input])
        if topics.dead_letter not in existing:
            limit = await _size_limit(admin, topics.input) + _ROOM_FOR_HEADERS
            replicas = len(described["partitions"][0]["replicas"])
            configs = {_SIZE_LIMIT: str(limit), "cleanup.policy": "delete"}
            await create_topic(
                admin, NewTopic(topics.dead_letter, 1, replicas, topic_configs=configs)
            )
        limits = {name: await _size_limit(admin, name) for name in topics.written}
    partitions = [
        TopicPartition(topics.input, part["partition"]) for part in described["partitions"]
    ]
    return Survey(limits, await _mark_start(settings, partitions))


@asynccontextmanager
async def administer(brokers: Sequence[str]) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(
        bootstrap_servers=list(brokers), client_id="offramp", request_timeout_ms=_CONNECT_MS
    )
    async with AsyncExitStack() as stack:
        stack.push_async_callback(admin.close)
        try:
            await admin.start()
        except KafkaError:
            raise OfframpError(
                f"no Kafka broker answers at {','.join(brokers)}. "
                "Check --brokers, or start one with `offramp broker`"
            ) from None
        try:
            yield admin
        except (KafkaError, TimeoutError) as error:
            advertised = ",".join(f"{b.host}:{b.port}" for b in admin._client.cluster.brokers())
            raise OfframpError(
                f"{','.join(brokers)} names its brokers as {advertised}, which did not answer "
                f"({type(error).__name__}). Check the cluster's advertised.listeners"
            ) from None


async def create_topic(admin: AIOKafkaAdminClient, topic: NewTopic) -> None:
    """Returns once the topic is visible. Another worker may have been first."""
    ((_, code, *_),) = (await admin.create_topics([topic])).topic_errors
    if code and for_code(code) is not TopicAlreadyExistsError:
        raise OfframpError(
            f'cannot create topic "{topic.name}" ({for_code(code).__name__}). '
            "Correct its name, or create it yourself"
        )
    async with asyncio.timeout(_CONNECT_MS / 1000):
        while topic.name not in await admin.list_topics():
            await asyncio.sleep(0.05)


async def _size_limit(admin: AIOKafkaAdminClient, topic: str) -> int:
    """Kafka's default, where this client may not read the topic's settings."""
    resource = ConfigResource(ConfigResourceType.TOPIC, topic, {_SIZE_LIMIT: None})
    (response,) = await admin.describe_configs([resource])
    entries = response.to_object()["resources"][0]["config_entries"]
    return int(entries[0]["config_value"]) if entries else _KAFKA_DEFAULT_LIMIT


async def _mark_start(
    settings: Settings, partitions: list[TopicPartition]
) -> dict[TopicPartition, int]:
    """The partitions' ends, which are committed for a new group that starts at the latest.

    Left to the client, "latest" would be taken anew at each rebalance until a partition's first
    commit, and the posts between would be lost.
    """
    latest = settings.start == "latest"
    async with AIOKafkaConsumer(
        bootstrap_servers=settings.brokers,
        client_id="offramp",
        group_id=settings.group if latest else None,
        enable_auto_commit=False,
        isolation_level="read_committed",
        fetch_max_wait_ms=10,
    ) as consumer:
        ends: dict[TopicPartition, int] = await consumer.end_offsets(partitions)
        if latest and {await consumer.committed(partition) for partition in partitions} == {None}:
            consumer.assign(partitions)
            # Refused if another worker has joined, and that one has done this already.
            with suppress(CommitFailedError):
                await consumer.commit(ends)
    return ends
