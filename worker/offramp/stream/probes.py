"""/metrics, /healthz and /readyz, served from a thread so that a stuck loop can be reported."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from urllib.parse import urlsplit

from prometheus_client import CollectorRegistry, Metric, MetricsHandler
from prometheus_client.registry import Collector

from offramp.stream.settings import Settings
from offramp_models.errors import OfframpError

STUCK_SECONDS = 120


class Health:
    def __init__(self) -> None:
        self.ready = False
        self.last_beat = time.monotonic()
        """Of the event loop."""
        self.scoring_since: float | None = None

    @property
    def alive(self) -> bool:
        """An idle topic or an absent broker is no reason for a restart."""
        oldest = min(self.last_beat, self.scoring_since or self.last_beat)
        return time.monotonic() - oldest < STUCK_SECONDS


@dataclass(frozen=True)
class Status:
    alive: bool
    ready: bool
    metrics: list[Metric]


@contextmanager
def serve_probes(settings: Settings, status: Callable[[], Status]) -> Iterator[None]:
    if not settings.metrics_port:
        yield
        return
    host, port = settings.metrics_host, settings.metrics_port

    class Current(Collector):
        def collect(self) -> list[Metric]:
            return status().metrics

    class Handler(MetricsHandler):
        registry = CollectorRegistry()
        registry.register(Current())
        timeout = 10

        def do_GET(self) -> None:  # noqa: N802
            path = urlsplit(self.path).path
            if path == "/metrics":
                return super().do_GET()
            now = status()
            passed = {"/healthz": now.alive, "/readyz": now.ready}.get(path)
            code = {
                True: HTTPStatus.OK,
                False: HTTPStatus.SERVICE_UNAVAILABLE,
                None: HTTPStatus.NOT_FOUND,
            }[passed]
            self.send_response(code)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(f"{code.phrase}\n".encode())
            return None

    try:
        server = ThreadingHTTPServer((host, port), Handler)
    except OSError as error:
        raise OfframpError(
            f"cannot listen on {host}:{port} ({error.strerror}). Give another --metrics-port"
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
