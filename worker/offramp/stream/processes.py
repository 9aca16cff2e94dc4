"""Several worker processes that start, stop and report as one."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from multiprocessing.queues import SimpleQueue

import structlog

from offramp.moderator import Moderator
from offramp.stream.logs import configure_logs
from offramp.stream.metrics import summed
from offramp.stream.probes import STUCK_SECONDS, Status, serve_probes
from offramp.stream.service import work
from offramp.stream.settings import Settings
from offramp_models.errors import OfframpError

log = structlog.get_logger()

_MISTAKE = 2
_ANSWER_SECONDS = 0.5
_GRACE_SECONDS = 5
"""Beyond the drain."""

# Not fork, which neither CUDA nor a process with threads survives.
_CONTEXT = multiprocessing.get_context("spawn")


def serve_several(settings: Settings, load: Callable[[], Moderator], count: int) -> int:
    """Like `serve`. When a process fails or dies, the others drain and the worker exits."""
    configure_logs(settings.log_level)
    # The processes already fill the cores.
    os.environ.setdefault("TOKENIZERS_PARALLELISM", "false")
    mistakes: SimpleQueue[str] = _CONTEXT.SimpleQueue()
    members = [_Member(settings, load, mistakes) for _ in range(count)]
    stop, asking = threading.Event(), threading.Lock()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())

    def status() -> Status:
        deadline = time.monotonic() + _ANSWER_SECONDS
        with asking:
            for member in members:
                member.ask()
            each = [member.answer(deadline) for member in members]
        alive, ready = all(one.alive for one in each), all(one.ready for one in each)
        return Status(alive, ready, summed(one.metrics for one in each))

    with serve_probes(settings, status):
        try:
            # The members inherit this until they have started, and Ctrl-C reaches them all.
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            for member in members:
                member.start()
            signal.signal(signal.SIGINT, lambda *_: stop.set())
            undisturbed = _watch(members, stop, settings.until_end)
        finally:
            drained = _stop(members, settings.drain_seconds + _GRACE_SECONDS)
    if not mistakes.empty():
        raise OfframpError(mistakes.get())
    return 0 if undisturbed and drained else 1


class _Member:
    def __init__(
        self, settings: Settings, load: Callable[[], Moderator], mistakes: "SimpleQueue[str]"
    ):
        self._line, self._far_end = _CONTEXT.Pipe()
        self._asked_at: float | None = None
        self._last = Status(alive=True, ready=False, metrics=[])
        self.process = _CONTEXT.Process(
            target=_live, args=(settings, load, self._far_end, mistakes)
        )

    def start(self) -> None:
        self.process.start()
        self._far_end.close()

    def ask(self) -> None:
        if self._asked_at is None:
            self._asked_at = time.monotonic()
            with suppress(OSError):
                self._line.send(None)

    def answer(self, deadline: float) -> Status:
        """One that is busy or starting keeps its last status, so that the sums never fall."""
        with suppress(OSError, EOFError):
            if self._line.poll(max(deadline - time.monotonic(), 0)):
                self._last, self._asked_at = self._line.recv(), None
        if self._asked_at and time.monotonic() - self._asked_at > STUCK_SECONDS:
            return Status(alive=False, ready=False, metrics=self._last.metrics)
        return self._last


def _watch(members: list[_Member], stop: threading.Event, until_end: bool) -> bool:
    """Wait for the end of the work or a signal. False if a process ended by itself first."""
    running: dict[object, BaseProcess] = {
        member.process.sentinel: member.process for member in members
    }
    while running and not stop.is_set():
        for sentinel in wait([process.sentinel for process in running.values()], timeout=0.1):
            process = running.pop(sentinel)
            process.join()
            if not stop.is_set() and (process.exitcode or not until_end):
                if process.exitcode != _MISTAKE:
                    log.error("a process ended; stopping", pid=process.pid, status=process.exitcode)
                return False
    return True


def _stop(members: list[_Member], seconds: float) -> bool:
    """True if each process drained in time, or had not begun to work."""
    processes = [member.process for member in members if member.process.pid]
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + seconds
    for process in processes:
        process.join(max(deadline - time.monotonic(), 0))
        process.kill()
        process.join()
    return all(process.exitcode in (0, -signal.SIGTERM) for process in processes)


def _live(
    settings: Settings,
    load: Callable[[], Moderator],
    line: Connection,
    mistakes: "SimpleQueue[str]",
) -> None:
    @contextmanager
    def answering(status: Callable[[], Status]) -> Iterator[None]:
        def answer() -> None:
            with suppress(OSError, EOFError):
                while True:
                    line.recv()
                    line.send(status())
            # The parent was killed, and nobody else would stop this process.
            os.kill(os.getpid(), signal.SIGTERM)

        threading.Thread(target=answer, daemon=True).start()
        yield

    try:
        raise SystemExit(work(settings, load, answering))
    except OfframpError as error:
        mistakes.put(str(error))
        raise SystemExit(_MISTAKE) from None
