"""Trajectory files: TUM, EuRoC, KITTI, TartanAir's rows without stamps, and named columns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from synthnav_ros.core.arrays import Floats, Ints
from synthnav_ros.core.geometry import rotation_from_xyzw, transposed, xyzw_from_rotation
from synthnav_ros.core.stamps import format_seconds, regular_stamps_ns
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.formats.table import Table, read_table

UNSTAMPED_RATE_HZ = 10.0  # of KITTI and TartanAir
_UNIT_TOLERANCE = 0.01
_TUM_HEADER = '# timestamp tx ty tz qx qy qz qw'
_EUROC_HEADER = '#timestamp [ns],p_x,p_y,p_z,q_w,q_x,q_y,q_z'
# What these columns cannot say goes into comments, which other programs skip.
_NO_SCALE = '# no metric scale'
_NO_ORIENTATIONS = '# orientations unknown'
_TUM_COLUMNS = [0, 1, 2, 3, 4, 5, 6, 7]
_EUROC_COLUMNS = [0, 1, 2, 3, 5, 6, 7, 4]
_COLUMN_NAMES = [
    r'.*stamp.*|time.*|ts?|t_n?s|secs?|seconds',
    *(rf'([tp]_?|p_.*|.*(pos|trans).*)?{axis}(_m)?' for axis in 'xyz'),
    *(rf'(q|.*(quat|orient|rot)).*{axis}' for axis in 'xyzw'),
]


class TrajectoryFile(NamedTuple):
    """A file's poses in its own row order, and what else it tells."""

    poses: Trajectory
    line_numbers: Ints
    metric: bool
    order: str  # of its quaternions


def read_trajectory(path: Path) -> Trajectory:
    """Read a file in any of the formats, in its own row order."""
    return read_trajectory_file(path).poses


def read_trajectory_file(path: Path) -> TrajectoryFile:
    """Read a file by the names of its columns or, without those, by their number."""
    table = read_table(path)
    values = table.numbers()
    columns = _named_columns(table) or _usual_columns(table, values)
    if columns is None:
        poses = _unstamped(table, values)
    else:
        stamps_ns = table.stamps_ns(columns[0], _time_decimals(values[:, columns[0]]))
        if len(columns) == 4 or _NO_ORIENTATIONS in table.header:
            poses = Trajectory(stamps_ns, values[:, columns[1:4]], None)
        else:
            poses = from_xyz_xyzw(stamps_ns, values[:, columns[1:]])
    order = 'wxyz' if columns and columns[-1] < columns[-2] else 'xyzw'
    return TrajectoryFile(poses, np.array(table.line_numbers), _NO_SCALE not in table.header, order)


def _named_columns(table: Table) -> list[int] | None:
    """Where time, position and (if there is one) the xyzw quaternion are, if a heading says."""
    for line in reversed(table.header):
        names = re.sub(r'\[.*?\]|\(.*?\)|^[#%/ ]+', ' ', line.lower()).split()
        found = [
            next((i for i, name in enumerate(names) if re.fullmatch(pattern, name)), -1)
            for pattern in (_COLUMN_NAMES if len(names) < 200 and len(line) < 5000 else ())
        ]
        if not found or min(found[:4]) < 0:
            continue
        columns = found if min(found) >= 0 else found[:4]
        if len(names) == table.width and (len(columns) == 8 or table.width == 4):
            return columns
        if len(columns) == 8 and not (table.width == 8 and max(columns) < 8):
            raise table.error(
                0, f'{table.width} columns, but the heading names {len(names)}. Make them agree.'
            )
        if len(columns) == 8:
            return columns
    return None


def _usual_columns(table: Table, values: Floats) -> list[int] | None:
    """The columns of a file without a heading; None if it has no stamps."""
    width = values.shape[1]
    if width in (7, 12):
        return None
    if width == 4:
        return _TUM_COLUMNS[:4]
    in_ns = _time_decimals(values[:, 0]) == 0
    if width == 17 or (width == 11 and in_ns):
        return _EUROC_COLUMNS
    remedy = f'Name the columns in a first line, such as "{_TUM_HEADER}".'
    if width != 8:
        raise table.error(0, f'{width} columns; expected 8 (TUM), 17 (EuRoC), 12 (KITTI). {remedy}')
    starts_at_identity = np.array_equal(values[0, 1:], [0, 0, 0, 0, 0, 0, 1])
    if not in_ns or table.separator == ' ' or starts_at_identity:
        return _TUM_COLUMNS
    if table.separator != ',':
        raise table.error(0, f'the quaternion may have w first (EuRoC) or last (TUM). {remedy}')
    return _EUROC_COLUMNS


