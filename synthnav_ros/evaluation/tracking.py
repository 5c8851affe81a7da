"""Which poses are real: lost and frozen ones go, and laps and map resets are found."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from synthnav_ros.core.arrays import Bools, Ints
from synthnav_ros.core.options.scoring import ScoreOptions
from synthnav_ros.core.stamps import duration_ns, nearest
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.evaluation.association import pick
from synthnav_ros.evaluation.inputs import Estimate, Reference
from synthnav_ros.evaluation.metrics import angles_deg, lengths, median
from synthnav_ros.evaluation.playback import Playback

_STILL_M, _STILL_DEG = 0.005, 0.5  # motion capture jitters less than this
_NEAR_ORIGIN = 0.25


@dataclass(frozen=True, eq=False)
class Track:
    """The valid poses at recorded stamps, sorted within each lap, and a count of the others."""

    poses: Trajectory
    rows: Ints  # in the estimate
    laps: Ints
    clock_ns: Ints  # rises through the laps; under a player, the stamps that were sent
    segments: Ints  # rises where the estimate starts afresh
    resets: Ints  # the first row of each new map
    invalid: int
    frozen: int
    outside: int


def follow(
    reference: Reference, estimate: Estimate, options: ScoreOptions, playback: Playback | None
) -> Track:
    """Sort out an estimate."""
    sent_ns = estimate.poses.stamps_ns + duration_ns(options.stamp_offset)
    recorded_ns, laps = playback.recorded(sent_ns) if playback else (sent_ns, restarts(sent_ns))
    poses = replace(estimate.poses, stamps_ns=recorded_ns)
    valid = poses.valid
    inside = in_span(reference, recorded_ns, options)
    rows = np.lexsort((recorded_ns, laps))
    rows = rows[(valid & inside)[rows]]
    poses = pick(poses, rows)
    poses = poses.inverted() if options.invert_estimate else poses
    stale = _stale(reference, poses, laps[rows])
    if stale.any():
        poses, rows = poses[~stale], rows[~stale]
    laps = laps[rows]
    new_lap = np.diff(laps, prepend=laps[:1]) != 0
    reset = _jumps_to_origin(reference.truth, poses) & (playback is not None or ~new_lap)
    if estimate.maps is not None:
        reset |= np.diff(estimate.maps[rows], prepend=estimate.maps[rows[:1]]) != 0
    return Track(
        poses,
        rows,
        laps,
        clock_ns=sent_ns[rows] if playback else _unrolled(poses.stamps_ns, new_lap),
        segments=np.cumsum(reset if playback else reset | new_lap),
        resets=np.flatnonzero(reset),
        invalid=int((inside & ~valid).sum()),
        frozen=int(stale.sum()),
        outside=int((~inside).sum()),
    )


def in_span(reference: Reference, recorded_ns: Ints, options: ScoreOptions) -> Bools:
    """Which stamps were selected."""
    slack_ns = duration_ns(options.max_diff)
    late = recorded_ns > reference.last_ns + slack_ns
    return ~((late | (recorded_ns < reference.first_ns - slack_ns)) & reference.clips)


def restarts(stamps_ns: Ints) -> Ints:
    """Number the runs that were joined into one estimate. Rows merely out of order are one run."""
    steps_ns = np.diff(stamps_ns, prepend=stamps_ns[:1])
    back = steps_ns < -1.5 * median(np.abs(steps_ns))
    return np.cumsum(back & (3 * back.sum() < len(back)) & (median(steps_ns) >= 0))


def _unrolled(stamps_ns: Ints, new_lap: Bools) -> Ints:
    steps_ns = np.diff(stamps_ns, prepend=stamps_ns[:1])
    unrolled_ns: Ints = stamps_ns[:1] + np.cumsum(
        np.where(new_lap, int(median(steps_ns[~new_lap])), steps_ns)
    )
    return unrolled_ns


def _stale(reference: Reference, poses: Trajectory, laps: Ints) -> Bools:
    """Poses that only stand in for one: repeats while the truth moves, and stray identities."""
    stale = np.zeros(len(poses), bool)
    if len(poses) < 2 or not reference.truth:
        return stale
    steps = lengths(np.diff(poses.positions, axis=0))
    rotations = poses.rotations_or_identity
    rows = np.flatnonzero((steps == 0) & (np.diff(laps) == 0)) + 1
    rows = rows[(rotations[rows] == rotations[rows - 1]).all(axis=(1, 2))]
    if len(rows):
        stale[rows] = _truth_moves(reference, poses.stamps_ns, rows)
    identity = lengths(poses.positions) == 0
    identity[identity] = (rotations[identity] == np.eye(3)).all(axis=(1, 2))
    stale[:-1] |= identity[:-1] & stale[1:]
    skip = lengths(poses.positions[2:] - poses.positions[:-2])
    stray = np.minimum(steps[:-1], steps[1:]) > 3 * np.maximum(skip, median(steps))
    stale[1:-1] |= identity[1:-1] & stray
    return stale


def _truth_moves(reference: Reference, stamps_ns: Ints, repeats: Ints) -> Bools:
    """For each repeated row, whether the truth moves at any time while that pose is repeated."""
    truth = reference.truth
    starts = np.diff(repeats, prepend=-2) > 1
    runs = np.cumsum(starts) - 1
    now = truth[nearest(truth.stamps_ns, stamps_ns[repeats])]
    then = truth[nearest(truth.stamps_ns, stamps_ns[repeats[starts] - 1])[runs]]
    still = _STILL_M if reference.metric else 1e-3 * np.ptp(truth.positions, axis=0).max()
    moved = lengths(now.positions - then.positions) > still
    moved |= angles_deg(now.rotations_or_identity, then.rotations_or_identity) > _STILL_DEG
    moves: Bools = (np.bincount(runs, moved) > 0)[runs]
    return moves


def _jumps_to_origin(truth: Trajectory, poses: Trajectory) -> Bools:
    """Unannounced resets: the estimate leaps to its origin, and the truth is somewhere else."""
    reset = np.zeros(len(poses), bool)
    if len(poses) < 3 or not truth:
        return reset
    reach, step = lengths(poses.positions), median(lengths(np.diff(poses.positions, axis=0)))
    leaps = np.flatnonzero((reach[1:] < _NEAR_ORIGIN * reach[:-1]) & (reach[:-1] > 3 * step)) + 1
    if not len(leaps):
        return reset
    true = truth.positions[nearest(truth.stamps_ns, poses.stamps_ns)]
    start = 0
    for row in leaps.tolist():
        before = slice(max(start, row - 200), row)
        true_extent, extent = (lengths(np.ptp(p[before], axis=0)) for p in (true, poses.positions))
        if reach[start] < _NEAR_ORIGIN * reach[row - 1]:
            # A loop closure also leaps to the origin, but there the truth is back at its start.
            away = lengths(true[row] - true[start]) * extent
            reset[row] = _NEAR_ORIGIN * away > (reach[row] + reach[start]) * true_extent + (
                _NEAR_ORIGIN * step * true_extent
            )
        else:
            reset[row] = reach[row] == 0
        start = row if reset[row] else start
    return reset
