"""A worker's life: check the cluster, load the model, work, stop on a signal."""

import asyncio
import logging
import signal
from collections.abc import Callable
from contextlib import ExitStack, closing

import structlog

from offramp.moderator import Moderator
from offramp.stream import cluster
from offramp.stream.logs import configure_logs
from offramp.stream.metrics import Metrics
from offramp.stream.probes import Health, serve_probes
from offramp.stream.settings import Settings
from offramp.stream.worker import DrainTimeoutError, Worker
from offramp_models.errors import OfframpError

log = structlog.get_logger()


def serve(settings: Settings, load: Callable[[], Moderator]) -> int:
    """Run a worker to its end, and return the exit status. A mistake in set-up is raised."""
    configure_logs(settings.log_level)
    metrics, health = Metrics(), Health()
    with ExitStack() as stack:
        if settings.metrics_port:
            address = settings.metrics_host, settings.metrics_port
            stack.enter_context(serve_probes(*address, metrics.registry, health))
        # Not asyncio.run, which ends by awaiting every task: with the broker away, some of
        # aiokafka's outlive their cancellation.
        loop = stack.enter_context(closing(asyncio.new_event_loop()))
        try:
            loop.run_until_complete(_work(settings, load, metrics, health))
        except OfframpError:
            raise
        except DrainTimeoutError:
            log.error("stopped before the work in hand was committed; it will be done again")
            return 1
        except Exception as error:
            log.error("failed; what was not committed will be done again", exc_info=error)
            return 1
        finally:
            # Nothing after this point is news, least of all that those tasks were abandoned.
            logging.disable()
    return 0


async def _work(
    settings: Settings, load: Callable[[], Moderator], metrics: Metrics, health: Health
) -> None:
    stop = asyncio.Event()
    for number in signal.SIGTERM, signal.SIGINT:
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    # The model comes first, so that the group never waits for it and a mistake creates no topic.
    moderator = await asyncio.to_thread(load)
    metrics.describe(moderator)
    # A failure here ends in one message of ours, which the client's own would only bury.
    client_log = logging.getLogger("aiokafka")
    client_log.setLevel(logging.CRITICAL)
    survey = await cluster.prepare(settings)
    client_log.setLevel(logging.WARNING)
    model = moderator.model
    log.info("started", model=model.id, policy=moderator.policy.id, device=model.device)
    await Worker(settings, survey, moderator, metrics, health).run(stop)
    log.info("stopped")
