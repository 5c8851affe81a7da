"""The Genshin Impact Dataset."""

from __future__ import annotations

import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from synthnav_ros.core.arrays import Ints
from synthnav_ros.core.camera import Camera
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.core.sequence import Sequence
from synthnav_ros.core.stamps import (
    MILLISECOND_NS,
    SECOND_NS,
    nearest,
    regular_stamps_ns,
    stamps_at_rate_ns,
)
from synthnav_ros.formats.calibration import calibrated, fitted
from synthnav_ros.formats.folders import VIDEO_SUFFIXES, find, list_folders, list_names
from synthnav_ros.formats.frames import Frames, files_by_number, numbered_names
from synthnav_ros.formats.images import ColorFiles
from synthnav_ros.formats.notes import FolderFacts, Notes
from synthnav_ros.formats.table import read_table, read_text
from synthnav_ros.formats.truth import PoseFile
from synthnav_ros.formats.video import Video

# A third party's COLMAP calibration of Seq-046, with the first pixel's centre moved to (0, 0).
_INDEPENDENT = Camera(1436, 996, 1042.31, 1042.31, 717.5, 497.5, (-0.0023, 0.0, 0.0, 0.0, 0.0))
_VIDEO_RATE_HZ = 30.0
_SAME_FRAME_NS = 16 * MILLISECOND_NS  # half a video frame
_FRAME_FOLDERS = ('Frames-Sparse', 'Frames-Sprase')  # the dataset's README has both
_TABLES = ('Timestamps.txt', 'Groundtruth-EuRoC.txt', 'Groundtruth-TUM.txt')
_SEQUENCE_NAME = re.compile(r'(?i)seq[-_. ]*\d+')


def detect(path: Path) -> bool:
    """A GID sequence has sparse frames or a Seq-NNN video, which may also be named by itself."""
    if path.is_file():
        return path.suffix.lower() in VIDEO_SUFFIXES and bool(_SEQUENCE_NAME.fullmatch(path.stem))
    if find(path, *_FRAME_FOLDERS):
        return True
    video = _video_file(path)
    if video is None:
        return False
    named_alike = video.stem.lower() == path.resolve().name.lower() and detect(video)
    return bool(named_alike or find(path, *_TABLES[1:]) or (detect(video) and find(path, *_TABLES)))


def read(path: Path, options: ReadOptions) -> Sequence:
    """Read a GID sequence."""
    notes = Notes()
    # The other files beside a lone video, as in a folder of downloads, are not its own.
    in_sequence = path.is_file() and detect(path.parent) and _video_file(path.parent) == path
    folder = path.parent if in_sequence else path
    facts = FolderFacts.read(folder, notes, z_up=False, metric=False)
    own_poses = None if options.poses else _own_poses(folder, facts)
    stamps_ns, color = _frames(path, folder, own_poses, options, notes)
    size = color.size if isinstance(color, Video) else color.header.size
    camera = _camera(folder, size, options, notes)
    poses = (
        PoseFile.in_any_format(options.poses).at_frames(stamps_ns) if options.poses else own_poses
    )
    truth = poses.optical(options, notes) if poses else None
    if truth and not (facts.metric and notes.metric):
        notes.assume('The poses have no metric scale, so scores are aligned by sim3 (--align).')
    return Sequence(
        name=folder.stem if folder.is_file() else folder.resolve().name,
        stamps_ns=stamps_ns,
        camera=camera,
        color=color,
        grey=isinstance(color, ColorFiles) and color.header.grey,
        truth=truth,
        metric=facts.metric and notes.metric,
        z_up=facts.z_up,
        assumptions=notes.assumptions,
        caveats=notes.caveats,
    )


def _video_file(folder: Path) -> Path | None:
    videos = [folder / name for name in list_names(folder, VIDEO_SUFFIXES)]
    named = [video for video in videos if _SEQUENCE_NAME.fullmatch(video.stem)] or videos
    return named[0] if len(named) == 1 else None


