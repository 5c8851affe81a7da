"""TartanAir, version 1."""

from pathlib import Path

import numpy as np

from synthnav_ros.core.arrays import Image, Ints
from synthnav_ros.core.camera import Camera
from synthnav_ros.core.geometry import rigid
from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.core.sequence import RightCamera, Sequence
from synthnav_ros.core.stamps import stamps_at_rate_ns
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.formats.calibration import calibrated, fitted
from synthnav_ros.formats.folders import IMAGE_SUFFIXES, Files, find, list_names, required
from synthnav_ros.formats.frames import (
    files_by_number,
    number_range,
    numbered_names,
)
from synthnav_ros.formats.images import ColorFiles, ValueFiles
from synthnav_ros.formats.notes import Notes
from synthnav_ros.formats.truth import PoseFile

_CAMERA = Camera(640, 480, 320.0, 320.0, 320.0, 240.0)
_RATE_HZ = 10.0
_LEFT_FROM_RIGHT = rigid(np.eye(3), (0.25, 0.0, 0.0))
_UP_FROM_NED = rigid(np.diag([1.0, -1.0, -1.0]))
_SKY_M = 1000.0  # the sky is a dome at about ten times this


def detect(path: Path) -> bool:
    """A TartanAir sequence has left images whose names end in _left."""
    left = find(path, 'image_left')
    return bool(left and list_names(left, [f'_left{suffix}' for suffix in IMAGE_SUFFIXES]))


def read(path: Path, options: ReadOptions) -> Sequence:
    """Read a TartanAir sequence."""
    notes, left = Notes(), required(path, 'image_left')
    names = numbered_names(left)
    numbers = number_range(left, names)
    color = ColorFiles.of(files_by_number(left, names, numbers))
    header, rate_hz = color.header, options.fps or _RATE_HZ
    stamps_ns = stamps_at_rate_ns(np.array(numbers), rate_hz)
    notes.assume(f'Stamps: the dataset has none, so frames are at {rate_hz:g} Hz (--fps).')
    camera = _camera(header.size, options, notes)
    right = _files(path, 'image_right', IMAGE_SUFFIXES, numbers)
    depth, masks = (_files(path, name, ('.npy',), numbers) for name in ('depth_left', 'seg_left'))
    if depth:
        notes.assume(f'Depth: metres (--depth-scale); beyond {_SKY_M:g} m it is sky.')
    truth, ned = _truth(path, stamps_ns, numbers, options, notes)
    return Sequence(
        name=path.resolve().name,
        stamps_ns=stamps_ns,
        camera=camera,
        color=color,
        grey=header.grey,
        depth=ValueFiles(depth, header, _depth_m) if depth else None,
        masks=ValueFiles(masks, header, _ids) if masks else None,
        right=RightCamera(camera, ColorFiles(right, header), _LEFT_FROM_RIGHT) if right else None,
        truth=truth,
        metric=notes.metric,
        z_up=ned,
        assumptions=notes.assumptions,
        caveats=notes.caveats,
    )


def _camera(size: tuple[int, int], options: ReadOptions, notes: Notes) -> Camera:
    if options.intrinsics:
        return calibrated(options.intrinsics, size, notes, (_CAMERA.width, _CAMERA.height))
    return fitted(_CAMERA, size, "the dataset's published values", notes)


def _files(path: Path, name: str, suffixes: tuple[str, ...], numbers: range) -> Files | None:
    folder = find(path, name)
    return files_by_number(folder, numbered_names(folder, suffixes), numbers) if folder else None


def _depth_m(values: Image) -> Image:
    if values.ndim != 2 or values.dtype.kind != 'f':
        raise ValueError('depth must be one floating-point number of metres for each pixel.')
    return np.where((values > 0) & (values <= _SKY_M), values, np.nan).astype(np.float32)


def _ids(values: Image) -> Image:
    if values.ndim != 2 or values.dtype.kind == 'f' or values.min() < 0 or values.max() >= 2**16:
        raise ValueError('a mask must be one whole number from 0 to 65535 for each pixel.')
    return values.astype(np.uint16)


def _truth(
    path: Path, stamps_ns: Ints, numbers: range, options: ReadOptions, notes: Notes
) -> tuple[Trajectory | None, bool]:
    """The poses, and whether their world is known, and so has z up."""
    source = options.poses or find(path, 'pose_left.txt')
    if source is None:
        return None, False
    file = PoseFile.in_any_format(source)
    if len(file.poses) > len(numbers) and not file.poses.stamped:
        notes.warn(f'Only frames {numbers[0]} to {numbers[-1]} of {len(file.poses)} are present.')
    if file.poses.stamped or file.order is None:  # not TartanAir's seven columns, nor its axes
        return file.at_frames(stamps_ns, numbers).optical(options, notes), False
    poses = file.at_frames(stamps_ns, numbers).optical(options, notes, axes='ned')
    return poses.moved(_UP_FROM_NED), True
