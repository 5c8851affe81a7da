"""Image files as channels, and images as file bytes."""

from __future__ import annotations

import struct
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import simplejpeg

from synthnav_ros.core.arrays import Image
from synthnav_ros.core.errors import DamagedFrameError, InputError
from synthnav_ros.core.limits import MAX_IMAGE_FILE_BYTES, check_file_size, check_image_size
from synthnav_ros.core.sequence import Channel, require_size
from synthnav_ros.formats.folders import Files, find

_PNG_START = b'\x89PNG\r\n\x1a\n'
_PNG_END = b'IEND\xaeB`\x82'
_JPEG_START = b'\xff\xd8'
_JPEG_END = b'\xff\xd9'


class ImageHeader(NamedTuple):
    """What a file says of its image; `plain` means 8 bits, no palette and no alpha."""

    format: str
    width: int
    height: int
    grey: bool
    plain: bool

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.width, self.height


def read_image_file(path: Path) -> tuple[ImageHeader, bytes]:
    """The bytes of a complete JPEG or PNG file, checked without decoding them."""
    try:
        if not path.exists():
            path = find(path.parent.parent, f'{path.parent.name}/{path.name}') or path
        check_file_size(path, MAX_IMAGE_FILE_BYTES)
        if not path.is_file():  # reading a pipe or a device might never end
            raise ValueError('it is not a file')
        data = path.read_bytes()
        header = _parse_header(data)
    except OSError as error:
        raise DamagedFrameError(f'{path}: {error.strerror}.') from None
    except (ValueError, struct.error) as error:
        raise DamagedFrameError(f'{path}: not a usable image ({error}).') from None
    check_image_size(header.width, header.height, path)
    return header, data


def _parse_header(data: bytes) -> ImageHeader:
    if data.startswith(_PNG_START):
        if data.rfind(_PNG_END) < 0:
            raise ValueError('the file is cut short')
        width, height, bits, colors = struct.unpack_from('>IIBB', data, 16)
        return ImageHeader('png', width, height, colors in (0, 4), bits == 8 and colors in (0, 2))
    if data.startswith(_JPEG_START):
        # A thumbnail has an end marker too, so look for one after the last scan's start.
        if not data.endswith(_JPEG_END) and data.rfind(_JPEG_END) <= data.rfind(b'\xff\xda'):
            raise ValueError('the file is cut short')
        height, width, colorspace, _ = simplejpeg.decode_jpeg_header(data)
        return ImageHeader('jpeg', width, height, colorspace == 'Gray', plain=True)
    raise ValueError('it is neither JPEG nor PNG' if data else 'the file is empty')


def check_png_sums(path: Path, data: bytes) -> None:
    """Find damage inside a PNG without decoding it. A JPEG has no checksums."""
    at, view = len(_PNG_START), memoryview(data)
    while not data.startswith(_PNG_END, at + 4):
        end = at + 8 + int.from_bytes(view[at : at + 4], 'big')
        sound = zlib.crc32(view[at + 4 : end]).to_bytes(4, 'big') == view[end : end + 4]
        # Decoders pass over a wrong sum in a chunk that holds no pixels.
        if end >= len(data) or not (sound or data[at + 4 : at + 5].islower()):
            raise DamagedFrameError(f'{path}: the image is damaged (a checksum is wrong).')
        at = end + 4


def first_header(paths: Sequence[Path | None], folder: Path) -> ImageHeader:
    """The header of the first usable image, which sets the size of a sequence."""
    problem = InputError(f'{folder}: no images were found.')
    for path in islice(filter(None, paths), 100):
        try:
            return read_image_file(path)[0]
        except DamagedFrameError as error:
            problem = problem if isinstance(problem, DamagedFrameError) else error
    raise problem


def _decode(path: Path, data: bytes, flags: int) -> Image:
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags | cv2.IMREAD_IGNORE_ORIENTATION)
    if image is None:
        raise DamagedFrameError(f'{path}: the image cannot be decoded.')
    return image


