"""/metrics, /healthz and /readyz, served from a thread so that a stuck loop can be reported."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http import HTTPStatus
from http.server import ThreadingHTTPServer
from urllib.parse import urlsplit

from prometheus_client import CollectorRegistry, MetricsHandler

from offramp_models.errors import OfframpError

_STUCK_SECONDS = 120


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
        return time.monotonic() - oldest < _STUCK_SECONDS


@contextmanager
def serve_probes(
    host: str, port: int, metrics: CollectorRegistry, health: Health
) -> Iterator[None]:
    class Handler(MetricsHandler):
        registry = metrics
        timeout = 10

        def do_GET(self) -> None:  # noqa: N802
            path = urlsplit(self.path).path
            if path == "/metrics":
                return super().do_GET()
            passed = {"/healthz": health.alive, "/readyz": health.ready}.get(path)
            status = {
                True: HTTPStatus.OK,
                False: HTTPStatus.SERVICE_UNAVAILABLE,
                None: HTTPStatus.NOT_FOUND,
            }[passed]
            self.send_response(status)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(f"{status.phrase}\n".encode())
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
