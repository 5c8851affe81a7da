"""IntPhys 2019: objects and occluders in front of a camera that stands still."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from synthnav_ros.core.arrays import Image, Ints
from synthnav_ros.core.camera import Camera
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.geometry import BODY_FROM_OPTICAL
from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.core.sequence import Channel, Sequence
from synthnav_ros.core.stamps import stamps_at_rate_ns
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.datasets.intphys.status import Status, old_release_error, read_status
from synthnav_ros.formats.calibration import calibrated
from synthnav_ros.formats.camera_values import Size
from synthnav_ros.formats.corrections import optical_poses
from synthnav_ros.formats.folders import Files, find, list_files, required
from synthnav_ros.formats.frames import (
    even_numbers,
    files_beside,
    files_by_number,
    note_absent,
    numbered_names,
)
from synthnav_ros.formats.images import ColorFiles, ValueFiles, first_header
from synthnav_ros.formats.notes import Notes
from synthnav_ros.formats.truth import PoseFile

_RATE_HZ = 15.0
_FOV_DEG = 90.0
_NATIVE_SIZE = (288, 288)
_VERSION_1_NAME = re.compile(r'\d+_block_\w+_(train|dev|test)', re.IGNORECASE)
_NO_METADATA = (
    'This clip has no metadata, as in the dev and test sets: its masks are untouched, so their ids '
    'change with every frame, and it has no objects and no ground truth of its own.'
)


def detect(path: Path) -> bool:
    """An IntPhys clip has scene/scene_001.png and so on."""
    folder = find(path, 'scene')
    return bool(folder and any(f.name.lower().startswith('scene_') for f in list_files(folder)))


def read(path: Path, options: ReadOptions) -> Sequence:
    """Read an IntPhys clip."""
    path, notes = path.resolve(), Notes()
    scene = required(path, 'scene')
    names = numbered_names(scene, prefix='scene_')
    numbers = even_numbers(scene, names)
    color = ColorFiles.of(files_by_number(scene, names, numbers))
    status_file = find(path, 'status.json')
    status, possible = read_status(status_file) if status_file else (None, None)
    frames = _frames(names, numbers, status, path)
    depth, masks = (files_beside(find(path, k), numbers, f'{k}_') for k in ('depth', 'masks'))
    _refuse_old_depth(path, depth)
    camera = _camera(color.header.size, status, options, notes)
    rate_hz = options.fps or _RATE_HZ
    stamps_ns = stamps_at_rate_ns(frames, rate_hz)
    notes.assume(
        f'Frame times: {rate_hz:g} Hz; the generator takes every second tick of 30 (--fps).'
    )
    if depth:
        notes.assume(
            'Depth: 65535 minus the value, in millimetres; 0 is no return (--depth-scale).'
        )
        note_absent(depth, 'depth', notes)
    if isinstance(possible, bool):
        notes.assume(f'status.json labels the clip physically {"" if possible else "im"}possible.')
    if status is None:
        notes.warn(_NO_METADATA)
    sequence = Sequence(
        name=_name(path),
        stamps_ns=stamps_ns,
        camera=camera,
        color=color,
        grey=color.header.grey,
        depth=ValueFiles(depth, color.header, _depth_m) if depth else None,
        masks=ValueFiles(masks, color.header, _mask_ids) if masks else None,
        truth=_truth(stamps_ns, numbers, status, options, notes),
        metric=notes.metric,
        z_up=not options.poses,
    )
    if status:
        sequence = _with_actors(sequence, status, frames.tolist(), options, notes)
    return replace(sequence, assumptions=notes.assumptions, caveats=notes.caveats)


def _name(path: Path) -> str:
    """With the split and block, since thousands of clips are called 1."""
    parts = path.parts[-4:]
    splits = [index for index, part in enumerate(parts) if part in ('train', 'dev', 'test')]
    return '-'.join(parts[splits[-1] if splits else -1 :])


def _frames(names: dict[int, str], numbers: range, status: Status | None, path: Path) -> Ints:
    """Each image's place in the clip, from 0."""
    if numbers[0] == 0:
        raise InputError(
            f'{path} has {names[0]}, but IntPhys counts frames from 1. Restore the names.'
        )
    if status and numbers[-1] > len(status.frames):
        raise InputError(
            f'{path / "status.json"} describes {len(status.frames)} frames, but there is '
            f"{names[numbers[-1]]}. Use this clip's own status.json."
        )
    return np.arange(numbers.start - 1, numbers[-1], numbers.step)


