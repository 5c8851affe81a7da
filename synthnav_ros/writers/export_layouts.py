"""The names and text files of an exported folder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import yaml

from synthnav_ros.core.arrays import Floats, Ints
from synthnav_ros.core.camera import Camera
from synthnav_ros.core.sequence import Sequence
from synthnav_ros.core.stamps import MILLISECOND_NS, SECOND_NS, format_seconds
from synthnav_ros.formats.trajectories import euroc_text, tum_text

NOTES_FILE = 'synthnav.yaml'
NOTES_MARK = '# Written by synthnav export.\n'
CALIBRATION_FILE = 'Intrinsics.yaml'
ORBSLAM_FILES = {2: 'ORB-SLAM2.yaml', 3: 'ORB-SLAM3.yaml'}
_GID_VIDEO_HZ = 30


class Written(NamedTuple):
    """A frame's stamp and its files, relative to the folder."""

    stamp_ns: int
    color: str
    depth: str | None


@dataclass(frozen=True)
class Layout:
    """Where one dataset keeps things. `stems` names the frames, by number if its flag is set."""

    color_folder: str
    depth_folder: str | None
    tum_truth: str
    euroc_truth: str
    stems: Callable[[Ints, bool], list[str]]
    indexes: Callable[[list[Written]], dict[str, str]]


def _gid_stems(stamps_ns: Ints, numbered: bool) -> list[str]:
    if not numbered:
        return [f'{stamp_ns:012d}' for stamp_ns in stamps_ns.tolist()]
    # GID numbers the frames of its video, so such names tell the time as well.
    ticks = stamps_ns * (_GID_VIDEO_HZ / SECOND_NS)
    whole = np.rint(ticks).astype(np.int64)
    of_video = np.abs(ticks - whole).max() < 0.01 and whole[-1] < 10**6 and np.diff(whole).all()
    return _numbers(whole if of_video else np.arange(len(whole)))


def _tum_stems(stamps_ns: Ints, numbered: bool) -> list[str]:
    if numbered:
        return _numbers(np.arange(len(stamps_ns)))
    return [_tum_seconds(stamp_ns) for stamp_ns in stamps_ns.tolist()]


def _numbers(from_zero: Ints) -> list[str]:
    width = max(4, len(str(from_zero[-1] + 1)))
    return [f'{number + 1:0{width}d}' for number in from_zero.tolist()]


def _tum_seconds(stamp_ns: int) -> str:
    """TUM's six decimals, or nine where the stamp has them."""
    return format_seconds(stamp_ns).removesuffix('000')


def _gid_indexes(frames: list[Written]) -> dict[str, str]:
    return {'Timestamps.txt': ''.join(f'{frame.stamp_ns:012d}\n' for frame in frames)}


def _tum_indexes(frames: list[Written]) -> dict[str, str]:
    # ORB-SLAM's examples skip exactly three lines of an index, and none of the associations.
    header = f'# {{}}\n{NOTES_MARK}# timestamp filename\n'
    rows = [(_tum_seconds(frame.stamp_ns), frame.color, frame.depth) for frame in frames]
    texts = {'rgb.txt': header.format('color images') + ''.join(f'{t} {c}\n' for t, c, _ in rows)}
    if rows := [row for row in rows if row[2]]:
        texts['depth.txt'] = header.format('depth maps') + ''.join(f'{t} {d}\n' for t, _, d in rows)
        texts['associations.txt'] = ''.join(f'{t} {c} {t} {d}\n' for t, c, d in rows)
    return texts


LAYOUTS = {
    'gid': Layout(
        'Frames-Sparse', None, 'Groundtruth-TUM.txt', 'Groundtruth-EuRoC.txt',
        _gid_stems, _gid_indexes,
    ),
    'tum': Layout(
        'rgb', 'depth', 'groundtruth.txt', 'groundtruth-euroc.txt', _tum_stems, _tum_indexes
    ),
}  # fmt: skip


def exported_names() -> set[str]:
    """Whatever an export can put at the top of its folder."""
    names = {NOTES_FILE, CALIBRATION_FILE, *ORBSLAM_FILES.values()}
    for layout in LAYOUTS.values():
        names |= {layout.color_folder, layout.tum_truth, layout.euroc_truth}
        names |= {*layout.indexes([Written(0, 'color', 'depth')]), layout.depth_folder or ''}
    return names


def truth_texts(layout: Layout, sequence: Sequence) -> dict[str, str]:
    """Both formats, with the poses that interpolation at these frames needs."""
    truth, stamps_ns = sequence.truth, sequence.stamps_ns
    if truth is None:
        return {}
    own_ns = truth.stamps_ns
    first_ns, last_ns = stamps_ns[0], stamps_ns[-1]
    if own_ns[-1] < first_ns - MILLISECOND_NS or own_ns[0] > last_ns + MILLISECOND_NS:
        return {}
    truth = truth.around(int(first_ns), int(last_ns))
    title = '# ground truth trajectory' + ', positions only' * (truth.rotations is None)
    return {
        layout.tum_truth: f'{title}\n{NOTES_MARK}{tum_text(truth, metric=sequence.metric)}',
        layout.euroc_truth: euroc_text(truth, metric=sequence.metric),
    }


def calibration_text(camera: Camera) -> str:
    """The format of ROS camera_calibration."""

    def matrix(values: Floats) -> dict[str, Any]:
        return {'rows': len(values), 'cols': values.shape[1], 'data': values.ravel().tolist()}

    distortion = camera.padded_distortion[: 4 if camera.model == 'equidistant' else None]
    document = {
        'image_width': int(camera.width),
        'image_height': int(camera.height),
        'camera_name': 'camera',
        'camera_matrix': matrix(camera.matrix),
        'distortion_model': camera.model,
        'distortion_coefficients': matrix(np.array([distortion], dtype=np.float64)),
        'rectification_matrix': matrix(np.eye(3)),
        'projection_matrix': matrix(camera.matrix @ np.eye(3, 4)),
    }
    return yaml.safe_dump(document, default_flow_style=None, sort_keys=False, width=1000)


def notes_text(sequence: Sequence, depth_units_per_metre: float) -> str:
    """What neither layout can say."""
    notes: dict[str, bool | float] = {'metric': bool(sequence.metric), 'z_up': bool(sequence.z_up)}
    if sequence.truth:
        notes['orientations'] = sequence.truth.rotations is not None
    if sequence.depth:
        notes['depth_units_per_metre'] = float(depth_units_per_metre)
    return NOTES_MARK + yaml.safe_dump(notes, sort_keys=False)
