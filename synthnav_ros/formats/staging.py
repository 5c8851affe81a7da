"""Output that appears under its name only when it is complete."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from synthnav_ros.core.errors import InputError

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a free path for a file or folder, which replaces `target` if the block succeeds.

    It lies in a hidden sibling. What a killed process left there is cleared by the next one.
    """
    target = target.resolve()
    work = target.with_name(f'.{target.name}.partial')
    work.mkdir(parents=True, exist_ok=True)
    lock = os.open(work, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        os.close(lock)
        raise InputError(f'{target} is being written by another process.') from None
    try:
        shutil.rmtree(work / 'new', ignore_errors=True)
        (work / 'new').mkdir()
        yield work / 'new' / target.name
        if target.is_dir():
            shutil.rmtree(work / 'old', ignore_errors=True)
            target.rename(work / 'old')
        (work / 'new' / target.name).replace(target)
    except OSError as error:
        if error.errno in _NO_ROOM:  # a failed write names no file
            error.filename = str(target)
        raise
    finally:
        shutil.rmtree(work, ignore_errors=True)
        os.close(lock)


def write_text(target: Path, text: str) -> None:
    """Replace a text file in one step."""
    if target.is_dir():
        raise InputError(f'{target} is a folder, where a file must go.')
    with staged(target) as path:
        path.write_text(text, encoding='utf-8', errors='backslashreplace')


def free_bytes(target: Path) -> int:
    """Free space on the disk where `target` is or would be."""
    return shutil.disk_usage(_nearest_existing(target)).free


def require_writable(file: Path) -> None:
    """Refuse now a file that could not be made after a long job."""
    try:
        tempfile.TemporaryFile(dir=_nearest_existing(file.resolve().parent)).close()
    except OSError as error:
        raise InputError(f'{file} cannot be written: {error.strerror}.') from None


def _nearest_existing(target: Path) -> Path:
    resolved = target.resolve()
    return next(path for path in (resolved, *resolved.parents) if path.exists())
