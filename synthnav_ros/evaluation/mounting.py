"""From the frame that a system estimates to the camera's optical frame."""

from __future__ import annotations

import numpy as np

from synthnav_ros.core.arrays import Floats
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.geometry import BODY_FROM_OPTICAL, inverse, rigid, xyzw_from_rotation
from synthnav_ros.core.options.scoring import ScoreOptions
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.evaluation.alignment import Moments
from synthnav_ros.evaluation.association import Pairs
from synthnav_ros.evaluation.inputs import Reference
from synthnav_ros.evaluation.metrics import Motion, lengths, median

_SAMPLE = 300
_AGREES, _CLEARLY_BETTER = 0.7, 0.15  # as cosines


def mountings(reference: Reference, options: ScoreOptions) -> dict[str, Floats]:
    """The 4x4 pose of the optical frame in each frame that the options allow."""
    arm_m = options.lever_arm_m
    known = {'optical': rigid(np.eye(3), arm_m), 'body': rigid(BODY_FROM_OPTICAL, arm_m)}
    if reference.sequence and reference.sequence.imu:
        known['imu'] = inverse(reference.sequence.imu.optical_from_imu)
        if options.lever_arm:
            known['imu'][:3, 3] = arm_m
    if options.estimate_axes == 'auto':
        return known
    if options.estimate_axes not in known:
        raise InputError(f'--estimate-axes imu needs a sequence with an IMU; not {reference.name}.')
    return {options.estimate_axes: known[options.estimate_axes]}


def choose_axes(pairs: Pairs, choices: dict[str, Floats]) -> str | None:
    """The axes in which the estimate moves and turns as the truth does; None if none stands out.

    Motion is compared in the moving frame itself, so neither world nor scale matters.
    """
    if len(choices) == 1:
        return next(iter(choices))
    if pairs.truth.rotations is None or pairs.estimate.rotations is None or len(pairs.rows) < 2:
        return None
    starts = np.arange(0, len(pairs.rows) - 1, 1 + len(pairs.rows) // _SAMPLE)
    ends = np.minimum(starts + 1 + len(pairs.rows) // 50, len(pairs.rows) - 1)
    true, estimated = (
        [shift, xyzw_from_rotation(turn)[:, :3]]
        for shift, turn in (Motion(path).steps(starts, ends) for path in pairs[:2])
    )
    crosses = [_agreement(a, b) for a, b in zip(estimated, true, strict=True)]
    crosses = [cross for cross in crosses if cross.any()]
    if not crosses:
        return None
    chosen = None
    for cross in crosses if len(crosses) == 1 else [sum(crosses, np.zeros((3, 3))) / 2, crosses[0]]:
        scores = {name: float((pose[:3, :3] * cross).sum()) for name, pose in choices.items()}
        # Of equals the first is taken, so an IMU that is parallel to the camera adds no lever arm.
        near = [name for name in scores if scores[name] > max(scores.values()) - _CLEARLY_BETTER]
        if chosen is None and scores[near[0]] > _AGREES and len(near) < len(scores):
            chosen = near[0]
    return chosen


def _agreement(estimated: Floats, true: Floats) -> Floats:
    """The mean of a b^T over directions, leaving out steps too small to have one."""
    sizes, true_sizes = lengths(estimated), lengths(true)
    used = (true_sizes > max(0.5 * median(true_sizes), 1e-9)) & (sizes > 0)
    cross: Floats = (estimated[used] / sizes[used, None]).T @ (true[used] / true_sizes[used, None])
    return cross / max(int(used.sum()), 1)


def mounted(poses: Trajectory, frame_from_optical: Floats, scale: float = 1.0) -> Trajectory:
    """The camera's poses; `scale` is metres per unit of the estimate."""
    if np.array_equal(frame_from_optical, np.eye(4)):
        return poses
    return poses.attached(rigid(frame_from_optical[:3, :3], frame_from_optical[:3, 3] / scale))


def arm_scale(pairs: Pairs, frame_from_optical: Floats) -> float:
    """The scale of an estimate that has none of its own, which in turn sizes its lever arm."""
    scale = 1.0
    if frame_from_optical[:3, 3].any():
        scale = Moments().add(pairs).fitted_scale or 1.0
        for _ in range(30):
            camera = pairs._replace(estimate=mounted(pairs.estimate, frame_from_optical, scale))
            scale, before = Moments().add(camera).fitted_scale or 1.0, scale
            if abs(scale - before) < 1e-12 * scale:
                break
    return scale
