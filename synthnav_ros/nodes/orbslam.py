"""The ORB-SLAM node. It runs in a process of its own: the library is GPL, and can exit or crash.

Poses on `slam/pose` are of the optical frame; each new map has a frame name of its own. Every
frame is answered on `slam/processed`, tracked or not, once mapping has caught up with it, so that
in lock-step the score does not depend on the machine's load.
"""

from __future__ import annotations

import argparse
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from synthnav_ros.core import arrays
from synthnav_ros.core.interrupts import noting_interrupts
from synthnav_ros.core.options.node import NodeOptions
from synthnav_ros.core.stamps import SECOND_NS, stamp_ns_of
from synthnav_ros.nodes.session import executor_for, open_node, qos
from synthnav_ros.stream import cdr

_QUEUE = 2  # like a live camera's consumer: played too fast, it skips frames instead of lagging
_MAPPING_POLL_S = 0.004  # its idle threads look for work every 3 ms
_MAPPING_PATIENCE_S = 5.0
_PIXEL_TYPES = {'32FC1': np.float32, '16UC1': np.uint16}


class Backend(Protocol):
    """One version of ORB-SLAM, made from a vocabulary, a settings and a trajectory file."""

    maps: int  # how many it has started
    pid: int  # of the process that holds its threads

    def track(
        self, image: arrays.Image, depth: arrays.Image | None, seconds: float
    ) -> arrays.Floats | None:
        """The optical frame's 4x4 pose in the current map, or None while lost."""

    def finish(self) -> None:
        """Stop, and save the loop-closed trajectory."""


class _Mapping:
    """The threads that ORB-SLAM has started. It has no call that says whether they are busy."""

    def __init__(self, pid: int) -> None:
        threads = Path(f'/proc/{pid}/task').iterdir()
        self._files = [thread / 'stat' for thread in threads if thread.name != str(pid)]

    def busy(self) -> bool:
        """Whether one is running, or waiting for a core."""
        with suppress(OSError):
            return any(b') R ' in file.read_bytes() for file in self._files)
        return False


class OrbSlamNode:
    """Pairs colour with depth of the same stamp, and hands them to the back end."""

    def __init__(self, node: Node, backend: Backend, mapping: _Mapping, *, rgbd: bool) -> None:
        self._backend, self._mapping = backend, mapping
        self._executor = executor_for(node)
        self._unanswered: Header | None = None
        self._tracked_at = 0.0
        self._pose = node.create_publisher(PoseStamped, 'slam/pose', qos(1000))
        self._processed = node.create_publisher(Header, 'slam/processed', qos(1000))
        self._colors: deque[Image] = deque(maxlen=10)
        self._depths: deque[Image] = deque(maxlen=10)
        on_color = self._on_color if rgbd else self._track
        node.create_subscription(Image, 'camera/image_raw', on_color, qos(_QUEUE))
        if rgbd:
            node.create_subscription(Image, 'camera/depth/image', self._on_depth, qos(_QUEUE))

    def spin_once(self) -> None:
        """Track a frame if one has come, and answer the last when mapping is at rest."""
        self._executor.spin_once(_MAPPING_POLL_S if self._unanswered else 0.05)
        waited_s = time.monotonic() - self._tracked_at
        if not self._unanswered or waited_s < _MAPPING_POLL_S:
            return
        if waited_s > _MAPPING_PATIENCE_S or not self._mapping.busy():
            self._answer()

    def _answer(self) -> None:
        if self._unanswered:
            self._processed.publish(self._unanswered)
        self._unanswered = None

    def _on_color(self, color: Image) -> None:
        self._colors.append(color)
        for depth in [d for d in self._depths if d.header.stamp == color.header.stamp][:1]:
            self._track(color, depth)

    def _on_depth(self, depth: Image) -> None:
        self._depths.append(depth)
        for color in [c for c in self._colors if c.header.stamp == depth.header.stamp][:1]:
            self._track(color, depth)

    def _track(self, color: Image, depth: Image | None = None) -> None:
        self._answer()  # without lock-step, frames do not wait for mapping
        stamp_ns = stamp_ns_of(color.header.stamp)
        pose = self._backend.track(_pixels(color), depth and _pixels(depth), stamp_ns / SECOND_NS)
        if pose is not None:
            frame = 'map' if self._backend.maps == 1 else f'map_{self._backend.maps}'
            fields = (cdr.header(stamp_ns, frame), cdr.pose(cdr.xyz_xyzw(pose)))
            self._pose.publish(cdr.serialize(cdr.message('geometry_msgs/PoseStamped', *fields)))
        self._unanswered, self._tracked_at = color.header, time.monotonic()


def _pixels(image: Image) -> Any:
    """As they came: the settings know the channel order and the depth's unit."""
    values = np.frombuffer(image.data, _PIXEL_TYPES.get(image.encoding, np.uint8))
    return values.reshape(image.height, image.width, -1).squeeze()


def _open_backend(arguments: argparse.Namespace) -> Backend:
    if arguments.orbslam2:
        from synthnav_ros.nodes.orbslam2 import OrbSlam2

        return OrbSlam2(arguments.orbslam2, arguments.sensor, arguments.files)
    from synthnav_ros.nodes.orbslam3 import OrbSlam3

    return OrbSlam3(arguments.sensor, arguments.files)


def main() -> None:
    """Track until a signal, then save the final trajectory."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument('sensor', choices=('mono', 'rgbd'))
    parser.add_argument('files', type=Path, nargs=3, help='vocabulary, settings, trajectory')
    parser.add_argument('--orbslam2', type=Path, metavar='SHIM', help='in place of ORB-SLAM3')
    parser.add_argument('--ros-args', nargs=argparse.REMAINDER, default=[])
    arguments = parser.parse_args()
    with noting_interrupts() as signals:
        backend = _open_backend(arguments)  # first, so that no frame waits for the vocabulary
        mapping = _Mapping(backend.pid)  # before ROS adds threads of its own
        with open_node('orbslam', NodeOptions(ros_args=tuple(arguments.ros_args))) as node:
            slam = OrbSlamNode(node, backend, mapping, rgbd=arguments.sensor == 'rgbd')
            while not signals:
                slam.spin_once()
        backend.finish()


if __name__ == '__main__':
    main()