def _time_decimals(times: Floats) -> int:
    """The unit of a column of times, as in `parse_ns`. Seconds, unless they cannot be."""
    times = times[np.isfinite(times)]
    if not len(times):
        return 9
    steps = np.abs(np.diff(times)) if len(times) > 1 else np.zeros(1)
    middle, step = (np.sort(values)[len(values) // 2] for values in (times, steps))
    if 1e15 <= middle < 2.2e15 and step < 5e6:  # microseconds since 1970
        return 3
    if step >= 5e5 or middle >= 1e17:
        return 0
    return 6 if 1e12 <= middle < 2.2e12 else 9


def _unstamped(table: Table, values: Floats) -> Trajectory:
    stamps_ns = regular_stamps_ns(len(table), UNSTAMPED_RATE_HZ)
    if values.shape[1] == 7:
        poses = from_xyz_xyzw(stamps_ns, values)
        if poses.rotations is None:
            raise table.error(0, '7 columns that are not x y z qx qy qz qw. Is a column missing?')
        return replace(poses, stamped=False)
    matrices = values.reshape(-1, 3, 4)
    rotations = matrices[:, :, :3].copy()
    with np.errstate(all='ignore'):
        proper = np.abs(rotations @ transposed(rotations) - np.eye(3)).max(axis=(1, 2)) < 0.05
    if not proper.any():
        raise table.error(0, f'12 columns, but no KITTI pose. Name them, as in "{_TUM_HEADER}".')
    rotations[~proper] = np.nan
    return Trajectory(stamps_ns, matrices[:, :, 3], rotations, stamped=False)


def read_stamped_poses(table: Table, *, decimals: int, w_first: bool) -> Trajectory:
    """Rows of time, position and quaternion, in a known unit and order."""
    if table.width < 8:
        raise table.error(0, f'{table.width} columns; expected a time, a position, a quaternion.')
    columns = _EUROC_COLUMNS if w_first else _TUM_COLUMNS
    return from_xyz_xyzw(table.stamps_ns(0, decimals), table.numbers()[:, columns[1:]])


def from_xyz_xyzw(stamps_ns: Ints, values: Floats) -> Trajectory:
    """Poses from (N, 7) rows. Where most quaternions are not of unit length, none is believed."""
    norms = np.sqrt(np.einsum('ij,ij->i', values[:, 3:], values[:, 3:]))
    given = norms[norms > 0]
    if len(given) and np.mean(np.abs(given - 1) > _UNIT_TOLERANCE) > 0.5:
        return Trajectory(stamps_ns, np.where(norms[:, None] > 0, values[:, :3], np.nan), None)
    return Trajectory(stamps_ns, values[:, :3], rotation_from_xyzw(values[:, 3:]))


def tum_text(trajectory: Trajectory, *, metric: bool = True) -> str:
    """`t x y z qx qy qz qw`, with every digit kept."""
    return _heading(trajectory, _TUM_HEADER, metric) + ''.join(
        f'{format_seconds(stamp_ns)} {" ".join(map(repr, row))}\n'
        for stamp_ns, row in _rows(trajectory, [0, 1, 2, 3])
    )


def euroc_text(trajectory: Trajectory, *, metric: bool = True) -> str:
    """`ns,x,y,z,qw,qx,qy,qz`, with every digit kept."""
    return _heading(trajectory, _EUROC_HEADER, metric) + ''.join(
        f'{stamp_ns},{",".join(map(repr, row))}\n'
        for stamp_ns, row in _rows(trajectory, [3, 0, 1, 2])
    )


def _heading(trajectory: Trajectory, columns: str, metric: bool) -> str:
    notes = [_NO_SCALE] * (not metric) + [_NO_ORIENTATIONS] * (trajectory.rotations is None)
    return '\n'.join([*notes, columns, ''])


def _rows(trajectory: Trajectory, from_xyzw: list[int]) -> Iterator[tuple[int, list[float]]]:
    quaternions = xyzw_from_rotation(trajectory.rotations_or_identity)[:, from_xyzw]
    rows = np.hstack([trajectory.positions, quaternions]).tolist()
    return zip(trajectory.stamps_ns.tolist(), rows, strict=True)
