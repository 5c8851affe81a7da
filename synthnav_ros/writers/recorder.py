"""`synthnav record`: plan the bags, check that they fit, write them."""

from __future__ import annotations

import logging
import os
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

from synthnav_ros.core.errors import InputError, SynthnavError
from synthnav_ros.core.jobs import Tick, Workers, open_workers, with_absolute_paths
from synthnav_ros.core.options.recording import RecordOptions
from synthnav_ros.core.paths import user_path
from synthnav_ros.core.progress import ProgressLine, format_bytes
from synthnav_ros.datasets import find_sequences, read_sequence
from synthnav_ros.formats.documents import read_yaml
from synthnav_ros.formats.staging import free_bytes, staged
from synthnav_ros.stream.selection import select
from synthnav_ros.stream.stream import Stream
from synthnav_ros.writers.bag import estimate_bytes, is_bag, is_bag_of, write_bag

_WORKER_BYTES = 400e6  # the most memory that writing one bag takes

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BagJob:
    """One sequence and the bag that it becomes."""

    dataset: str
    source: Path
    bag: Path
    options: RecordOptions

    @cached_property
    def stream(self) -> Stream:
        """Opened by the worker, so that a batch holds only the sequences being written."""
        sequence = read_sequence(self.dataset, self.source, self.options)
        return Stream(select(sequence, self.options), self.options)


class Size(NamedTuple):
    """What a bag will hold."""

    frames: int
    bytes: int


class Recorder:
    """Converts one sequence, or a batch in which a bad sequence does not stop the rest."""

    def __init__(self, options: RecordOptions) -> None:
        self._options = options
        self._jobs = plan_bags(options)
        self._batch = len(self._jobs) > 1
        self._failed: list[BagJob] = []

    def run(self) -> None:
        """Write every bag that is missing."""
        if self._batch and is_bag(self._options.output):
            raise InputError(f'{self._options.output} is a bag. Choose another folder with -o.')
        jobs = self._unfinished()
        at_once = _affordable_workers() if len(jobs) > 1 else 1
        with open_workers(self._options, len(jobs), at_once) as workers:
            sizes = self._measure(workers, jobs)
            if sizes:
                self._check_space(workers, sizes, self._options.jobs or at_once)
                self._write(workers, sizes)
        if self._failed:
            names = ', '.join(sorted(str(job.source) for job in self._failed))
            raise InputError(f'{len(self._failed)} of {len(self._jobs)} sequences failed: {names}')

    def _unfinished(self) -> list[BagJob]:
        jobs = []
        for job in self._jobs:
            try:
                if self._is_finished(job):
                    log.info('%s is finished already.', job.bag)
                else:
                    jobs.append(job)
            except (SynthnavError, OSError) as error:
                self._fail(job, error)
        return jobs

    def _is_finished(self, job: BagJob) -> bool:
        bag = job.bag
        if not bag.exists() or (bag.is_dir() and not any(bag.iterdir())):
            return False
        if not _is_only_a_bag(bag):
            raise InputError(f'{bag} exists and is not a bag. Choose another name with -o.')
        if self._options.overwrite:
            return False
        if not self._batch:
            raise InputError(f'{bag} exists. Choose another name, or add --overwrite.')
        if not is_bag_of(bag, replace(job).stream, job.options):  # a copy, which is let go again
            raise InputError(
                f'{bag} exists, from other data or with other options. Add --overwrite.'
            )
        return True

    def _measure(self, workers: Workers, jobs: list[BagJob]) -> dict[BagJob, Size]:
        sizes, progress = {}, ProgressLine()
        for number, end in enumerate(workers.map(_measure, [self._sent(j) for j in jobs]), 1):
            if end.error:
                self._fail(jobs[end.position], end.error)
            else:
                sizes[jobs[end.position]] = end.value
            if self._batch and progress.due:
                progress.show(f'Measuring: {number}/{len(jobs)} sequences')
        return {job: sizes[job] for job in jobs if job in sizes}

    def _check_space(self, workers: Workers, sizes: dict[BagJob, Size], at_once: int) -> None:
        options = self._options
        for job in sizes:
            _clear_leftovers(job.bag)
        total = sum(size.bytes for size in sizes.values())
        # Each bag that is replaced gives its room back, but only once its successor is complete.
        reused = sorted(min(_bytes_in(job.bag), size.bytes) for job, size in sizes.items())
        free = free_bytes(options.output)
        text = f'About {format_bytes(total)} to write, {format_bytes(free)} free'
        if total - sum(reused[:-at_once]) <= free:
            log.info('%s.', text)
            return
        remedy = 'Take less with --scale, --stride, --end or --topics.'
        if options.images == 'raw' and not options.topics:
            jobs = [replace(j, options=replace(j.options, images='compressed')) for j in sizes]
            ends = workers.map(_measure, [self._sent(job) for job in jobs])
            smaller = sum(end.value.bytes for end in ends if end.value)
            remedy = f'--images compressed needs {format_bytes(smaller)}. {remedy}'
        raise InputError(f'{text} at {options.output}: it does not fit. {remedy}')

    def _write(self, workers: Workers, sizes: dict[BagJob, Size]) -> None:
        # The largest go first, so that no core is left alone with one at the end.
        jobs = sorted(sizes, key=lambda job: -sizes[job].bytes)
        total, finished = sum(size.frames for size in sizes.values()), 0
        progress = ProgressLine()

        def show(frames: int) -> None:
            progress.count('Recording', finished + frames, total)

        for end in workers.map(_write, [self._sent(job) for job in jobs], show):
            job = jobs[end.position]
            finished += sizes[job].frames
            if end.error:
                self._fail(job, end.error)
            elif is_bag(job.bag):
                log.info('Wrote %s.', job.bag)
            else:
                remedy = 'Give -o a folder that the workers share with this machine.'
                raise InputError(f"{job.bag} was written on a worker's own disk. {remedy}")
        progress.clear()

    def _sent(self, job: BagJob) -> BagJob:
        if not self._options.scheduler:
            return job
        return replace(job, source=job.source.absolute(), bag=job.bag.absolute())

    def _fail(self, job: BagJob, error: Exception) -> None:
        if not self._batch:
            raise error
        log.error('%s failed: %s', job.source, error)
        self._failed.append(job)


