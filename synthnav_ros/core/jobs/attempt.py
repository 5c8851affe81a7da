"""One job on a worker, and the news that it sends back."""

from __future__ import annotations

import logging
import threading
import time
from collections.abc import Callable
from typing import Any, NamedTuple

from synthnav_ros.core.errors import SynthnavError
from synthnav_ros.core.interrupts import raise_if_interrupted

# A job calls this often, with how much it has done. It raises when the job is no longer wanted.
Tick = Callable[[int], None]
Work = Callable[[Any, Tick], Any]

_TICK_S = 0.25


class Event(NamedTuple):
    """News of the job at a position: how much it has done, or how it ended."""

    position: int
    done: int = 0
    ended: bool = False
    value: Any = None
    error: Exception | None = None
    warnings: tuple[str, ...] = ()


class _Warnings(logging.Handler):
    """Collects what the job in this thread logs, for the user to see."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._thread = threading.get_ident()
        self.texts: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.thread == self._thread:
            self.texts.append(record.getMessage())


def attempt(work: Work, position: int, job: Any, send: Callable[[Event], None]) -> Event:
    """Do one job on a worker."""
    due = 0.0

    def tick(done: int) -> None:
        nonlocal due
        raise_if_interrupted()
        if time.monotonic() >= due:
            due = time.monotonic() + _TICK_S
            send(Event(position, done))

    end, warnings = Event(position, ended=True), _Warnings()
    logging.getLogger('synthnav_ros').addHandler(warnings)
    try:
        end = end._replace(value=work(job, tick))
    except (SynthnavError, OSError) as error:
        end = end._replace(error=error)
    except Exception as error:
        end = end._replace(error=SynthnavError(f'Unexpected failure: {error!r}'))
    finally:
        logging.getLogger('synthnav_ros').removeHandler(warnings)
    return end._replace(warnings=tuple(warnings.texts))
