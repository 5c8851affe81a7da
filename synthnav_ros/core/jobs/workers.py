"""The same jobs in this process, in several, or on a Dask cluster."""

from __future__ import annotations

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol

from synthnav_ros.core.errors import SynthnavError
from synthnav_ros.core.interrupts import holding_interrupts, raise_if_interrupted
from synthnav_ros.core.jobs.attempt import Event, Tick, Work
from synthnav_ros.core.jobs.cluster import Cluster
from synthnav_ros.core.jobs.processes import Processes
from synthnav_ros.core.options.base import T
from synthnav_ros.core.options.jobs import JobOptions

log = logging.getLogger(__name__)


class _Place(Protocol):
    def events(self, work: Work, jobs: Sequence[Any], tick: Tick) -> Iterator[Event]: ...

    def close(self) -> None: ...


class Workers:
    """Runs jobs where the options say. One job's failure does not stop the others."""

    def __init__(self, place: _Place) -> None:
        self._place = place
        self._warned: set[str] = set()

    def map(self, work: Work, jobs: Sequence[Any], tick: Tick = lambda _: None) -> Iterator[Event]:
        """Yield each job's end, once, as it comes. `tick` gets what the unfinished have done."""
        running: dict[int, int] = {}
        ended: set[int] = set()

        def tick_here(done: int) -> None:
            raise_if_interrupted()
            tick(done)

        for event in self._place.events(work, jobs, tick_here):
            raise_if_interrupted()  # a worker that got the same signal has not failed
            if event.ended:
                for warning in event.warnings:
                    if warning not in self._warned:
                        self._warned.add(warning)
                        log.warning('%s', warning)
                running.pop(event.position, None)
                ended.add(event.position)
                yield event
            elif event.position not in ended:  # on a cluster, a tick can come late
                running[event.position] = event.done
            tick(sum(running.values()))

    def close(self) -> None:
        """Stop whatever is still running."""
        self._place.close()


@contextmanager
def open_workers(options: JobOptions, count: int, default: int) -> Iterator[Workers]:
    """Workers for `count` jobs; on this machine, `default` at a time unless --jobs is given."""
    if options.scheduler and count:
        place: _Place = Cluster(options.scheduler, options.jobs or count)
    elif count > 1:
        place = Processes(options.jobs or default)
    else:
        yield Workers(_Here())
        return
    with holding_interrupts(), closing(Workers(place)) as workers:
        yield workers


def with_absolute_paths(options: T, folder: Path) -> T:
    """Options that mean the same to a worker in another folder."""
    paths = {name: value for name, value in vars(options).items() if isinstance(value, Path)}
    return replace(options, **{name: (folder / path).absolute() for name, path in paths.items()})


class _Here:
    """A lone job is not worth the start of another process."""

    def events(self, work: Work, jobs: Sequence[Any], tick: Tick) -> Iterator[Event]:
        for position, job in enumerate(jobs):
            try:
                end = Event(position, ended=True, value=work(job, tick))
            except (SynthnavError, OSError) as error:
                end = Event(position, ended=True, error=error)
            yield end

    def close(self) -> None:
        pass
