"""One file per dataset behind one protocol, found by entry point."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Protocol

import numpy as np

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.core.paths import user_path
from synthnav_ros.core.sequence import Sequence
from synthnav_ros.core.stamps import SECOND_NS, format_seconds
from synthnav_ros.datasets import plain
from synthnav_ros.formats.corrections import rescaled
from synthnav_ros.formats.folders import list_folders, listing_once

ENTRY_POINT_GROUP = 'synthnav_ros.datasets'
_SEARCH_DEPTH = 6
# MineNav has no file that marks it, and people run COLMAP inside other datasets' folders.
_ASKED_LATE = {'minenav': 1, 'colmap': 2}
_DEMO = re.compile(r'demo(?::(\d{1,9}))?')

_Detectors = dict[str, Callable[[Path], bool]]

log = logging.getLogger(__name__)


class Dataset(Protocol):
    """A module, or any object, with these two functions."""

    def detect(self, path: Path) -> bool:
        """Whether this folder is one sequence of the dataset. Quick, and never raises."""

    def read(self, path: Path, options: ReadOptions) -> Sequence:
        """Read the indexes and calibration, but no more pixels than it must."""


@cache
def datasets() -> dict[str, Dataset]:
    """Every installed dataset by name. A broken plug-in is reported and left out."""
    found: dict[str, Dataset] = {}
    entries = entry_points(group=ENTRY_POINT_GROUP)
    for entry in sorted(entries, key=lambda entry: (_ASKED_LATE.get(entry.name, 0), entry.name)):
        try:
            found[entry.name] = entry.load()
        except Exception as error:
            log.warning('The dataset plug-in %s cannot be loaded: %s', entry.name, error)
    return found


def is_demo(location: str) -> bool:
    """Whether SEQ names the built-in world: `demo`, or `demo:SEED` for another city."""
    return bool(_DEMO.fullmatch(location))


def find_sequences(location: str, options: ReadOptions) -> list[tuple[str, Path]]:
    """The dataset name and path of each sequence at or below a location."""
    if is_demo(location):
        return [('demo', Path(location))]
    root = user_path(location)
    if not root.exists():
        raise InputError(f'{root} does not exist. Give a sequence folder, or demo.')
    if options.format and options.format not in datasets():
        raise InputError(f'--format must be one of {", ".join(datasets())}.')
    detectors: _Detectors = {name: dataset.detect for name, dataset in datasets().items()}
    last_resort: _Detectors = {'plain': partial(plain.is_sequence, options=options)}
    with listing_once():
        if options.format:
            named = {options.format: (detectors | last_resort)[options.format]}
            return _search(root, named) or [(options.format, root)]
        found = _search(root, detectors)
        if not found:
            _refuse_part_of_sequence(root, detectors)
            found = _search(root, last_resort)
    if not found:
        raise InputError(
            f'{root}: no sequence found. Known formats: {", ".join(detectors)}. '
            'A plain folder of images or a video needs a calibration (--intrinsics FILE).'
        )
    return found


def _search(path: Path, detectors: _Detectors, depth: int = 0) -> list[tuple[str, Path]]:
    try:
        for name, detect in detectors.items():
            if detect(path):
                return [(name, path)]
        below = list_folders(path) if depth < _SEARCH_DEPTH else []
    except PermissionError:
        if not depth:
            raise
        log.warning('%s may not be read, and is left out.', path)
        return []
    # A link back up the tree would find every sequence again.
    below = [
        f for f in below if not (f.is_symlink() and path.resolve().is_relative_to(f.resolve()))
    ]
    return [found for folder in below for found in _search(folder, detectors, depth + 1)]


def _refuse_part_of_sequence(folder: Path, detectors: _Detectors) -> None:
    """Read as a plain folder, a sequence's images would lose their stamps and their truth."""
    for parent in list(folder.resolve().parents)[:3] if folder.is_dir() else ():
        with suppress(PermissionError):
            for name in (name for name, detect in detectors.items() if detect(parent)):
                raise InputError(
                    f'{folder} is part of the {name} sequence {parent}. '
                    'Name that folder, or add --format plain.'
                )


def open_sequence(location: str, options: ReadOptions) -> Sequence:
    """Read the one sequence at a location."""
    with listing_once():
        found = find_sequences(location, options)
        if len(found) > 1:
            raise InputError(
                f'{location} holds {len(found)} sequences. Name one, like {found[0][1]}.'
            )
        return read_sequence(*found[0], options)


def read_sequence(dataset: str, path: Path, options: ReadOptions) -> Sequence:
    """Read a sequence that `find_sequences` found, and hold it to what `Sequence` promises."""
    with listing_once():
        sequence = rescaled(datasets()[dataset].read(path, options), options)
    if not len(sequence):
        raise InputError(f'{path}: the sequence has no frames.')
    if options.source == 'video' and not sequence.color.sequential:
        raise InputError(f'{path}: a {dataset} sequence has no video. Leave out --source.')
    for index in np.flatnonzero(np.diff(sequence.stamps_ns) <= 0)[:1]:
        stamp = format_seconds(sequence.stamps_ns[index + 1])
        raise InputError(f'{path}: the frame stamp {stamp} repeats or goes back. Correct it.')
    sequence = _with_usable_truth(sequence)
    for caveat in sequence.caveats:
        log.warning('%s: %s', sequence.name, caveat)
    return replace(sequence, dataset=dataset)


def _with_usable_truth(sequence: Sequence) -> Sequence:
    if sequence.truth is None:
        return sequence
    truth, caveats = sequence.truth[sequence.truth.valid].sorted(), sequence.caveats
    if lost := len(sequence.truth) - len(truth):
        caveats += (
            f'{lost} of {len(sequence.truth)} true poses are not numbers, and are left out.',
        )
    first_ns, last_ns = sequence.stamps_ns[[0, -1]]
    if truth and max(truth.stamps_ns[0] - last_ns, first_ns - truth.stamps_ns[-1]) > SECOND_NS:
        caveats += (
            f'The ground truth starts at {format_seconds(truth.stamps_ns[0])} s and the frames at '
            f'{format_seconds(first_ns)} s, and they never overlap. Check the unit of the times.',
        )
    return replace(sequence, truth=truth or None, caveats=caveats)
