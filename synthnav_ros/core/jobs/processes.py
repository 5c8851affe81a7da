"""Jobs in worker processes on this machine."""

from __future__ import annotations

import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from synthnav_ros.core.errors import SynthnavError
from synthnav_ros.core.interrupts import (
    LOOK_S,
    Interrupted,
    end_on_interrupts,
    raise_if_interrupted,
)
from synthnav_ros.core.jobs.attempt import Event, Tick, Work, attempt


class Processes:
    """Unlike in the standard pools, one worker can die alone, and none outlives its parent."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._processes: dict[Any, subprocess.Popen[bytes]] = {}  # by our end of their pipe

    def events(self, work: Work, jobs: Sequence[Any], tick: Tick) -> Iterator[Event]:
        from multiprocessing.connection import wait

        waiting = deque(enumerate(jobs))
        busy: dict[Any, int] = {}
        while waiting or busy:
            while waiting and len(busy) < self._limit:
                pipe = next((p for p in self._processes if p not in busy), None) or self._start()
                busy[pipe], job = waiting.popleft()
                with suppress(ConnectionError):  # reading the pipe reports it
                    pipe.send((work, busy[pipe], job))
            raise_if_interrupted()
            for pipe in wait(busy, LOOK_S):
                event = self._receive(pipe, busy[pipe])
                if event.ended:
                    del busy[pipe]
                yield event

    def _start(self) -> Any:
        from multiprocessing import Pipe

        # A fork would inherit OpenCV's locks, and multiprocessing would run the main script again.
        ours, theirs = Pipe()
        command = [sys.executable, '-c', f'import {__name__} as j; j._serve({theirs.fileno()})']
        # Ctrl-C must wait until the worker can take it without a traceback.
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            self._processes[ours] = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
            )
        finally:
            theirs.close()
            signal.pthread_sigmask(signal.SIG_SETMASK, before)
        return ours

    def _receive(self, pipe: Any, position: int) -> Event:
        try:
            event: Event = pipe.recv()
        except (EOFError, OSError):
            status = self._processes.pop(pipe).wait()
            error = SynthnavError(f'Its worker process died, with status {status}.')
            return Event(position, ended=True, error=error)
        return event

    def close(self) -> None:
        for process in self._processes.values():
            process.terminate()
        for pipe, process in self._processes.items():
            pipe.close()
            process.wait()


def _serve(descriptor: int) -> None:
    """A worker's life. It ends at its next tick once the parent has closed the pipe, or died."""
    from multiprocessing.connection import Connection

    pipe: Any = Connection(descriptor)

    def send(event: Event) -> None:
        try:
            pipe.send(event)
        except ConnectionError:
            raise Interrupted(signal.SIGHUP) from None

    end_on_interrupts()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
    with suppress(Interrupted, EOFError, ConnectionError):
        while True:
            work, position, job = pipe.recv()
            send(attempt(work, position, job, send))
