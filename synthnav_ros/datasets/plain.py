"""A plain folder of images, or a video, with a calibration file."""

from pathlib import Path

from synthnav_ros.core.arrays import Ints
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.core.sequence import Sequence
from synthnav_ros.core.stamps import regular_stamps_ns
from synthnav_ros.formats.calibration import calibrated
from synthnav_ros.formats.folders import VIDEO_SUFFIXES, find, list_files, list_names
from synthnav_ros.formats.frames import named_frames
from synthnav_ros.formats.images import ColorFiles
from synthnav_ros.formats.notes import Notes
from synthnav_ros.formats.truth import PoseFile
from synthnav_ros.formats.video import Video

_IMAGE_FOLDERS = ('images', 'frames', 'rgb', 'color')
_CALIBRATIONS = [
    f'{stem}.{suffix}'
    for stem in ('intrinsics', 'calibration', 'calib', 'camera', 'camera_info', 'camchain', 'ost')
    for suffix in ('yaml', 'yml', 'json', 'txt')
]


def detect(path: Path) -> bool:
    """Never: a search asks `is_sequence`, and only when it has found no other dataset."""
    return False


def is_sequence(path: Path, options: ReadOptions) -> bool:
    """Whether there are frames here, and a calibration for them."""
    if path.is_file():
        return path.suffix.lower() in VIDEO_SUFFIXES
    has_frames = _image_folder(path) or list_names(path, VIDEO_SUFFIXES)
    return bool(has_frames and _calibration(path, options))


def read(path: Path, options: ReadOptions) -> Sequence:
    """Read the frames, and the truth if there is a groundtruth.txt or --poses."""
    notes = Notes()
    calibration = _calibration(path, options)
    if calibration is None:
        raise InputError(f'{path}: no calibration was found. Give it with --intrinsics FILE.')
    stamps_ns, color = _frames(path, options, notes)
    size = color.size if isinstance(color, Video) else color.header.size
    camera = calibrated(calibration, size, notes)
    source = options.poses or _own_poses(path)
    poses = PoseFile.in_any_format(source).at_frames(stamps_ns) if source else None
    truth = poses.optical(options, notes) if poses else None
    if poses and poses.metric:
        notes.assume('The poses are in metres (--align sim3 if they have no scale).')
    return Sequence(
        name=path.stem if path.is_file() else path.resolve().name,
        stamps_ns=stamps_ns,
        camera=camera,
        color=color,
        grey=isinstance(color, ColorFiles) and color.header.grey,
        truth=truth,
        metric=notes.metric,
        assumptions=notes.assumptions,
        caveats=notes.caveats,
    )


def _image_folder(path: Path) -> Path | None:
    """One picture is a preview or a figure, not a sequence."""
    folders = filter(None, (*(find(path, name) for name in _IMAGE_FOLDERS), path))
    return next((folder for folder in folders if len(list_names(folder)) > 1), None)


def _calibration(path: Path, options: ReadOptions) -> Path | None:
    if options.intrinsics:
        return options.intrinsics
    if path.is_file():
        return find(path.parent, f'{path.stem}.yaml', *_CALIBRATIONS)
    if path.name.lower() in _IMAGE_FOLDERS:
        return find(path, *_CALIBRATIONS) or find(path.absolute().parent, *_CALIBRATIONS)
    return find(path, *_CALIBRATIONS)


def _own_poses(path: Path) -> Path | None:
    """Among other videos, nothing says that the file beside one is its own."""
    only_video = path.is_file() and list_files(path.parent, VIDEO_SUFFIXES) == [path]
    return find(path.parent if only_video else path, 'groundtruth.txt')


def _frames(path: Path, options: ReadOptions, notes: Notes) -> tuple[Ints, ColorFiles | Video]:
    folder = None if options.source == 'video' else _image_folder(path)
    if folder:
        notes.assume(f'Frames: the images in {folder} (--source).')
        stamps_ns, files = named_frames(folder, list_names(folder), options.fps, notes)
        return stamps_ns, ColorFiles.of(files)
    videos = [path] if path.is_file() else list_files(path, VIDEO_SUFFIXES)
    if options.source == 'frames' or not videos:
        wanted = {'frames': 'images', 'video': 'video', 'auto': 'images and no video'}
        raise InputError(f'{path} holds no {wanted[options.source]}. Check the path and --source.')
    if len(videos) > 1:
        raise InputError(f'{path} holds {len(videos)} videos. Name one, like {videos[0]}.')
    video = Video(videos[0])
    notes.assume(f'Frames: the video {video.path} (--source).')
    if options.fps:
        notes.assume(f'Stamps: one frame after another, at {options.fps:g} Hz (--fps).')
        return regular_stamps_ns(len(video), options.fps), video
    notes.assume(f"Stamps: the video's own, from 0, at about {video.rate_hz:.4g} Hz (--fps).")
    return video.times_ns, video
