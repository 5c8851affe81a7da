"""Work on every core, with results in order and bounded memory."""

from __future__ import annotations

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

import cv2

from synthnav_ros.core.allocator import reuse_freed_memory
from synthnav_ros.core.interrupts import raise_if_interrupted

T = TypeVar('T')
R = TypeVar('R')
_MAX_THREADS = 8  # more would only wait for the interpreter lock


def _threads() -> int:
    return min(len(os.sched_getaffinity(0)), _MAX_THREADS)


def image_pool(*, sequential: bool) -> ThreadPoolExecutor:
    """A thread for each core, or one if `sequential`, in a process that is set up for images."""
    reuse_freed_memory()
    # OpenCV's own threads spin between calls, on cores that ours or a video decoder's need.
    cv2.setNumThreads(max(_threads() // 2, 1) if sequential else 1)
    return ThreadPoolExecutor(1 if sequential else _threads())


def ordered_map(
    work: Callable[[T], R], items: Iterable[T], *, sequential: bool = False
) -> Iterator[R]:
    """Like `map`, a few items ahead on threads; on one thread, in order, if `sequential`."""
    pool, ahead = image_pool(sequential=sequential), 2 + (1 if sequential else _threads())
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            raise_if_interrupted()
            pending.append(pool.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
