"""Sizes beyond which input is refused, each well above real use."""

from pathlib import Path

from synthnav_ros.core.errors import InputError

MAX_IMAGE_PIXELS = 64_000_000
MAX_IMAGE_FILE_BYTES = 512 * 2**20
MAX_TABLE_BYTES = 512 * 2**20
MAX_ROWS = 5_000_000
MAX_DOCUMENT_BYTES = 64 * 2**20  # JSON, loose or inside an archive
MAX_YAML_BYTES = 2**20
MAX_REPLAY_BYTES = 4 * 2**30
MAX_VOCABULARY_BYTES = 2**30  # unpacked; ORBvoc.txt has 145 MB
MAX_NESTING = 50
MAX_STAMP_NS = 2**31 * 10**9 - 1  # a ROS header holds seconds as a signed 32-bit number


def check_file_size(path: Path, limit_bytes: int) -> None:
    """Refuse a file before any of it is read."""
    size = path.stat().st_size
    if size > limit_bytes:
        raise InputError(f'{path}: {size:,} bytes is over the limit of {limit_bytes:,}.')


def check_image_size(width: int, height: int, source: object) -> None:
    """Refuse an image before memory is set aside for it."""
    if not (width > 0 and height > 0 and width * height <= MAX_IMAGE_PIXELS):
        raise InputError(
            f'{source}: an image of {width}x{height} is outside the limit of '
            f'1 to {MAX_IMAGE_PIXELS:,} pixels.'
        )
