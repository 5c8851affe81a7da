"""A sequence's ground-truth file, or the one given with --poses, under the user's overrides."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from synthnav_ros.core.arrays import Floats, Ints
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.formats.corrections import optical_poses
from synthnav_ros.formats.notes import Notes
from synthnav_ros.formats.table import Table, read_table
from synthnav_ros.formats.trajectories import read_stamped_poses, read_trajectory_file

_MAX_VALUE = 1e15


@dataclass(frozen=True, eq=False)
class PoseFile:
    """Poses as they were read; `order` is that of the quaternions, and None for matrices."""

    path: Path
    poses: Trajectory
    order: str | None
    metric: bool = True  # unless the file says otherwise

    @classmethod
    def in_layout(
        cls, path: Path, layout: Literal['tum', 'euroc'], *, may_lack_w: bool = False
    ) -> PoseFile:
        """A dataset's own file, whose unit and order are known whatever separates its cells."""
        table, euroc = read_table(path), layout == 'euroc'
        decimals = 0 if euroc else 9
        if table.width == 7 and may_lack_w:
            poses = Trajectory(table.stamps_ns(0, decimals), table.numbers()[:, 1:4], None)
        else:
            poses = read_stamped_poses(table, decimals=decimals, w_first=euroc)
        if not poses.valid.any() and np.isfinite(poses.positions).any():
            poses = replace(poses, rotations=None)  # every quaternion is zero
        return cls(path, _checked(poses, table), 'wxyz' if euroc else 'xyzw')

    @classmethod
    def in_any_format(cls, path: Path) -> PoseFile:
        """A file in any trajectory format."""
        file, table = read_trajectory_file(path), read_table(path)
        matrices = table.width == 12 and not file.poses.stamped
        return cls(path, _checked(file.poses, table), None if matrices else file.order, file.metric)

    def without_rotations(self) -> PoseFile:
        """For a file whose quaternions are placeholders."""
        return replace(self, poses=replace(self.poses, rotations=None))

    def at_frames(self, stamps_ns: Ints, numbers: range | None = None) -> PoseFile:
        """Stamp rows that have no times: row N is the Nth frame, or else frame number N."""
        poses = self.poses
        if poses.stamped:
            return self
        if len(poses) != len(stamps_ns):
            if numbers is None or len(poses) <= numbers[-1]:
                raise InputError(
                    f'{self.path} has {len(poses)} poses without times, for '
                    f'{numbers[-1] + 1 if numbers else len(stamps_ns)} frames. '
                    'It needs one row for each frame, or a time in each row (--poses FILE).'
                )
            poses = poses[np.array(numbers)]
        return replace(self, poses=replace(poses, stamps_ns=stamps_ns, stamped=True))

    def optical(
        self,
        options: ReadOptions,
        notes: Notes,
        *,
        axes: str = 'optical',
        inverted: bool = False,
        of: str = 'camera',
    ) -> Trajectory:
        """The poses in optical axes; the keywords are the format's conventions."""
        notes.assume(f'Ground truth: {self.path} (--poses).')
        notes.metric &= self.metric
        if self.poses.rotations is None:
            if inverted != options.invert_poses:
                raise InputError(f'{self.path}: poses without usable rotations cannot be inverted.')
            notes.warn(
                f'The quaternions in {self.path.name} are not of unit length, or are placeholders. '
                'Only its positions are used, so there is no rotation error.'
            )
            return self.poses
        if self.order is None:
            options = replace(options, quaternion_order='auto')
        direction = f'world-to-{of}' if inverted != options.invert_poses else f'{of}-to-world'
        parts = [f'{direction} (--invert-poses)']
        if self.order:
            order = self.order if options.quaternion_order == 'auto' else options.quaternion_order
            parts.append(f'quaternions {order} (--quaternion-order)')
        if of == 'camera':
            used = axes if options.camera_axes == 'auto' else options.camera_axes
            parts.append(f'{used} camera axes (--camera-axes)')
        notes.assume(f'Poses: {", ".join(parts)}.')
        order = self.order or 'xyzw'
        return optical_poses(self.poses, options, order=order, inverted=inverted, axes=axes)


def _checked(poses: Trajectory, table: Table) -> Trajectory:
    # A few stamps repeat in real files; most do once a spreadsheet has rounded them.
    if len(poses) > 2 * len(np.unique(poses.stamps_ns)):
        table.time_order(poses.stamps_ns)
    return without_absurd_values(poses)


def without_absurd_values(poses: Trajectory) -> Trajectory:
    """NaN in place of each, which arithmetic passes on without complaint."""

    def usable(values: Floats) -> Floats:
        return np.where(np.abs(values) < _MAX_VALUE, values, np.nan)

    rotations = None if poses.rotations is None else usable(poses.rotations)
    return replace(poses, positions=usable(poses.positions), rotations=rotations)