def _frames(
    path: Path, folder: Path, poses: PoseFile | None, options: ReadOptions, notes: Notes
) -> tuple[Ints, ColorFiles | Video]:
    sparse = find(folder, *_FRAME_FOLDERS)
    sparse = sparse and (find(sparse, sparse.name) or sparse)  # unzipped into its own name
    file = path if path.is_file() else _video_file(folder)
    listed_ns = _listed_stamps_ns(folder)
    if sparse and options.source != 'video' and not path.is_file() and list_names(sparse):
        notes.assume(f'Frames: the images in {sparse.name} (--source).')
        stamps_ns, files = _sparse_frames(sparse, listed_ns, options, notes)
        return stamps_ns, ColorFiles.of(files)
    if file is None or options.source == 'frames':
        wanted = {'frames': 'images in Frames-Sparse', 'video': 'Seq-NNN.mp4'}
        lacking = wanted.get(options.source) or ' and no '.join(wanted.values())
        raise InputError(f'{path} has no {lacking}. Check the folder, and --source.')
    video = Video(file)
    rate_hz = options.fps or video.rate_hz
    notes.assume(f'Frames: {file.name} (--source), at {rate_hz:.4g} Hz (--fps).')
    if listed_ns is None and poses:
        listed_ns = np.unique(poses.poses.stamps_ns)
    return _video_stamps_ns(len(video), rate_hz, listed_ns, notes), video


def _listed_stamps_ns(folder: Path) -> Ints | None:
    file = find(folder, 'Timestamps.txt')
    if file is None:
        return None
    table = read_table(file)
    stamps_ns = table.stamps_ns(decimals=0)
    if len(table) > 1 and np.ptp(stamps_ns) < 1000 * len(table) and '.' in table.rows[-1]:
        stamps_ns = table.stamps_ns(decimals=9)  # no camera takes frames a microsecond apart
    return stamps_ns[table.time_order(stamps_ns)]


def _sparse_frames(
    folder: Path, listed_ns: Ints | None, options: ReadOptions, notes: Notes
) -> Frames:
    """Match the files to Timestamps.txt by their names, so that a missing one shifts nothing."""
    names = numbered_names(folder)
    numbers = np.array(list(names))
    counted = not re.search(r'\d{9}', names[numbers[-1]])
    rate_hz = options.fps or _VIDEO_RATE_HZ
    origin = min(numbers[0], 1)
    named_ns = stamps_at_rate_ns(numbers - origin, rate_hz) if counted else numbers
    if listed_ns is None:
        meaning = f'video frames from {origin} at {rate_hz:g} Hz (--fps)' if counted else 'ns'
        notes.assume(f'Stamps: there is no Timestamps.txt, so the names count {meaning}.')
        return Frames(named_ns, files_by_number(folder, names, list(names)))
    notes.assume('Stamps: Timestamps.txt (edit or remove that file).')
    step = int(np.gcd.reduce(np.diff(numbers))) or 1
    if counted and (numbers[-1] - numbers[0]) // step + 1 == len(listed_ns):
        evenly = range(numbers[0], numbers[-1] + 1, step)
        return Frames(listed_ns, files_by_number(folder, names, evenly))
    if len(numbers) == len(listed_ns) and (counted or _keeps_pace(named_ns, listed_ns)):
        return Frames(listed_ns, files_by_number(folder, names, list(names)))
    rows = nearest(listed_ns, named_ns)
    unlisted = np.abs(listed_ns[rows] - named_ns) > _SAME_FRAME_NS
    unlisted[1:] |= np.diff(rows) == 0
    for number in numbers[unlisted][:1]:
        raise InputError(
            f'{folder / names[number]} matches no line of Timestamps.txt, which has '
            f'{len(listed_ns)} times for {len(names)} images. '
            'Restore the images or lines that are missing, or remove that file.'
        )
    expected = origin + np.rint(listed_ns * (rate_hz / SECOND_NS)) if counted else listed_ns
    expected = expected.astype(np.int64)
    expected[rows] = numbers
    return Frames(listed_ns, files_by_number(folder, names, expected.tolist()))


