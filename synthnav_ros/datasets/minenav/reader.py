"""A MineNav folder as a sequence."""

from __future__ import annotations

import math
from dataclasses import replace
from pathlib import Path

import numpy as np

from synthnav_ros.core.camera import Camera
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.core.sequence import Sequence
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.datasets.minenav.depth import DepthFit, fit_depth
from synthnav_ros.datasets.minenav.layout import Layout, read_layout
from synthnav_ros.datasets.minenav.paths import CameraPath, lens_poses
from synthnav_ros.datasets.minenav.shaders import optical_normals
from synthnav_ros.datasets.minenav.sources import DOCUMENT_SUFFIXES, find_paths
from synthnav_ros.datasets.minenav.tables import header_names
from synthnav_ros.datasets.minenav.timing import Timing, time_frames
from synthnav_ros.formats.calibration import calibrated
from synthnav_ros.formats.camera_values import Size
from synthnav_ros.formats.corrections import optical_poses
from synthnav_ros.formats.frames import note_absent
from synthnav_ros.formats.images import ColorFiles, ValueFiles
from synthnav_ros.formats.notes import Notes
from synthnav_ros.formats.table import read_table
from synthnav_ros.formats.truth import PoseFile

_FOV_DEG = 70.0
_QUATERNION_WIDTHS = (8, 17)  # of TUM and EuRoC files
_NO_POSES = (
    'No camera path was found, so there is no ground truth. Give timelines.json, a .mcpr replay, '
    'an Aperture profile or a pose table with --poses.'
)


def read_sequence(folder: Path, options: ReadOptions) -> Sequence:
    """Find the images and the camera's path, time the frames, then fit the depth to them."""
    layout, notes = read_layout(folder, options), Notes()
    numbers, color = np.array(layout.numbers), ColorFiles.of(layout.color)
    given = _ordinary_poses(options)
    span = int(numbers[-1] - numbers[0]) + 1
    paths, passed_over = find_paths(folder, span, options) if given is None else ([], ())
    timing = time_frames(folder, numbers, paths[0] if paths else None, options)
    notes.assume(_lighting(layout))
    camera = _camera(color.header.size, paths[0].fov_deg if paths else (), options, notes)
    notes.assume(timing.assumption)
    notes.caveats += (*passed_over, *timing.caveats)
    if given:
        truth: Trajectory | None = given.optical(options, notes)
        fit = _fit(layout, camera, _telling(truth, given.metric, timing), options, notes)
    else:
        trajectories = [_poses(path, timing, options) for path in paths]
        fit = _fit(layout, camera, trajectories, options, notes)
        truth = _chosen(paths, trajectories, fit, options, notes)
    return Sequence(
        name=f'{folder.parent.name}-' * folder.parent.name.isdecimal() + folder.name,
        stamps_ns=timing.stamps_ns,
        camera=camera,
        color=color,
        grey=color.header.grey,
        depth=ValueFiles(layout.depth, color.header, fit.convert) if layout.depth and fit else None,
        normals=ValueFiles(layout.normals, color.header, optical_normals)
        if layout.normals
        else None,
        truth=truth,
        metric=notes.metric,
        z_up=given is None,
        assumptions=notes.assumptions,
        caveats=notes.caveats,
    )


def _ordinary_poses(options: ReadOptions) -> PoseFile | None:
    file = options.poses
    if not file or file.suffix.lower() in DOCUMENT_SUFFIXES:
        return None
    table = read_table(file)
    if table.width not in _QUATERNION_WIDTHS or header_names(table):
        return None
    return PoseFile.in_any_format(file)


def _lighting(layout: Layout) -> str:
    others = ', '.join(name for name in layout.lightings if name != layout.lighting)
    return f'Colour: {layout.lighting}/{f", not {others}" if others else ""} (--lighting).'


def _camera(size: Size, fov_deg: tuple[float, ...], options: ReadOptions, notes: Notes) -> Camera:
    if options.intrinsics:
        return calibrated(options.intrinsics, size, notes)
    narrowest, widest = min(fov_deg, default=_FOV_DEG), max(fov_deg, default=_FOV_DEG)
    if widest - narrowest > 0.01:
        raise InputError(
            f'The camera path zooms from {narrowest:g} to {widest:g} degrees, which one '
            'calibration cannot describe. Choose another with --camera-path, or give --intrinsics.'
        )
    notes.assume(
        f'Calibration: a vertical field of view of {widest:g} degrees, with square pixels '
        '(--intrinsics, --focal-scale).'
    )
    width, height = size
    focal = height / 2 / math.tan(math.radians(widest) / 2)
    return Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)


def _telling(truth: Trajectory | None, metric: bool, timing: Timing) -> list[Trajectory]:
    """A user's poses at the frames, if they can tell one depth law from the other."""
    usable = truth[truth.valid].sorted() if truth and metric else None
    return (
        [usable.interpolated(timing.stamps_ns)] if usable and usable.rotations is not None else []
    )


def _fit(
    layout: Layout,
    camera: Camera,
    trajectories: list[Trajectory],
    options: ReadOptions,
    notes: Notes,
) -> DepthFit | None:
    if layout.depth is None:
        return None
    fit = fit_depth(list(layout.depth), camera, trajectories, options)
    notes.assume(fit.assumption)
    notes.caveats += fit.caveats
    note_absent(layout.depth, 'depth', notes)
    return fit


def _chosen(
    paths: list[CameraPath],
    trajectories: list[Trajectory],
    fit: DepthFit | None,
    options: ReadOptions,
    notes: Notes,
) -> Trajectory | None:
    """The reading of the camera's path that the depth favours, or else the likeliest."""
    if not paths:
        notes.warn(_NO_POSES)
        return None
    chosen = fit.trajectory if fit else 0
    path = paths[chosen]
    notes.assume(f'Poses: {path.file} (--poses), {path.reading}.')
    notes.assume(f'The lens is {options.eye_height:g} m above the stored positions (--eye-height).')
    if path.doubt and not (fit and fit.confirmed):
        notes.warn(path.doubt)
    return trajectories[chosen]


def _poses(path: CameraPath, timing: Timing, options: ReadOptions) -> Trajectory:
    poses = lens_poses(timing.stamps_ns, path.states(timing.moments), options.eye_height)
    return optical_poses(poses, replace(options, quaternion_order='auto'))  # these are angles
