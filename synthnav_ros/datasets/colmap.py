"""A COLMAP text model beside its images."""

import posixpath
import shlex
from pathlib import Path

import numpy as np

from synthnav_ros.core.camera import Camera
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.core.sequence import Sequence
from synthnav_ros.formats.calibration import calibrated, fitted
from synthnav_ros.formats.camera_values import Size
from synthnav_ros.formats.colmap_text import PosedImage, colmap_cameras, read_colmap_images
from synthnav_ros.formats.folders import find, in_natural_order, list_names, required
from synthnav_ros.formats.frames import Frames, named_frames
from synthnav_ros.formats.images import ColorFiles
from synthnav_ros.formats.notes import Notes
from synthnav_ros.formats.table import read_table
from synthnav_ros.formats.trajectories import from_xyz_xyzw
from synthnav_ros.formats.truth import PoseFile, without_absurd_values

_MODEL_FOLDERS = ('', 'sparse/0/', 'sparse/', 'colmap/sparse/0/')
_IMAGE_FOLDERS = ('images', 'input', 'rgb', 'Frames-Sparse', '.')
_SAME_FOCAL = 0.02


def detect(path: Path) -> bool:
    """A model has its cameras and images, in the folder itself or under sparse/."""
    return _model_folder(path) is not None


def read(path: Path, options: ReadOptions) -> Sequence:
    """Read a model, with the images that it could not place as frames without a pose."""
    notes, model = Notes(), _model_folder(path) or path
    if not find(model, 'images.txt') and find(model, 'images.bin'):
        raise InputError(
            f'{model} is a binary model. Convert it: colmap model_converter --output_type TXT '
            f'--input_path {shlex.quote(str(model))} --output_path {shlex.quote(str(model))}'
        )
    notes.assume(f"Model: {model} (name another model's folder to choose).")
    subfolder, images = _of_one_folder(read_colmap_images(required(model, 'images.txt')), notes)
    project, folder = _image_folder(model, subfolder, images)
    present = {name.lower(): name for name in list_names(folder)}
    images = {present.get(name.lower(), name): image for name, image in images.items()}
    frames = named_frames(
        folder, in_natural_order({*images, *present.values()}), options.fps, notes
    )
    color = ColorFiles.of(frames.files)
    if options.poses:
        poses = PoseFile.in_any_format(options.poses).at_frames(frames.stamps_ns)
    else:
        poses = _model_poses(model, frames, images, notes)
    truth = poses.optical(options, notes, inverted=not options.poses)
    return Sequence(
        name=project.name,
        stamps_ns=frames.stamps_ns,
        camera=_camera(model, images, color.header.size, options, notes),
        color=color,
        grey=color.header.grey,
        truth=truth,
        metric=notes.metric,
        assumptions=notes.assumptions,
        caveats=notes.caveats,
    )


def _model_folder(path: Path) -> Path | None:
    for suffix in ('txt', 'bin'):
        for folder in _MODEL_FOLDERS:
            cameras = find(path, f'{folder}cameras.{suffix}')
            if cameras and find(cameras.parent, f'images.{suffix}'):
                return cameras.parent
    return None


def _of_one_folder(
    images: dict[str, PosedImage], notes: Notes
) -> tuple[str, dict[str, PosedImage]]:
    """A rig has a folder for each camera, and only one camera makes a sequence."""
    first, *others = in_natural_order(set(map(posixpath.dirname, images)))
    if others:
        notes.warn(f'The model has images in several folders. Only those in {first!r} are used.')
    split = ((*posixpath.split(name), image) for name, image in images.items())
    return first, {name: image for folder, name, image in split if folder == first}


def _image_folder(model: Path, subfolder: str, images: dict[str, PosedImage]) -> tuple[Path, Path]:
    """The project's folder, and the one that holds these images."""
    names = {name.lower() for name in images}
    for project in (model.resolve(), *list(model.resolve().parents)[:3]):
        for name in _IMAGE_FOLDERS:
            folder = find(project, posixpath.normpath(posixpath.join(name, subfolder)))
            if folder and names.intersection(map(str.lower, list_names(folder))):
                return project, folder
    raise InputError(
        f'{model}: {posixpath.join(subfolder, min(images))} was not found. '
        'Put the images, or a link to them, in a folder named images beside the model.'
    )


def _model_poses(
    model: Path, frames: Frames, images: dict[str, PosedImage], notes: Notes
) -> PoseFile:
    posed = [(row, images[name]) for row, name in enumerate(frames.files.names) if name in images]
    if len(posed) < len(frames.files):
        notes.assume(
            f'{len(frames.files) - len(posed)} images are not in the model: they have no pose.'
        )
    notes.assume('A model has no metric scale, so scores are aligned by sim3 (--align).')
    stamps_ns = frames.stamps_ns[[row for row, _ in posed]]
    poses = from_xyz_xyzw(stamps_ns, np.array([image.xyz_xyzw for _, image in posed]))
    return PoseFile(
        required(model, 'images.txt'), without_absurd_values(poses), 'wxyz', metric=False
    )


def _camera(
    model: Path, images: dict[str, PosedImage], size: Size, options: ReadOptions, notes: Notes
) -> Camera:
    if options.intrinsics:
        return calibrated(options.intrinsics, size, notes)
    file = required(model, 'cameras.txt')
    known = colmap_cameras(read_table(file))
    used = {image.camera_id for image in images.values()}
    for identifier in sorted(used - known.keys()):
        raise InputError(f'{file}: images.txt uses camera {identifier}, which is missing here.')
    cameras = sorted((known[i].camera(size) for i in sorted(used)), key=lambda camera: camera.fx)
    if len(cameras) == 1:
        return fitted(cameras[0], size, str(file), notes)
    # Unless told otherwise, COLMAP calibrates every image by itself.
    middle = cameras[len(cameras) // 2]
    if any(abs(camera.fx / middle.fx - 1) > _SAME_FOCAL for camera in cameras):
        notes.warn(
            f'The model has {len(cameras)} cameras, with focal lengths from {cameras[0].fx:g} to '
            f'{cameras[-1].fx:g}. One is used for every frame (--intrinsics).'
        )
    return fitted(middle, size, f'the middle one of {len(cameras)} cameras in {file}', notes)
