"""What a feature tracker must be told about a sequence, whatever the form of its settings."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from synthnav_ros.core.arrays import Floats
from synthnav_ros.core.camera import Camera
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.sequence import Sequence, read_or_none

CLOSE_BASELINES = 40.0  # ORB-SLAM trusts one view's depth up to this many baselines away
_INDOOR_BASELINE_M = 0.08


@dataclass(frozen=True)
class TrackerSetup:
    """A sequence, with its depth's unit and its channel order as the tracker gets them."""

    sequence: Sequence
    depth_units_per_metre: float
    rgb: bool

    @property
    def camera(self) -> Camera:
        """The calibration."""
        return self.sequence.camera

    @property
    def fps(self) -> int:
        """Trackers count in frames how long to go without a keyframe."""
        return max(1, round(self.sequence.rate_hz or 1))

    @cached_property
    def baseline_m(self) -> float:
        """The virtual baseline at which most of what this sequence sees counts as close."""
        depths_m = _sample_depths_m(self.sequence)
        close_m = float(np.percentile(depths_m, 80)) if len(depths_m) else 0.0
        return max(_INDOOR_BASELINE_M, close_m / CLOSE_BASELINES)

    @property
    def features(self) -> int:
        """At VGA, the usual 1000 drift more in fast turns; 2000 is the usual number for KITTI."""
        return 1500 if self.camera.width * self.camera.height < 450_000 else 2000

    @property
    def baseline_fx(self) -> float:
        """The disparity in pixels at one metre."""
        return float(self.baseline_m * self.camera.fx)

    def intrinsics(self) -> dict[str, float]:
        """By OpenCV's names."""
        camera = self.camera
        if camera.model == 'equidistant' or any(camera.distortion[5:]):
            raise InputError(
                f'Settings cannot be made for this {camera.model} camera. Give --settings.'
            )
        names = ('fx', 'fy', 'cx', 'cy', 'k1', 'k2', 'p1', 'p2', 'k3')
        values = (camera.fx, camera.fy, camera.cx, camera.cy, *camera.padded_distortion)
        return dict(zip(names, map(float, values), strict=False))


def real_text(value: float) -> str:
    """With a decimal point, without which ORB-SLAM3 and ROS refuse a real number."""
    return np.format_float_positional(value, trim='0')


def _sample_depths_m(sequence: Sequence) -> Floats:
    samples = []
    for index in np.unique(np.linspace(0, len(sequence) - 1, 5).astype(int)):
        depth_m = read_or_none(sequence.depth, index)
        if depth_m is not None:
            sample = depth_m[::8, ::8]
            samples.append(sample[np.isfinite(sample)])
    return np.concatenate(samples) if samples else np.empty(0)
