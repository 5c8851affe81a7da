"""Colour, depth, normals and masks as messages."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable
from functools import partial
from io import BytesIO

import cv2
import numpy as np

from synthnav_ros.core.allocator import blank_bytes
from synthnav_ros.core.arrays import Image
from synthnav_ros.core.camera import Camera
from synthnav_ros.core.options.streaming import StreamOptions
from synthnav_ros.core.sequence import Channel, require_size
from synthnav_ros.formats.images import (
    check_png_sums,
    depth_to_units,
    encode_jpeg,
    encode_png,
    read_image_file,
)
from synthnav_ros.stream import cdr
from synthnav_ros.stream.topic import Cue, Stamped, Topic

_LAYOUTS: dict[str, tuple[str, tuple[int, ...]]] = {
    'rgb8': ('u1', (3,)),
    'bgr8': ('u1', (3,)),
    'mono8': ('u1', ()),
    '16UC1': ('<u2', ()),
    '32FC1': ('<f4', ()),
    '32FC3': ('<f4', (3,)),
}
_NO_DATA = np.empty(0, np.uint8)


def raw_topic(
    name: str, frame: str, camera: Camera, encoding: str, fill: Callable[[int, Image], bool]
) -> Topic:
    """A sensor_msgs/Image topic whose pixels `fill` writes straight into the message."""
    dtype, channels = _LAYOUTS[encoding]
    shape = (camera.height, camera.width, *channels)
    size = math.prod(shape) * np.dtype(dtype).itemsize

    def produce(cue: Cue) -> Stamped:
        layout = (camera.height, camera.width, encoding, 0, size // camera.height)
        empty = cdr.message('sensor_msgs/Image', cdr.header(cue.stamp_ns, frame), *layout, _NO_DATA)
        head = _with_length(cdr.serialize(empty), size)
        # rclpy takes only `bytes`, and a BytesIO hands over its buffer as such without a copy.
        buffer = BytesIO(blank_bytes(len(head) + size))
        buffer.write(head)
        pixels = np.frombuffer(buffer.getbuffer(), dtype, offset=len(head)).reshape(shape)
        present = fill(cue.index, pixels)
        del pixels
        return [(cue.stamp_ns, buffer.getvalue())] if present else []

    return Topic(name, 'sensor_msgs/msg/Image', produce, part_of_frame=True, frame_bytes=size)


def _with_length(empty: bytes, size: int) -> bytes:
    """Data is an image message's last field, so it can follow a message serialized without it."""
    return empty[:-4] + size.to_bytes(4, 'little')


def _compressed_topic(
    name: str, frame: str, size: int, compress: Callable[[int], tuple[str, bytes] | None]
) -> Topic:
    def produce(cue: Cue) -> Stamped:
        compressed = compress(cue.index)
        if compressed is None:
            return []
        description, data = compressed
        header = cdr.header(cue.stamp_ns, frame)
        empty = cdr.message('sensor_msgs/CompressedImage', header, description, _NO_DATA)
        return [(cue.stamp_ns, _with_length(cdr.serialize(empty), len(data)) + data)]

    msgtype = 'sensor_msgs/msg/CompressedImage'
    return Topic(name, msgtype, produce, part_of_frame=True, frame_bytes=size)


def color_topics(
    prefix: str, frame: str, camera: Camera, channel: Channel, grey: bool, options: StreamOptions
) -> list[Topic]:
    """One camera's image, raw and compressed."""
    encoding = 'mono8' if grey else 'bgr8' if options.encoding == 'bgr8' else 'rgb8'

    def fill(index: int, out: Image) -> bool:
        present = channel.read_into(index, out)
        if encoding == 'bgr8':
            cv2.cvtColor(out, cv2.COLOR_RGB2BGR, dst=out)
        return present

    def described(file_format: str, data: bytes) -> tuple[str, bytes]:
        # As image_transport words it: the encoding to restore, then OpenCV's view of the file.
        return f'{encoding}; {file_format} compressed {"mono8" if grey else "bgr8"}', data

    def compress(index: int) -> tuple[str, bytes] | None:
        if path := channel.file(index):
            header, data = read_image_file(path)
            require_size((header.height, header.width), (camera.height, camera.width), path)
            if header.plain and header.grey == grey:
                if header.format == 'png':
                    check_png_sums(path, data)
                return described(header.format, data)
        image = channel.read(index)
        if image is None:
            return None
        if options.jpeg_quality:
            return described('jpeg', encode_jpeg(image, options.jpeg_quality))
        return described('png', encode_png(image))

    raw = raw_topic(f'{prefix}/image_raw', frame, camera, encoding, fill)
    return [raw, _compressed_topic(f'{raw.name}/compressed', frame, raw.frame_bytes, compress)]


def depth_topics(frame: str, camera: Camera, channel: Channel, encoding: str) -> list[Topic]:
    """Depth, raw and as compressedDepth."""

    def fill_millimetres(index: int, out: Image) -> bool:
        depth_m = channel.read(index)
        if depth_m is not None:
            out[...] = depth_to_units(depth_m, 1000)
        return depth_m is not None

    fill = channel.read_into if encoding == '32FC1' else fill_millimetres
    raw = raw_topic('camera/depth/image', frame, camera, encoding, fill)
    compress = partial(_compress_depth, channel, encoding)
    return [raw, _compressed_topic(f'{raw.name}/compressedDepth', frame, raw.frame_bytes, compress)]


def _compress_depth(channel: Channel, encoding: str, index: int) -> tuple[str, bytes] | None:
    """A 16-bit PNG behind two constants; metres are restored as a / (value - b)."""
    depth_m = channel.read(index)
    if depth_m is None:
        return None
    a = b = 0.0
    if encoding == '16UC1':
        values = depth_to_units(depth_m, 1000)
    else:
        known_m = depth_m[depth_m > 0]
        far_m = float(known_m.max(initial=1e-3))
        near_m = float(known_m.min(initial=far_m / 2))
        a = 65_000 / (1 / near_m - 1 / far_m)  # this image's range fills the 16 bits
        b = 2 - a / far_m
        with np.errstate(divide='ignore'):
            values = depth_to_units(a / depth_m + b, 1)
    return f'{encoding}; compressedDepth png', struct.pack('<iff', 0, a, b) + encode_png(values)
