"""`--degrade`: which frames each effect touches.

Chance depends only on the seed, the effect and a frame's time in the whole sequence, so every
command, start point, stride and thread count gives the same pixels.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from synthnav_ros.core.arrays import Bools, Image, Ints
from synthnav_ros.core.degradation import KINDS, Degradation, parse_degradation
from synthnav_ros.core.options.selection import SelectOptions
from synthnav_ros.core.sequence import Channel, Sequence, read_or_none
from synthnav_ros.core.stamps import SECOND_NS, duration_ns
from synthnav_ros.stream.effects import EFFECTS, Exposure

_BLACKOUT_NS = SECOND_NS // 2


class Degrader:
    """The degradations of one whole sequence, to apply to any selection from it."""

    def __init__(self, whole: Sequence, options: SelectOptions) -> None:
        self._whole, self._seed = whole, options.seed
        asked = (parse_degradation(text) for text in options.degrade)
        self._all = sorted((d for d in asked if d.strength), key=lambda d: KINDS.index(d.kind))

    def undropped(self, rows: Ints) -> Ints:
        """Those of these rows that are not dropped."""
        for drop in (d for d in self._all if d.kind == 'drop'):
            rows = rows[~self._touched(drop, self._whole.stamps_ns[rows])]
        return rows

    def applied(self, sequence: Sequence) -> Sequence:
        """A selection with its colour images degraded. Depth and the truth stay exact."""
        if not any(d.kind in EFFECTS for d in self._all):
            return sequence
        right = sequence.right
        return replace(
            sequence,
            color=_Degraded(sequence.color, self, sequence.stamps_ns, sequence.depth, 0),
            right=right
            and replace(right, color=_Degraded(right.color, self, sequence.stamps_ns, None, 1)),
        )

    def at(self, stamp_ns: int) -> list[Degradation]:
        """The effects on one frame's pixels."""
        stamps_ns = np.array([stamp_ns])
        return [d for d in self._all if d.kind in EFFECTS and self._touched(d, stamps_ns)[0]]

    def bits(self, degradation: Degradation, stamp_ns: int, period_ns: int = 1) -> np.random.PCG64:
        """The chance of one effect on one frame, or on one period of frames."""
        moment = (int(stamp_ns) - int(self._whole.stamps_ns[0])) // period_ns
        return np.random.PCG64([self._seed, KINDS.index(degradation.kind), moment])

    @cached_property
    def typical_depth_m(self) -> float:
        """The median depth of the first frame with any, so that fog suits a room or a valley."""
        for index in range(len(self._whole)):
            depth_m = read_or_none(self._whole.depth, index)
            if depth_m is not None and (depth_m > 0).any():
                return float(np.median(depth_m[depth_m > 0]))
        return 1.0

    def _touched(self, degradation: Degradation, stamps_ns: Ints) -> Bools:
        elapsed_ns = stamps_ns - self._whole.stamps_ns[0]
        touched: Bools = elapsed_ns >= duration_ns(degradation.start_s)
        if degradation.end_s is not None:
            touched &= elapsed_ns < duration_ns(degradation.end_s)
        if degradation.kind in ('drop', 'blackout'):  # their strength is a probability
            period_ns = _BLACKOUT_NS if degradation.kind == 'blackout' else 1
            touched[touched] = [
                int(self.bits(degradation, at, period_ns).random_raw()) / 2**64
                < degradation.strength
                for at in stamps_ns[touched]
            ]
        return touched


@dataclass(eq=False)
class _Degraded(Channel):
    source: Channel
    degrader: Degrader
    stamps_ns: Ints
    depth: Channel | None
    camera_number: int

    def __post_init__(self) -> None:
        self.sequential = self.source.sequential

    def read(self, index: int) -> Image | None:
        def relative_depth() -> Image | None:
            depth_m = self.depth.read(index) if self.depth else None
            return None if depth_m is None else depth_m / np.float32(self.degrader.typical_depth_m)

        image, stamp_ns = self.source.read(index), int(self.stamps_ns[index])
        for degradation in self.degrader.at(stamp_ns):
            bits = self.degrader.bits(degradation, stamp_ns)
            frame = Exposure(degradation.strength, bits, self.camera_number, relative_depth)
            image = None if image is None else EFFECTS[degradation.kind](image, frame)
        return image

    def file(self, index: int) -> Path | None:
        return None if self.degrader.at(int(self.stamps_ns[index])) else self.source.file(index)
