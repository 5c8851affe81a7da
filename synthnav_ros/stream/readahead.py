"""Decoding ahead on threads, within a budget of bytes."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future

from synthnav_ros.core.parallel import image_pool
from synthnav_ros.stream.stream import Batch, Stream
from synthnav_ros.stream.topic import Cue, Topic

_BUDGET_BYTES = 48 * 2**20
_MAX_FRAMES = 32


class ReadAhead:
    """Keeps the frames after the one asked for ready, for the topics last asked for."""

    def __init__(self, stream: Stream, *, loop: bool = False) -> None:
        self._stream, self._loop = stream, loop
        self._pool = image_pool(sequential=stream.sequence.color.sequential)
        self._rest_until = 0.0
        self._queue: deque[tuple[Cue, Future[Batch]]] = deque()
        self._topics: set[Topic] = set()

    def __enter__(self) -> ReadAhead:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def prepare(self, cue: Cue, topics: Sequence[Topic]) -> None:
        """Start on a cue and those after it, forgetting any others."""
        grown = not self._topics.issuperset(topics)
        self._topics = set(topics)
        while self._queue and (grown or self._queue[0][0] != cue):
            self._queue.popleft()[1].cancel()
        frame_bytes = sum(topic.frame_bytes for topic in topics)
        room = min(max(_BUDGET_BYTES // max(frame_bytes, 1), 2), _MAX_FRAMES)
        while len(self._queue) < room:
            last = self._queue[-1][0] if self._queue else None
            upcoming = self._stream.following(last, loop=self._loop) if last else cue
            if upcoming is None:
                break
            work = self._pool.submit(self._decode, upcoming, topics)
            self._queue.append((upcoming, work))

    def get(self, cue: Cue, topics: Sequence[Topic]) -> Batch:
        """The cue's batch with all of these topics, even one that was not wanted a moment ago."""
        self.prepare(cue, topics)
        return self._queue[0][1].result()

    def rest(self, seconds: float) -> None:
        """Leave the cores to others for this long, unless decoding is behind."""
        if self._queue and self._queue[-1][1].done():
            self._rest_until = time.monotonic() + seconds

    def _decode(self, cue: Cue, topics: Sequence[Topic]) -> Batch:
        if (left_s := self._rest_until - time.monotonic()) > 0:
            time.sleep(left_s)
        return self._stream.batch(cue, topics)
