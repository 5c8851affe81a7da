"""One `synthnav run` on a worker. Its files come back as the job's value."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from synthnav_ros.core.interrupts import holding_interrupts
from synthnav_ros.core.jobs import Tick
from synthnav_ros.runner.processes import supervised

LOG = 'run.log'
_MAX_FILE_BYTES = 64 * 2**20
_MAX_LOG_BYTES = 4 * 2**20
_POLL_S = 0.2


@dataclass(frozen=True)
class RunJob:
    """One run."""

    folder: Path  # below the campaign's
    arguments: tuple[str, ...]
    settings: str  # changes with whatever the result depends on
    frames: int
    timeout_s: float
    scratch: Path | None = None  # where to work; by default the worker's temporary folder

    @property
    def command(self) -> list[str]:
        """As a user would type it."""
        return ['synthnav', 'run', *self.arguments]


@dataclass(frozen=True)
class Attempt:
    """How a run ended. The status is None if it had to be stopped."""

    status: int | None
    files: dict[str, bytes]


def attempt(job: RunJob, tick: Tick) -> Attempt:
    """Run to the end or the time limit."""
    with (
        holding_interrupts(),
        tempfile.TemporaryDirectory(prefix='synthnav-run-', dir=job.scratch) as name,
    ):
        folder = Path(name).resolve()
        status = _supervise(job, folder, tick)
        return Attempt(status, _collect(folder))


def _supervise(job: RunJob, folder: Path, tick: Tick) -> int | None:
    command = [sys.executable, '-m', 'synthnav_ros', 'run', *job.arguments]
    deadline = time.monotonic() + job.timeout_s
    with (
        (folder / LOG).open('wb') as output,
        supervised(command, cwd=folder, stdout=output, stderr=output) as run,
    ):
        while run.poll() is None and time.monotonic() < deadline:
            tick(0)
            with suppress(subprocess.TimeoutExpired):
                run.wait(_POLL_S)
        return run.poll()


def _collect(folder: Path) -> dict[str, bytes]:
    files, left_out = {}, []
    for path in folder.rglob('*'):
        if not path.is_file() or path.is_symlink():
            continue
        name, size = str(path.relative_to(folder)), path.stat().st_size
        if size > _MAX_FILE_BYTES and path.suffix != '.log':
            left_out.append(name)
            continue
        with path.open('rb') as file:
            file.seek(max(size - _MAX_LOG_BYTES, 0) if path.suffix == '.log' else 0)
            files[name] = file.read()
    for name in files.keys() & {LOG, 'result.json', 'report.html'}:
        files[name] = files[name].replace(os.fsencode(f'{folder}/'), b'')  # it is about to go
    for name in left_out:
        files[LOG] += os.fsencode(f'{name} was not kept: it is over {_MAX_FILE_BYTES:,} bytes.\n')
    return files