def plan_bags(options: RecordOptions) -> list[BagJob]:
    """One sequence goes to OUT itself; several mirror their tree below it."""
    jobs: dict[Path, BagJob] = {}
    portable = with_absolute_paths(replace(options, sequence=()), Path())
    for location in options.sequence:
        root = user_path(location)
        top = options.output / (root.resolve().name if len(options.sequence) > 1 else '')
        for dataset, source in find_sequences(location, options):
            bag = top / source.relative_to(root)
            if bag in jobs:
                raise _clash(jobs[bag], source, bag)
            jobs[bag] = BagJob(dataset, source, bag, portable)
    if len(jobs) == 1:
        return [replace(job, bag=options.output) for job in jobs.values()]
    for job in jobs.values():
        for outer in jobs.keys() & job.bag.parents:
            raise _clash(jobs[outer], job.source, outer)
    return list(jobs.values())


def _clash(job: BagJob, source: Path, bag: Path) -> InputError:
    return InputError(
        f'{job.source} and {source} would both go to {bag}. '
        'Name the folder that holds both, or record them one by one.'
    )


def _measure(job: BagJob, tick: Tick) -> Size:
    return Size(len(job.stream.sequence), estimate_bytes(job.stream, job.options))


def _write(job: BagJob, tick: Tick) -> None:
    stream, frames = job.stream, count(1)
    try:
        write_bag(stream, job.options, job.bag, lambda: tick(next(frames)))
    except OSError as error:
        raise SynthnavError(f'{job.bag} cannot be written: {error.strerror or error}.') from None


def _affordable_workers() -> int:
    import psutil

    fitting = int(psutil.virtual_memory().available / _WORKER_BYTES)
    return max(min(len(os.sched_getaffinity(0)), fitting), 1)


def _is_only_a_bag(path: Path) -> bool:
    """Other folders have a metadata.yaml too, and --overwrite must not delete them."""
    return (
        is_bag(path)
        and not any(entry.is_dir() for entry in path.iterdir())
        and 'rosbag2_bagfile_information' in read_yaml(path / 'metadata.yaml')
    )


def _bytes_in(bag: Path) -> int:
    return sum(file.stat().st_size for file in bag.iterdir()) if bag.is_dir() else 0


def _clear_leftovers(bag: Path) -> None:
    """What a killed conversion left must not count against its retry. Staging clears it."""
    if bag.parent.is_dir():
        with suppress(InputError, OSError), staged(bag):  # writing reports any real obstacle
            raise InterruptedError
