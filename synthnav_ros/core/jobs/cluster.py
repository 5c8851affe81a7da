"""Jobs on a Dask cluster."""

from __future__ import annotations

import logging
import signal
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from synthnav_ros.core.errors import InputError, SynthnavError
from synthnav_ros.core.interrupts import LOOK_S, Interrupted, raise_if_interrupted
from synthnav_ros.core.jobs.attempt import Event, Tick, Work, attempt

_CONNECT_S = 10

log = logging.getLogger(__name__)


class Cluster:
    """Dask places the jobs, and gives those of a lost worker to another."""

    def __init__(self, address: str, limit: int) -> None:
        try:
            from distributed import Client
        except ImportError:
            remedy = 'Install this package with its extra "cluster".'
            raise InputError(f'--scheduler needs Dask. {remedy}') from None
        for name in ('distributed', 'distributed.client'):  # they log what they also raise
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=_CONNECT_S, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f'--scheduler {address}: no Dask scheduler answers ({error}).'
            ) from None
        self._limit, self._rounds = limit, 0
        if not self._client.nthreads():
            log.info('Waiting for workers to join %s.', address)

    def events(self, work: Work, jobs: Sequence[Any], tick: Tick) -> Iterator[Event]:
        self._rounds += 1
        topic = f'synthnav-{self._client.id}-{self._rounds}'
        news: SimpleQueue[Any] = SimpleQueue()
        self._client.subscribe_topic(topic, lambda stamped: news.put(Event(*stamped[1])))
        waiting = deque(enumerate(jobs))
        busy: dict[Any, int] = {}
        while waiting or busy:
            while waiting and len(busy) < self._limit:
                self._require_scheduler()
                position, job = waiting.popleft()
                future = self._client.submit(_on_cluster, work, position, job, topic, pure=False)
                busy[future] = position
                future.add_done_callback(news.put)
            raise_if_interrupted()
            try:
                item = news.get(timeout=LOOK_S)
            except Empty:
                continue
            yield item if isinstance(item, Event) else self._collect(item, busy.pop(item))

    def _collect(self, future: Any, position: int) -> Event:
        try:
            end: Event = future.result()
        except Exception as error:  # as when the job has killed one worker after another
            self._require_scheduler()
            end = Event(position, ended=True, error=SynthnavError(f'On the cluster: {error!r}'))
        future.release()
        return end

    def _require_scheduler(self) -> None:
        if self._client.status != 'running':
            raise SynthnavError('The Dask scheduler has gone. Run this again to carry on.')

    def close(self) -> None:
        self._client.close()


def _on_cluster(work: Work, position: int, job: Any, topic: str) -> Event:
    from distributed import Reschedule, get_worker

    worker = get_worker()
    task = worker.state.tasks[worker.get_current_task()]

    def send(event: Event) -> None:
        # Dask cannot stop a thread, so the job has to look.
        if task.state == 'cancelled' or worker.status.name in ('closing', 'closed', 'failed'):
            raise Interrupted(signal.SIGHUP)
        worker.log_event(topic, [event.position, event.done])

    with suppress(Interrupted):
        return attempt(work, position, job, send)
    raise Reschedule