def _keeps_pace(named_ns: Ints, listed_ns: Ints) -> bool:
    """Whether every step agrees, however each list was rounded and wherever it starts."""
    return bool((np.abs(np.diff(named_ns) - np.diff(listed_ns)) <= _SAME_FRAME_NS).all())


def _video_stamps_ns(count: int, rate_hz: float, sparse_ns: Ints | None, notes: Notes) -> Ints:
    """Regular stamps, bent so that each sparse frame has exactly its listed one."""
    stamps_ns = regular_stamps_ns(count, rate_hz)
    if sparse_ns is None:
        return stamps_ns
    # Counted step by step, because the rounding of the listed times may add up.
    frames = np.cumsum(np.rint(np.diff(sparse_ns, prepend=0) * (rate_hz / SECOND_NS)))
    frames, rows = np.unique(frames.astype(np.int64), return_index=True)
    inside = (frames >= 0) & (frames < count)
    if frames[-1] >= count + rate_hz:
        notes.warn(
            f'The video ends after {count / rate_hz:.1f} s, but the listed frames go on to '
            f'{sparse_ns[-1] / SECOND_NS:.1f} s. It is cut short, or belongs to another sequence.'
        )
    if not inside.any():
        return stamps_ns
    offsets_ns = sparse_ns[rows[inside]] - stamps_ns[frames[inside]]
    bend_ns = np.rint(np.interp(np.arange(count), frames[inside], offsets_ns)).astype(np.int64)
    return np.asarray(np.maximum(stamps_ns + bend_ns, 0))


def _own_poses(folder: Path, facts: FolderFacts) -> PoseFile | None:
    """The EuRoC file, whose stamps are not rounded, unless only the TUM file has rotations."""
    chosen = None
    for layout in ('euroc', 'tum'):
        path = find(folder, f'Groundtruth-{layout}.txt')
        if path and (chosen is None or chosen.poses.rotations is None):
            file = PoseFile.in_layout(path, layout, may_lack_w=True)
            chosen = file if chosen is None or file.poses.rotations is not None else chosen
    return chosen.without_rotations() if chosen and not facts.orientations else chosen


def _camera(path: Path, size: tuple[int, int], options: ReadOptions, notes: Notes) -> Camera:
    file = (
        options.intrinsics or _find_intrinsics(path.absolute()) or _find_intrinsics(path.resolve())
    )
    if file:
        return calibrated(file, size, notes, (_INDEPENDENT.width, _INDEPENDENT.height))
    notes.warn(
        "No Intrinsics.yaml was found, so the calibration is a third party's estimate from "
        "Seq-046 (f = 1042.31 at 1436x996). Give the dataset's own with --intrinsics FILE."
    )
    return fitted(_INDEPENDENT, size, 'an independent estimate', notes)


def _find_intrinsics(path: Path) -> Path | None:
    """In the sequence, above it, or in a folder of support files beside it."""
    path = path.resolve() if '..' in path.parts else path
    unzipped = path.parent.name.lower().startswith(path.stem.lower())
    root = path.parent.parent if unzipped else path.parent
    with suppress(PermissionError):
        for folder in (path, path.parent, root):
            if file := find(folder, 'Intrinsics.yaml'):
                return file
        found = list(filter(None, map(_support_file, list_folders(root))))
        if len({read_text(file) for file in found}) > 1:
            raise InputError(
                f'{found[0]} and {found[-1]} may both apply. Choose with --intrinsics.'
            )
        return found[0] if found else find(root.parent, 'Intrinsics.yaml')
    return None


def _support_file(folder: Path) -> Path | None:
    """Never the calibration of a neighbouring sequence, which may have another camera."""
    with suppress(PermissionError):
        inner = find(folder, folder.name) or folder
        has_frames = (
            list_folders(inner) or list_names(inner, VIDEO_SUFFIXES) or list_names(inner)[1:]
        )
        return None if has_frames else find(inner, 'Intrinsics.yaml')
    return None
