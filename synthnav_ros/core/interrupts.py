"""Ctrl-C, SIGTERM and a hang-up, treated alike.

No handler raises. An exception between any two instructions can leave a library's lock held, be
swallowed, or cut a clean-up short. So a signal ends the process at once, unless something has to
be cleaned up: then it is held until the work comes to `raise_if_interrupted`.
"""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

LOOK_S = 0.05  # the longest that a wait may go without looking for a held signal

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_CLEAN_UP_S = 5.0

_holds: list[None] = []
_held: list[tuple[int, float]] = []  # each signal's number and time


class Interrupted(BaseException):
    """A signal ended the job."""

    def __init__(self, number: int) -> None:
        self.exit_status = 128 + number


def end_on_interrupts(last_words: str = '') -> None:
    """For the rest of the process. A second signal ends a clean-up only once that seems stuck."""

    def end_or_hold(number: int) -> None:
        _held.append((number, time.monotonic()))
        first, since = _held[0]
        if not _holds or time.monotonic() - since > _CLEAN_UP_S:
            with suppress(OSError):  # after a hang-up there is no terminal
                os.write(2, last_words.encode())
            os._exit(Interrupted(first).exit_status)

    _handle_with(end_or_hold)


@contextmanager
def holding_interrupts() -> Iterator[None]:
    """For work that has to be cleaned up. A signal is raised at the latest when all of it is."""
    _holds.append(None)
    try:
        yield
    finally:
        _holds.pop()
        if not _holds:
            raise_if_interrupted()


def raise_if_interrupted() -> None:
    """Long work that holds interrupts calls this wherever it can stop."""
    if _held:
        raise Interrupted(_held[0][0])


def wait_for_exit(poll: Callable[[], int | None]) -> int:
    """A process's exit status, from its `poll`. A held signal ends the wait."""
    while (status := poll()) is None:
        raise_if_interrupted()
        time.sleep(LOOK_S)
    return status


@contextmanager
def noting_interrupts() -> Iterator[list[int]]:
    """Signals are only added to a list, for loops that must end in good order.

    After one has come that stays so, because the process is ending and a second changes nothing.
    """
    received: list[int] = []
    previous = {number: signal.getsignal(number) for number in _SIGNALS}
    _handle_with(received.append)
    try:
        yield received
    finally:
        if not received:
            for number, before in previous.items():
                signal.signal(number, before)


def ignore_interrupts() -> None:
    """For the end: while Python shuts down, a signal would replace the exit status."""
    for number in _SIGNALS:
        signal.signal(number, signal.SIG_IGN)


def _handle_with(handler: Callable[[int], None]) -> None:
    for number in _SIGNALS:
        # Under nohup, a hang-up stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda received, _: handler(received))
