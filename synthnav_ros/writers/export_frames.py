"""The frames of a sequence as the bytes of image files."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from synthnav_ros.core.arrays import Image
from synthnav_ros.core.errors import DamagedFrameError
from synthnav_ros.core.options.exporting import ExportOptions
from synthnav_ros.core.parallel import ordered_map
from synthnav_ros.core.sequence import Sequence
from synthnav_ros.formats.images import depth_to_units, encode_jpeg, encode_png, read_image_file
from synthnav_ros.formats.notes import FolderFacts

TUM_UNITS_PER_METRE = FolderFacts.depth_units_per_metre
MAX_DEPTH_UNITS = 2**16 - 1
_JPEG_QUALITY = 95


@dataclass(frozen=True)
class EncodedFrame:
    """One frame's files. Without `color` there is no frame, and `damage` may say why."""

    index: int
    color: bytes | None = None
    suffix: str = ''
    depth: bytes | None = None
    deepest_m: float = 0.0
    lost_depths: int = 0  # pixels whose depth 16 bits cannot hold
    damage: str | None = None


def fitting_units(deepest_m: float) -> float:
    """TUM's depth units per metre, or the finest of 2000, 1000, 500... that reaches this far."""
    most = (MAX_DEPTH_UNITS + 0.25) / max(deepest_m, 1.0)
    power = 10.0 ** math.floor(math.log10(most))
    return min(TUM_UNITS_PER_METRE, max(s * power for s in (0.5, 1, 2, 5) if s * power <= most))


@dataclass(frozen=True, eq=False)
class FrameEncoder:
    """Reads and encodes on every core; a video is still read in order."""

    sequence: Sequence
    options: ExportOptions
    depth_units_per_metre: float

    def frames(self, indexes: Iterable[int]) -> Iterator[EncodedFrame]:
        """These frames, in order."""
        pixels = ordered_map(self._read, indexes, sequential=self.sequence.color.sequential)
        return ordered_map(lambda read: self._encode(*read), pixels)

    def _read(self, index: int) -> tuple[EncodedFrame, Image | None, Image | None]:
        depth = self.sequence.depth
        try:
            # Even a file that is passed through is decoded, as nothing else shows all damage.
            color = self.sequence.color.read(index)
            return self._untouched(index), color, depth.read(index) if depth else None
        except DamagedFrameError as error:
            return EncodedFrame(index, damage=str(error)), None, None

    def _untouched(self, index: int) -> EncodedFrame:
        path = self.sequence.color.file(index)
        if path and not self.options.jpeg_quality:
            header, data = read_image_file(path)
            suffix = 'png' if header.format == 'png' else 'jpg'
            alike = header.plain and header.grey == self.sequence.grey
            if alike and self.options.image_type in ('auto', suffix):
                return EncodedFrame(index, data, suffix)
        return EncodedFrame(index)

    def _encode(
        self, frame: EncodedFrame, color: Image | None, depth_m: Image | None
    ) -> EncodedFrame:
        if color is None:
            return replace(frame, color=None)
        if frame.color is None and self.options.image_type == 'jpg':
            data = encode_jpeg(color, self.options.jpeg_quality or _JPEG_QUALITY)
            frame = replace(frame, color=data, suffix='jpg')
        elif frame.color is None:
            frame = replace(frame, color=encode_png(color), suffix='png')
        if depth_m is None:
            return frame
        units = depth_to_units(depth_m, self.depth_units_per_metre)
        known = np.isfinite(depth_m) & (depth_m > 0)
        return replace(
            frame,
            depth=encode_png(units),
            deepest_m=float(np.max(depth_m, initial=0.0, where=known)),
            lost_depths=int(np.count_nonzero(known) - np.count_nonzero(units)),
        )
