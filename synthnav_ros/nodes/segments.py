"""Clearing the shared memory that Fast DDS leaves when its process is killed."""

import ctypes
import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

SHM = Path('/dev/shm')

_PORT_OR_SEGMENT = re.compile(r'fast(dds|rtps)_(port\d+|[0-9a-f]{16})')
_TURN_S = 0.3  # well below the time after which Fast DDS breaks a mutex that we hold


def clear_abandoned_segments() -> None:
    """Remove this user's segments and ports whose processes were killed.

    Fast DDS holds a lock on a file beside each for as long as it is in use.
    """
    for lock in (*SHM.glob('fastdds_*_[es]l'), *SHM.glob('fastrtps_*_[es]l')):
        segment = SHM / lock.name[: -len('_el')]
        with suppress(OSError):
            if _is_ours_and_old(lock):
                with _undisturbed(segment), lock.open('rb') as file:
                    fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    if _is_ours_and_old(lock):
                        _remove(segment, lock)
    _clear_unlocked()


def _clear_unlocked() -> None:
    """A port without a reader has no lock, and lives on while a writer has it mapped.

    Nor has a segment for which there was no room.
    """
    files = sorted(file for file in SHM.glob('fast*') if _PORT_OR_SEGMENT.fullmatch(file.name))
    with ExitStack() as stack:
        held = []
        for file in _unused(files):
            with suppress(OSError):
                stack.enter_context(_undisturbed(file))
                held.append(file)
        for file in _unused(held):  # a node may have opened one meanwhile
            with suppress(OSError):
                _remove(file)


def _unused(files: list[Path]) -> list[Path]:
    files = [
        file
        for file in filter(_is_ours_and_old, files)
        if not any(file.with_name(file.name + end).exists() for end in ('_el', '_sl'))
    ]
    for maps in Path('/proc').glob('[0-9]*/maps') if files else ():
        with suppress(OSError):
            mapped = maps.read_bytes()
            files = [file for file in files if bytes(file) + b'\n' not in mapped]
    return files


@contextmanager
def _undisturbed(segment: Path) -> Iterator[None]:
    """Hold a port's mutex, as Fast DDS does. A node that meets a half-removed port stays deaf."""
    libc = ctypes.CDLL(None)
    libc.sem_open.restype = ctypes.c_void_p
    mutex = ctypes.c_void_p(libc.sem_open(f'/{segment.name}_mutex'.encode(), 0))
    with ExitStack() as stack:
        if mutex:  # other segments have none, and their names are never used again
            stack.callback(libc.sem_close, mutex)
            give_up_at = time.monotonic() + _TURN_S
            while libc.sem_trywait(mutex):
                if time.monotonic() > give_up_at:
                    raise TimeoutError
                time.sleep(0.001)
            stack.callback(libc.sem_post, mutex)
        yield


def _remove(segment: Path, *locks: Path) -> None:
    """The mutex goes last, because a node that finds none does not wait."""
    for path in (segment, *locks, SHM / f'sem.{segment.name}_mutex'):
        path.unlink(missing_ok=True)


def _is_ours_and_old(file: Path) -> bool:
    """A file is created a moment before it is locked or mapped."""
    with suppress(OSError):
        status = file.stat()
        return status.st_uid == os.getuid() and time.time() - status.st_mtime > 1
    return False