def _refuse_old_depth(path: Path, depth: Files | None) -> None:
    if any(_VERSION_1_NAME.fullmatch(name) for name in path.parts[-2:]):
        raise old_release_error(path, 'IntPhys 1.0')
    if depth:
        header = first_header(depth, depth.folder)
        if header.plain or not header.grey:
            release = 'a release with 8-bit depth (IntPhys 1.0, or the generator of May 2019)'
            raise old_release_error(path, release)


def _camera(size: Size, status: Status | None, options: ReadOptions, notes: Notes) -> Camera:
    if options.intrinsics:
        return calibrated(options.intrinsics, size, notes, _NATIVE_SIZE)
    fov_deg, aspect_ratio = (status.fov_deg, status.aspect_ratio) if status else (_FOV_DEG, 1.0)
    notes.assume(
        f'Calibration: a horizontal field of view of {fov_deg:g} degrees, centred on the colour '
        'image; depth and masks lie half a pixel off it (--intrinsics, --focal-scale).'
    )
    (width, height), across = size, 2 * math.tan(math.radians(fov_deg) / 2)
    fx, fy = width / across, height * aspect_ratio / across
    return Camera(width, height, fx, fy, (width - 1) / 2, (height - 1) / 2)


def _truth(
    stamps_ns: Ints, numbers: range, status: Status | None, options: ReadOptions, notes: Notes
) -> Trajectory | None:
    if options.poses:
        rows = range(numbers.start - 1, numbers[-1], numbers.step)
        file = PoseFile.in_any_format(options.poses).at_frames(stamps_ns, rows)
        return file.optical(options, notes)
    if status is None:
        return None
    notes.assume("Poses: the header's camera, which never moves (--poses).")
    count, pose = len(stamps_ns), status.world_from_camera
    rotations = np.tile(pose[:3, :3] @ BODY_FROM_OPTICAL, (count, 1, 1))
    still = Trajectory(stamps_ns, np.tile(pose[:3, 3], (count, 1)), rotations)
    return optical_poses(still, replace(options, quaternion_order='auto'))  # read from angles


def _with_actors(
    sequence: Sequence, status: Status, frames: list[int], options: ReadOptions, notes: Notes
) -> Sequence:
    masks, ids = sequence.masks, 'as in the files, where they change with every frame'
    if masks and not options.raw_masks:
        masks = _LastingIds(masks, status, frames)
        ids = 'sky 1, floor 2, walls 3, object_N 100 + N, occluder_N 200 + N'
    notes.assume(f'Mask ids: {ids} (--raw-masks).')
    scene = cache(lambda index: status.scene(frames[index], options.raw_masks))
    return replace(sequence, masks=masks, scene=scene)


def _depth_m(values: Image) -> Image:
    if values.dtype != np.uint16 or values.ndim != 2:
        raise ValueError('depth must be a 16-bit grey image.')
    depth_m: Image = (65535 - values) / np.float32(1000)
    depth_m[(values == 0) | (values == 65535)] = np.nan
    return depth_m


def _mask_ids(values: Image) -> Image:
    if values.dtype != np.uint8:
        raise ValueError('masks must be an 8-bit image.')
    return (values if values.ndim == 2 else values[..., 0]).astype(np.uint16)


@dataclass(frozen=True, eq=False)
class _LastingIds(Channel):
    """Masks in which an actor keeps one id through the clip."""

    source: Channel
    status: Status
    frames: list[int]

    def read(self, index: int) -> Image | None:
        ids = self.source.read(index)
        return None if ids is None else self.status.mask_table(self.frames[index]).take(ids)
