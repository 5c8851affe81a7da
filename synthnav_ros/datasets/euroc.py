"""The EuRoC MAV dataset, in the ASL layout."""

from pathlib import Path

import numpy as np

from synthnav_ros.core.arrays import Floats, Ints
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.geometry import inverse, rigid, rotation_from_xyzw, xyzw_from_rotation
from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.core.sequence import Imu, RightCamera, Sequence
from synthnav_ros.core.stamps import MILLISECOND_NS
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.formats.calibration import calibrated, read_calibration
from synthnav_ros.formats.calibration_yaml import matrix_numbers
from synthnav_ros.formats.documents import read_yaml
from synthnav_ros.formats.folders import find, required
from synthnav_ros.formats.frames import Frames, indexed_frames, note_absent
from synthnav_ros.formats.images import ColorFiles
from synthnav_ros.formats.notes import Notes
from synthnav_ros.formats.table import read_table
from synthnav_ros.formats.truth import PoseFile

_NATIVE_SIZE = (752, 480)


def detect(path: Path) -> bool:
    """A EuRoC sequence, or its mav0 folder, has an index of the first camera's images."""
    return find(path, 'mav0/cam0/data.csv', 'cam0/data.csv') is not None


def read(path: Path, options: ReadOptions) -> Sequence:
    """Read a EuRoC sequence."""
    notes, resolved = Notes(), path.resolve()
    mav = find(path, 'mav0') or path
    stamps_ns, files = _frames(required(mav, 'cam0/data.csv'))
    color = ColorFiles.of(files)
    sensor = required(mav, 'cam0/sensor.yaml')
    body_from_optical = _body_from_sensor(sensor)
    return Sequence(
        name=resolved.parent.name if resolved.name.lower() == 'mav0' else resolved.name,
        stamps_ns=stamps_ns,
        camera=calibrated(options.intrinsics or sensor, color.header.size, notes, _NATIVE_SIZE),
        color=color,
        grey=color.header.grey,
        right=_right(mav, stamps_ns, inverse(body_from_optical), notes),
        imu=_imu(mav, inverse(body_from_optical)),
        truth=_truth(mav, stamps_ns, body_from_optical, options, notes),
        metric=notes.metric,
        z_up=True,
        assumptions=notes.assumptions,
        caveats=notes.caveats,
    )


def _frames(index: Path) -> Frames:
    folder = find(index.parent, 'data') or index.parent / 'data'
    return indexed_frames(read_table(index), folder, decimals=0)


def _body_from_sensor(path: Path) -> Floats:
    try:
        matrix = np.reshape(matrix_numbers(read_yaml(path).get('T_BS', [])), (4, 4))
    except ValueError:
        raise InputError(f'{path}: T_BS must hold the 16 numbers of a 4x4 transform.') from None
    if not (np.abs(matrix) < 1e6).all():
        raise InputError(f'{path}: T_BS holds a value that is not a usable number.')
    exact = rigid(rotation_from_xyzw(xyzw_from_rotation(matrix[:3, :3])), matrix[:3, 3])
    if not np.allclose(matrix, exact, atol=0.01):
        raise InputError(f'{path}: T_BS is not a rotation and a translation, row by row.')
    return exact


def _right(
    mav: Path, stamps_ns: Ints, optical_from_body: Floats, notes: Notes
) -> RightCamera | None:
    index = find(mav, 'cam1/data.csv')
    if index is None:
        return None
    frames, sensor = _frames(index), required(mav, 'cam1/sensor.yaml')
    header = ColorFiles.of(frames.files).header
    # By time: in some sequences one camera has frames that the other lacks.
    files = frames.paired_with(stamps_ns, MILLISECOND_NS)
    note_absent(files, 'right image within 1 ms', notes)
    return RightCamera(
        read_calibration(sensor, _NATIVE_SIZE).resized(*header.size),
        ColorFiles(files, header),
        optical_from_body @ _body_from_sensor(sensor),
    )


def _imu(mav: Path, optical_from_body: Floats) -> Imu | None:
    file = find(mav, 'imu0/data.csv')
    if file is None:
        return None
    table = read_table(file)
    if table.width < 7:
        raise table.error(0, f'{table.width} columns; expected a time, 3 rates, 3 accelerations.')
    stamps_ns, values = table.stamps_ns(decimals=0), table.numbers()
    for row in np.flatnonzero(~np.isfinite(values).all(axis=1))[:1]:
        raise table.error(row, 'a value is not a finite number. Correct or remove the line.')
    order, sensor = table.time_order(stamps_ns), find(mav, 'imu0/sensor.yaml')
    optical_from_imu = optical_from_body @ (_body_from_sensor(sensor) if sensor else np.eye(4))
    return Imu(stamps_ns[order], values[order, 1:4], values[order, 4:7], optical_from_imu)


def _truth(
    mav: Path, stamps_ns: Ints, body_from_optical: Floats, options: ReadOptions, notes: Notes
) -> Trajectory | None:
    if options.poses:
        file = PoseFile.in_any_format(options.poses).at_frames(stamps_ns)
    elif own := find(mav, 'state_groundtruth_estimate0/data.csv'):
        file = PoseFile.in_layout(own, 'euroc')
    else:
        return None
    if options.camera_axes != 'auto' or file.poses.rotations is None:
        return file.optical(options, notes)
    body = file.optical(options, notes, of='body')
    notes.assume(
        "The poses are the IMU body's, and are moved to cam0 by its T_BS "
        "(--camera-axes optical if they are the camera's)."
    )
    return body.attached(body_from_optical)
