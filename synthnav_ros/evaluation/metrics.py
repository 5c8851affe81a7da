"""Errors of aligned pairs."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from synthnav_ros.core.arrays import Floats, Ints
from synthnav_ros.core.geometry import rotate, rotation_angle_rad, transposed
from synthnav_ros.core.stamps import nearest
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.evaluation.association import Pairs, runs_of

STATISTICS = ('rmse', 'mean', 'median', 'std', 'min', 'max')
_STEP_TOLERANCE = 0.1  # evo's
_KITTI_LENGTHS_M = np.arange(100, 801, 100)
_KITTI_STRIDE = 10
_SCALE_WINDOWS = 30
_BLOCK = 4096


class Errors(NamedTuple):
    """Of each pose or step. Both are empty where they cannot be known."""

    translation: Floats
    rotation_deg: Floats


def median(values: Floats | Ints) -> float:
    """0 of nothing. NumPy's own imports its masked arrays, a tenth of a short command."""
    count = len(values)
    middle = [(count - 1) // 2, count // 2]
    return float(np.partition(values, middle)[middle].mean()) if count else 0.0


def statistics(errors: Floats) -> dict[str, float | None]:
    """The usual six; None, never 0, where there are no errors."""
    if not len(errors):
        return dict.fromkeys(STATISTICS)
    rmse = np.sqrt(np.mean(errors**2))
    values = (rmse, errors.mean(), median(errors), errors.std(), errors.min(), errors.max())
    return dict(zip(STATISTICS, map(float, values), strict=True))


def lengths(vectors: Floats) -> Floats:
    """Of each row."""
    result: Floats = np.sqrt(np.einsum('...i,...i->...', vectors, vectors))
    return result


def angles_deg(first: Floats, second: Floats) -> Floats:
    """Between rotations."""
    result: Floats = np.degrees(rotation_angle_rad(_turn_between(first, second)))
    return result


def _turn_between(first: Floats, second: Floats) -> Floats:
    turn: Floats = np.einsum('...ki,...kj->...ij', first, second)
    return turn


def _by_component(values: Floats) -> Floats:
    """Stored so that NumPy loops over the poses, and not over three numbers at a time."""
    return np.asfortranarray(values)


def _take(values: Floats, rows: Ints) -> Floats:
    """Like indexing, but faster, and it keeps the layout of `_by_component`."""
    return values.T.take(rows, axis=-1).T


def position_errors(pairs: Pairs, truth_from_estimate: Floats, scale: float) -> Floats:
    """ATE of each pair under an alignment."""
    aligned = replace(pairs.estimate, rotations=None).moved(truth_from_estimate, scale)
    return lengths(aligned.positions - pairs.truth.positions)


def rotation_errors_deg(pairs: Pairs, truth_from_estimate: Floats) -> Floats:
    """Of each pair, once the estimate's world is turned."""
    if pairs.truth.rotations is None or pairs.estimate.rotations is None:
        return np.empty(0)
    true, estimated = map(_by_component, (pairs.truth.rotations, pairs.estimate.rotations))
    back, angles = transposed(truth_from_estimate[:3, :3]), np.empty(len(true))
    for block in _blocks(len(true)):
        angles[block] = angles_deg(true[block], _turn_between(back, estimated[block]))
    return angles


class Motion:
    """A path's steps, in the axes of the pose at which each starts."""

    def __init__(self, path: Trajectory) -> None:
        self._positions = _by_component(path.positions)
        self._rotations = _by_component(path.rotations_or_identity)

    def steps(self, starts: Ints, ends: Ints) -> tuple[Floats, Floats]:
        """The shift and the turn of each."""
        first = _take(self._rotations, starts)
        shifts = _take(self._positions, ends) - _take(self._positions, starts)
        return rotate(transposed(first), shifts), _turn_between(first, _take(self._rotations, ends))


def relative_errors(pairs: Pairs, scale: float, starts: Ints, ends: Ints) -> Errors:
    """RPE of some steps, on which an alignment acts only by its scale. It needs orientations."""
    if pairs.truth.rotations is None or pairs.estimate.rotations is None:
        return Errors(np.empty(0), np.empty(0))
    true, estimated = Motion(pairs.truth), Motion(pairs.estimate)
    errors = Errors(np.empty(len(starts)), np.empty(len(starts)))
    for block in _blocks(len(starts)):
        true_shift, true_turn = true.steps(starts[block], ends[block])
        shift, turn = estimated.steps(starts[block], ends[block])
        # Turning keeps a length only if the matrix is exact, which in KITTI's files it is not.
        difference = rotate(transposed(true_turn), scale * shift - true_shift)
        errors.translation[block] = lengths(difference)
        errors.rotation_deg[block] = angles_deg(true_turn, turn)
    return errors


def _blocks(count: int) -> list[slice]:
    """Rows in blocks whose matrices stay in the processor's cache."""
    return [slice(first, first + _BLOCK) for first in range(0, count, _BLOCK)]


def travelled(truth: Trajectory, laps: Ints) -> Floats:
    """Path length up to each pose; going back for another lap is no travel."""
    steps = lengths(np.diff(truth.positions, axis=0)) * (np.diff(laps) == 0)
    return np.concatenate([[0.0], np.cumsum(steps)])[: len(truth)]


def consecutive_steps(laps: Ints) -> tuple[Ints, Ints]:
    """From each pair to the next."""
    starts = np.flatnonzero(np.diff(laps) == 0)
    return starts, starts + 1


def steps_of(size: float, along: Floats, stretches: Ints) -> tuple[Ints, Ints]:
    """From every pair to the one that is `size` further along, within one stretch."""
    if not len(along):
        return stretches, stretches
    ends = np.searchsorted(along, along[nearest(along, along + size)])  # the first of equals
    fits = np.abs(along[ends] - along - size) <= _STEP_TOLERANCE * size
    starts = np.flatnonzero(fits & (stretches[ends] == stretches))
    return starts, ends[starts]


def kitti_drift(pairs: Pairs, scale: float, distances: Floats, stretches: Ints) -> Errors:
    """Percent and degrees a metre, of each segment of the KITTI odometry benchmark."""
    grid = np.meshgrid(np.arange(0, len(distances), _KITTI_STRIDE), _KITTI_LENGTHS_M)
    starts, sizes_m = (axis.ravel() for axis in grid)
    ends = np.searchsorted(distances, distances[starts] + sizes_m, side='right')
    usable = np.append(stretches, -1)[ends] == stretches[starts]
    errors = relative_errors(pairs, scale, starts[usable], ends[usable])
    sizes_m = sizes_m[usable][: len(errors.translation)]
    return Errors(100 * errors.translation / sizes_m, errors.rotation_deg / sizes_m)


def local_scales(pairs: Pairs, times_s: Floats, stretches: Ints) -> tuple[Floats, Floats]:
    """Times, and the ratio there of the truth's extent to the estimate's."""
    size = max(len(times_s) // _SCALE_WINDOWS, 5)
    windows = runs_of(np.arange(len(times_s)) // size + stretches)
    paths = [_by_component(path.positions) for path in pairs[:2]]
    measured = [
        (times_s[rows].mean(), *(positions[rows].var(axis=0).sum() for positions in paths))
        for rows in windows
        if 2 * (rows.stop - rows.start) > size
    ]
    middle_s, true, estimated = np.array(measured).reshape(-1, 3).T
    moving = (true > 0.01 * true.sum() / max(len(true), 1)) & (true > 1e-18) & (estimated > 0)
    return middle_s[moving], np.sqrt(true[moving] / estimated[moving])
