"""Output that appears under its name only when it is complete."""

import errno
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.interrupts import holding_interrupts

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a free path for a file or folder, which replaces `target` if the block succeeds.

    It lies in a hidden sibling. What a killed process left there is cleared by the next one.
    Interrupts are held, so a long block has to look for them.
    """
    target = target.resolve()
    work = target.with_name(f'.{target.name}.partial')
    new, old = work / 'new' / target.name, work / 'old'

    def put_back() -> None:
        """A folder is replaced in two steps, and must not be lost between them."""
        if old.exists() and new.exists() and not target.exists():
            old.rename(target)

    with holding_interrupts(), _claimed(work, target):
        try:
            put_back()
            for leftover in (old, new.parent):
                shutil.rmtree(leftover, ignore_errors=True)
            new.parent.mkdir()
            yield new
            if target.is_dir() and new.exists():
                target.rename(old)
            new.replace(target)
        except OSError as error:
            if error.errno in _NO_ROOM:  # a failed write names no file
                error.filename = str(target)
            raise
        finally:
            put_back()
            shutil.rmtree(work, ignore_errors=True)


@contextmanager
def _claimed(work: Path, target: Path) -> Iterator[None]:
    work.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            lock = os.open(work, os.O_RDONLY)
            stack.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            ours = os.path.samestat(os.fstat(lock), work.stat())  # its last owner removes it
        except (BlockingIOError, FileNotFoundError):
            ours = False
        if not ours:
            raise InputError(f'{target} is being written by another process.')
        yield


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