@dataclass(frozen=True, eq=False)
class ColorFiles(Channel):
    """Colour or grey images of one size; a path is None where a frame has no image."""

    paths: Sequence[Path | None]
    header: ImageHeader

    @classmethod
    def of(cls, files: Files) -> ColorFiles:
        """Images that all have the size of the first."""
        return cls(files, first_header(files, files.folder))

    def read(self, index: int) -> Image | None:
        size = (self.header.height, self.header.width)
        out = np.empty(size if self.header.grey else (*size, 3), np.uint8)
        return out if self.read_into(index, out) else None

    def read_into(self, index: int, out: Image) -> bool:
        path = self.paths[index]
        if path is None:
            return False
        header, data = read_image_file(path)
        require_size((header.height, header.width), out.shape, path)
        if header.format == 'jpeg':
            try:
                simplejpeg.decode_jpeg(data, 'GRAY' if out.ndim == 2 else 'RGB', buffer=out)
            except ValueError as error:
                raise DamagedFrameError(f'{path}: the image is damaged ({error}).') from None
        elif out.ndim == 2:
            out[...] = _decode(path, data, cv2.IMREAD_GRAYSCALE)
        else:
            cv2.cvtColor(_decode(path, data, cv2.IMREAD_COLOR), cv2.COLOR_BGR2RGB, dst=out)
        return True

    def file(self, index: int) -> Path | None:
        return self.paths[index]


@dataclass(frozen=True, eq=False)
class ValueFiles(Channel):
    """Depth, normals or masks: `convert` turns a file's values into the sequence's.

    It gets an image with its own bit depth, as (H, W) or RGB, or the array of a `.npy` file,
    and raises ValueError for one that it cannot use.
    """

    paths: Sequence[Path | None]
    header: ImageHeader  # of the colour images
    convert: Callable[[Image], Image]

    def read(self, index: int) -> Image | None:
        path = self.paths[index]
        if path is None:
            return None
        values = read_values(path)
        require_size(values.shape, (self.header.height, self.header.width), path)
        try:
            return self.convert(values)
        except ValueError as error:
            raise DamagedFrameError(f'{path}: {error}') from None


def read_values(path: Path) -> Image:
    """An image at its own bit depth, as (H, W) or RGB, or the array in a `.npy` file."""
    if path.suffix.lower() != '.npy':
        image = _decode(path, read_image_file(path)[1], cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
        return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
    try:
        # Mapped, so that a header which claims a huge array costs nothing.
        array = np.lib.format.open_memmap(path, mode='r')
    except Exception as error:  # NumPy's header parser raises many kinds
        raise DamagedFrameError(f'{path}: not a usable array of numbers ({error}).') from None
    if array.dtype.kind not in 'fiu' or array.ndim < 2 or array.shape[2:] not in ((), (1,), (3,)):
        raise DamagedFrameError(f'{path}: {array.dtype} {array.shape} is not an image.')
    check_image_size(array.shape[1], array.shape[0], path)
    return np.array(array[..., 0] if array.shape[2:] == (1,) else array)


def depth_from_units(units_per_metre: float) -> Callable[[Image], Image]:
    """A `convert` for 16-bit depth in which 0 means no return."""

    def convert(values: Image) -> Image:
        if values.dtype != np.uint16 or values.ndim != 2:
            raise ValueError('depth must be a 16-bit grey image.')
        depth_m = values.astype(np.float32)
        depth_m /= np.float32(units_per_metre)
        np.copyto(depth_m, np.nan, where=values == 0)
        return depth_m

    return convert


def depth_to_units(depth_m: Image, units_per_metre: float) -> Image:
    """16-bit depth; what is unknown or does not fit becomes 0, and never wraps."""
    units = np.rint(depth_m * np.float32(units_per_metre))
    return np.where((units > 0) & (units < 2**16), units, 0).astype(np.uint16)


def encode_png(image: Image) -> bytes:
    """A PNG of an RGB, grey or 16-bit image."""
    pixels = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode('.png', pixels)[1].tobytes()


def encode_jpeg(image: Image, quality: int) -> bytes:
    """A JPEG of an RGB or grey image."""
    pixels = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode('.jpg', pixels, [cv2.IMWRITE_JPEG_QUALITY, min(quality, 100)])[1].tobytes()
