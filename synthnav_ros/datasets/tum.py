"""TUM RGB-D."""

import re
from pathlib import Path

from synthnav_ros.core.arrays import Ints
from synthnav_ros.core.camera import Camera
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.core.sequence import Channel, Sequence
from synthnav_ros.core.stamps import MILLISECOND_NS
from synthnav_ros.formats.calibration import calibrated, fitted
from synthnav_ros.formats.folders import find, required
from synthnav_ros.formats.frames import indexed_frames, note_absent
from synthnav_ros.formats.images import ColorFiles, ImageHeader, ValueFiles, depth_from_units
from synthnav_ros.formats.notes import FolderFacts, Notes
from synthnav_ros.formats.table import Table, read_table
from synthnav_ros.formats.truth import PoseFile

_MAX_DEPTH_LAG_NS = 20 * MILLISECOND_NS
_NATIVE_SIZE = (640, 480)
_CAMERAS = {
    '1': Camera(640, 480, 517.306408, 516.469215, 318.643040, 255.313989,
                (0.262383, -0.953104, -0.005358, 0.002628, 1.163314)),
    '2': Camera(640, 480, 520.908620, 521.007327, 325.141442, 249.701764,
                (0.231222, -0.784899, -0.003257, -0.000105, 0.917205)),
    '3': Camera(640, 480, 535.4, 539.2, 320.1, 247.6),
}  # fmt: skip


def detect(path: Path) -> bool:
    """A TUM sequence has an index of its colour images."""
    return find(path, 'rgb.txt') is not None


def read(path: Path, options: ReadOptions) -> Sequence:
    """Read a TUM sequence."""
    notes = Notes()
    index = read_table(required(path, 'rgb.txt'))
    stamps_ns, files = indexed_frames(index, path, decimals=9)
    color = ColorFiles.of(files)
    facts = FolderFacts.read(path, notes, z_up=True)
    poses = _poses(path, stamps_ns, facts, options)
    return Sequence(
        name=path.resolve().name,
        stamps_ns=stamps_ns,
        camera=_camera(path, index, color.header.size, options, notes),
        color=color,
        grey=color.header.grey,
        depth=_depth(path, stamps_ns, color.header, facts, notes),
        truth=poses.optical(options, notes) if poses else None,
        metric=facts.metric and notes.metric,
        z_up=facts.z_up,
        assumptions=notes.assumptions,
        caveats=notes.caveats,
    )


def _camera(
    path: Path, index: Table, size: tuple[int, int], options: ReadOptions, notes: Notes
) -> Camera:
    if file := options.intrinsics or find(path, 'Intrinsics.yaml', 'calibration.txt'):
        return calibrated(file, size, notes, _NATIVE_SIZE)
    for text in (*index.header, path.resolve().name):
        if match := re.search(r'(?<![a-z])(?:fr|freiburg)[_ ]?([123])(?!\d)', text.lower()):
            origin = f"the freiburg{match[1]} camera's published values"
            return fitted(_CAMERAS[match[1]], size, origin, notes)
    raise InputError(
        f"{path}: neither the folder's name nor rgb.txt says fr1, fr2 or fr3. "
        'Give the calibration with --intrinsics FILE.'
    )


def _depth(
    path: Path, stamps_ns: Ints, header: ImageHeader, facts: FolderFacts, notes: Notes
) -> Channel | None:
    index = find(path, 'depth.txt')
    if index is None:
        return None
    frames = indexed_frames(read_table(index), path, decimals=9)
    files = frames.paired_with(stamps_ns, _MAX_DEPTH_LAG_NS)
    notes.assume(f'Depth: {facts.depth_units_per_metre:g} units per metre (--depth-scale).')
    note_absent(files, 'depth within 20 ms', notes)
    return ValueFiles(files, header, depth_from_units(facts.depth_units_per_metre))


def _poses(
    path: Path, stamps_ns: Ints, facts: FolderFacts, options: ReadOptions
) -> PoseFile | None:
    if options.poses:
        return PoseFile.in_any_format(options.poses).at_frames(stamps_ns)
    own = find(path, 'groundtruth.txt')
    file = PoseFile.in_layout(own, 'tum') if own else None
    return file.without_rotations() if file and not facts.orientations else file
