"""ReplayMod's timelines.json, loose or inside a replay."""

from __future__ import annotations

import re
import zipfile
import zlib
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from synthnav_ros.core.arrays import Floats
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.limits import MAX_DOCUMENT_BYTES, MAX_REPLAY_BYTES, check_file_size
from synthnav_ros.datasets.minenav.paths import CameraPath, NotThisSequenceError, spline, unwrapped
from synthnav_ros.formats.documents import parse_json
from synthnav_ros.formats.json_values import expecting, numbers

_ENTRY = 'timelines.json'
_WORKING_COPY = ''
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError)


def timelines_in_replay(file: Path) -> Any:
    """The timelines inside a .mcpr archive, of which nothing else is unpacked."""
    check_file_size(file, MAX_REPLAY_BYTES)
    try:
        with zipfile.ZipFile(file) as archive:
            entry = archive.getinfo(_ENTRY)
            # Python unpacks the other methods without any bound on their output.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError('ReplayMod does not use its compression method')
            if entry.file_size > MAX_DOCUMENT_BYTES:
                raise InputError(
                    f'{file}: {_ENTRY} is over the limit of {MAX_DOCUMENT_BYTES:,} bytes.'
                )
            with archive.open(entry) as stream:
                text = stream.read(entry.file_size).decode('utf-8-sig', errors='replace')
    except KeyError:
        raise NotThisSequenceError(f'{file}: the replay holds no {_ENTRY}.') from None
    except _ZIP_FAULTS as error:
        raise InputError(f'{file}: not a usable replay ({error}). Fetch it again.') from None
    return parse_json(text, f'{file}/{_ENTRY}')


def read_timeline(document: Any, file: Path, folder_name: str, wanted: str) -> CameraPath:
    """The camera's path in the timeline that is wanted, or else the folder's."""
    with expecting("ReplayMod's timelines", file):
        name = _choose(list(document.keys()), file, folder_name, wanted)
        path = document[name][1]
        times_ms, states = _keyframes(path['keyframes'])
        runs = _runs(path, len(times_ms))

    def at(moments_ms: Floats) -> Floats:
        found = np.full((len(moments_ms), 6), np.nan)
        for rows, tension in runs:
            inside = (moments_ms >= times_ms[rows][0]) & (moments_ms <= times_ms[rows][-1])
            found[inside] = spline(
                times_ms[rows], unwrapped(states[rows]), tension, moments_ms[inside]
            )
        return found

    named = bool(wanted) or name.lower() == folder_name.lower()
    doubt = f"The only timeline in {file.name} is taken to be this folder's (--camera-path)."
    return CameraPath(
        file=file,
        reading=f"timeline {name or 'without a name'} (--camera-path), along ReplayMod's spline",
        states=at,
        length=float(times_ms[-1]),
        timed=True,
        doubt='' if named else doubt,
    )


def _choose(names: list[str], file: Path, folder_name: str, wanted: str) -> str:
    saved = [name for name in names if name != _WORKING_COPY]
    for name in sorted(saved, key=lambda name: name != (wanted or folder_name)):
        if name.lower() == (wanted or folder_name).lower():
            return name
    has_own_name = wanted or (saved and re.fullmatch(r'p\d+', folder_name, re.IGNORECASE))
    if not has_own_name and len(saved or names) == 1:
        return (saved or names)[0]
    raise NotThisSequenceError(
        f'{file} has no timeline {wanted or folder_name}. '
        f'Choose one with --camera-path: {", ".join(saved)[:200] or "none has a name"}.'
    )


def _keyframes(keyframes: list[Any]) -> tuple[Floats, Floats]:
    times_ms = np.array([numbers(keyframe, ['time'])[0] for keyframe in keyframes])
    if len(times_ms) < 2 or times_ms[0] < 0 or (np.diff(times_ms) <= 0).any():
        raise ValueError('a path needs two or more keyframes, at rising times')
    keys = ('camera:position', 'camera:rotation')
    states = [[numbers(frame['properties'][key], range(3)) for key in keys] for frame in keyframes]
    return times_ms, np.reshape(states, (-1, 6))


def _runs(path: Any, count: int) -> list[tuple[slice, float | None]]:
    """The keyframes and tension of each interpolator, which sees no keyframe beyond its own."""
    if len(path['segments']) != count - 1:
        raise ValueError(f'{count} keyframes need {count - 1} segments')
    runs, first = [], 0
    for index, gaps in groupby(path['segments']):
        last = first + len(list(gaps))
        if index is not None:
            runs.append((slice(first, last + 1), _tension(path['interpolators'][index]['type'])))
        first = last
    return runs


def _tension(kind: Any) -> float | None:
    name = kind if isinstance(kind, str) else kind['type']
    if name == 'linear':
        return None
    if name != 'catmull-rom-spline':
        raise ValueError(f'only linear and catmull-rom-spline paths are read, not {name}')
    return float(numbers(kind, ['alpha'])[0])
