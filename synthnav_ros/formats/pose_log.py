"""Poses in the order of their arrival, kept compactly."""

from __future__ import annotations

from array import array
from bisect import bisect_left
from typing import Any, NamedTuple

import numpy as np

from synthnav_ros.core.arrays import Ints
from synthnav_ros.core.geometry import rotation_from_xyzw
from synthnav_ros.core.stamps import stamp_ns_of
from synthnav_ros.core.trajectory import Trajectory


class Heard(NamedTuple):
    """Poses, when each came, and a number that changes with the frame that they are in."""

    poses: Trajectory
    received_ns: Ints
    maps: Ints


class PoseLog:
    """80 bytes a pose; adding one, or reading the newest, costs the same however many there are."""

    def __init__(self) -> None:
        self.stamps_ns, self._received_ns, self._maps = array('q'), array('q'), array('q')
        self._xyz_xyzw = array('d')
        self._map = 0
        self.frame = ''

    def __len__(self) -> int:
        return len(self.stamps_ns)

    def add(self, header: Any, position: Any, orientation: Any, received_ns: int) -> None:
        """Take the fields of a message."""
        frame = header.frame_id.lstrip('/') or self.frame
        self._map += bool(self.frame) and frame != self.frame
        self.frame = frame
        self.stamps_ns.append(stamp_ns_of(header.stamp))
        self._received_ns.append(received_ns)
        self._maps.append(self._map)
        p, q = position, orientation
        self._xyz_xyzw.extend((p.x, p.y, p.z, q.x, q.y, q.z, q.w))

    def heard(self, first: int = 0) -> Heard:
        """The poses from a row on."""
        stamps_ns, received_ns, maps = (
            np.frombuffer(column[first:], np.int64)
            for column in (self.stamps_ns, self._received_ns, self._maps)
        )
        values = np.frombuffer(self._xyz_xyzw[7 * first :], np.float64).reshape(-1, 7)
        poses = Trajectory(stamps_ns, values[:, :3], rotation_from_xyzw(values[:, 3:]))
        return Heard(poses, received_ns, maps)

    def row_before(self, stamp_ns: int) -> int:
        """The last row before a stamp, or the first."""
        return max(bisect_left(self.stamps_ns, stamp_ns) - 1, 0)

    def row_received_before(self, received_ns: int) -> int:
        """The last row that came before a moment, or the first."""
        return max(bisect_left(self._received_ns, received_ns) - 1, 0)
