import asyncio
import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from offramp.cli import terminal
from offramp_models.errors import OfframpError, needs_extra


def broker(
    port: Annotated[int, Option(min=0, max=65535, help="On loopback; 0 for any free one.")] = 9092,
    directory: Annotated[Path, Option("--dir", help="Keeps the data across restarts.")] = Path(
        "kafka-data"
    ),
    topics: Annotated[
        list[str] | None, Option("--topic", help="Create this topic. Repeatable.")
    ] = None,
    partitions: Annotated[int, Option(min=1, help="Of each --topic.")] = 3,
) -> None:
    """Run a local single-node Apache Kafka, and print its address when it is ready."""
    with needs_extra("local", "a local broker"):
        from offramp.local.broker import local_broker
        from offramp.local.topics import create_topics
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), local_broker(directory, port, terminal.announce) as kafka:
        asyncio.run(create_topics(kafka.address, topics or [], partitions))
        typer.echo(kafka.address)
        terminal.announce("Kafka is ready. Ctrl-C stops it.")
        raise OfframpError(f"Kafka stopped with status {kafka.process.wait()}. See {kafka.log}")
