"""The KITTI odometry benchmark."""

from pathlib import Path

import numpy as np

from synthnav_ros.core.arrays import Floats, Ints
from synthnav_ros.core.camera import Camera
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.geometry import rigid
from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.core.sequence import RightCamera, Sequence
from synthnav_ros.core.stamps import stamps_at_rate_ns
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.formats.calibration import calibrated, fitted, read_calibration_table
from synthnav_ros.formats.camera_values import CameraValues, Size, from_matrix
from synthnav_ros.formats.folders import find, required
from synthnav_ros.formats.frames import (
    files_by_number,
    number_range,
    numbered_names,
)
from synthnav_ros.formats.images import ColorFiles
from synthnav_ros.formats.notes import Notes
from synthnav_ros.formats.table import read_table
from synthnav_ros.formats.truth import PoseFile

_RATE_HZ = 10.0
# Each left folder's row in calib.txt, and its right folder, whose row is the next.
_PAIRS = {'image_0': (0, 'image_1'), 'image_2': (2, 'image_3'), 'image_l': (0, 'image_r')}
# calib.txt names no size, but each recording day has its own focal length.
_NATIVE_SIZES = {718.856: (1241, 376), 721.5377: (1242, 375), 707.0912: (1226, 370)}


def detect(path: Path) -> bool:
    """A KITTI sequence has calib.txt beside its image folders, of which a left one may be named."""
    folder = _sequence_folder(path)
    return bool(find(folder, 'calib.txt', 'times.txt') and find(folder, *_PAIRS))


def read(path: Path, options: ReadOptions) -> Sequence:
    """Read a KITTI sequence."""
    notes, folder = Notes(), _sequence_folder(path)
    left = required(folder, *_PAIRS) if folder == path else path
    row, right_name = _PAIRS[left.name.lower()]
    notes.assume(f'Images: {left.name} (name the folder image_0 or image_2 to choose).')
    names = numbered_names(left)
    numbers = number_range(left, names)
    color = ColorFiles.of(files_by_number(left, names, numbers))
    size, right = color.header.size, None
    calib = required(folder, 'calib.txt')
    own, x_m = _rectified_camera(calib, row, size)
    if options.intrinsics:
        camera = calibrated(options.intrinsics, size, notes, (own.width, own.height))
    else:
        camera = fitted(own, size, f'P{row} in {calib}', notes)
    if right_folder := find(folder, right_name):
        files = files_by_number(right_folder, numbered_names(right_folder), numbers)
        baseline_m = _rectified_camera(calib, row + 1, size)[1] - x_m
        right = RightCamera(camera, ColorFiles(files, color.header), _along_x(baseline_m))
    stamps_ns = _stamps_ns(folder, numbers, options, notes)
    truth = _truth(folder, stamps_ns, numbers, options, notes)
    return Sequence(
        name=folder.resolve().name,
        stamps_ns=stamps_ns,
        camera=camera,
        color=color,
        grey=color.header.grey,
        right=right,
        truth=truth and truth.attached(_along_x(x_m)),  # the poses are camera 0's
        metric=notes.metric,
        assumptions=notes.assumptions,
        caveats=notes.caveats,
    )


def _sequence_folder(path: Path) -> Path:
    return path.absolute().parent if path.name.lower() in _PAIRS else path


def _along_x(x_m: float) -> Floats:
    return rigid(np.eye(3), (x_m, 0.0, 0.0))


def _rectified_camera(calib: Path, row: int, size: Size) -> tuple[Camera, float]:
    """A camera at its published size, and how far it lies to the right of camera 0."""
    table = read_calibration_table(calib)
    projections = table.numbers().tolist()
    if len(projections) <= row or table.width != 12 or not np.isfinite(projections).all():
        raise InputError(f'{calib}: expected a line P{row}: and 12 numbers in each line.')
    source, projection = f'{calib}, line {table.line_numbers[row]}', projections[row]
    values = CameraValues(source, from_matrix(projection, source))
    camera = values.camera(_NATIVE_SIZES.get(round(projection[0], 4), size))
    return camera, -projection[3] / camera.fx


def _stamps_ns(folder: Path, numbers: range, options: ReadOptions, notes: Notes) -> Ints:
    file = find(folder, 'times.txt')
    if file is None:
        rate_hz = options.fps or _RATE_HZ
        notes.assume(f'Stamps: there is no times.txt, so frames are at {rate_hz:g} Hz (--fps).')
        return stamps_at_rate_ns(np.array(numbers), rate_hz)
    table = read_table(file)
    if table.numbers().shape[1] != 1:
        raise table.error(0, 'expected one time in seconds, with a decimal point.')
    stamps_ns = table.stamps_ns()
    for row in np.flatnonzero(np.diff(stamps_ns) <= 0)[:1]:
        raise table.error(row + 1, 'the time repeats or goes back. Line N is frame N: correct it.')
    if len(stamps_ns) == len(numbers):
        return stamps_ns
    if len(stamps_ns) < numbers.stop:
        raise InputError(
            f'{file} has {len(stamps_ns)} times for {numbers.stop} frames. Complete it.'
        )
    notes.warn(f'Only frames {numbers[0]} to {numbers[-1]} of {len(stamps_ns)} are present.')
    return stamps_ns[numbers.start : numbers.stop]


def _truth(
    folder: Path, stamps_ns: Ints, numbers: range, options: ReadOptions, notes: Notes
) -> Trajectory | None:
    name = f'{folder.resolve().name}.txt'
    # The poses are a download of their own, unpacked over the images' tree or beside it.
    trees = ('../..', '../../../../data_odometry_poses/dataset')
    places = [find(folder, 'poses.txt', name), *(find(folder / t, f'poses/{name}') for t in trees)]
    path = options.poses or next(filter(None, places), None)
    if path is None:
        return None
    file = PoseFile.in_any_format(path if options.poses else path.resolve())
    return file.at_frames(stamps_ns, numbers).optical(options, notes)
