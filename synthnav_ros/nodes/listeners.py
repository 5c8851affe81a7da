"""Subscriptions whose type and QoS are discovered: poses and predicted depth."""

from __future__ import annotations

import time
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from synthnav_ros.core.arrays import Image
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.scoring import ScoreOptions
from synthnav_ros.core.sequence import Sequence
from synthnav_ros.core.stamps import duration_ns, stamp_ns_of
from synthnav_ros.evaluation.depth import DepthScore
from synthnav_ros.evaluation.inputs import Estimate
from synthnav_ros.evaluation.playback import Playback, answers
from synthnav_ros.formats.pose_messages import PATH_TYPE, TF_TYPE, PoseSource
from synthnav_ros.nodes.session import (
    can_take_raw,
    discover,
    message_class,
    qos,
    ros_errors,
    serialized,
    take_backlog,
)
from synthnav_ros.stream import cdr

QUEUE = 5000
_LARGE_QUEUES = {PATH_TYPE: 2, 'sensor_msgs/msg/Image': 100}
_DEPTH_TYPES = {'32FC1': 'f4', '64FC1': 'f8', '16UC1': 'u2', 'mono16': 'u2'}
_DEPTH_WAITING = 8


class Listener:
    """Subscribes to serialized messages once a topic has a publisher, which tells its type."""

    def __init__(
        self,
        node: Node,
        topic: str,
        check_type: Callable[[str], None],
        take: Callable[[bytes, str], None],
    ) -> None:
        self._node, self._check_type, self._take = node, check_type, take
        with ros_errors(f'The topic {topic}'):
            self._topic = node.resolve_topic_name(topic)
        self._subscription: Any = None
        self._reliability = None
        self.messages = 0

    @property
    def connected(self) -> bool:
        """Whether the topic has been found."""
        return self._subscription is not None

    def connect(self) -> None:
        """Subscribe; and anew if a best-effort publisher has come, which would go unheard."""
        found = discover(self._node, self._topic, QUEUE)
        if found is None:
            return
        msgtype, profile = found
        if self._reliability in (profile.reliability, ReliabilityPolicy.BEST_EFFORT):
            return
        self._check_type(msgtype)
        if self.connected:
            self._node.destroy_subscription(self._subscription)
        profile.depth = _LARGE_QUEUES.get(msgtype, QUEUE)
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        if {p.qos_profile.durability for p in publishers} == {DurabilityPolicy.TRANSIENT_LOCAL}:
            profile.durability = DurabilityPolicy.TRANSIENT_LOCAL

        def take(message: Any) -> None:
            self.messages += 1
            self._take(serialized(message), msgtype)

        def on_message(message: Any) -> None:
            take(message)
            take_backlog(self._subscription, take)

        self._reliability = profile.reliability
        kind = message_class(msgtype)
        self._subscription = self._node.create_subscription(
            kind, self._topic, on_message, profile, raw=can_take_raw(kind)
        )


class PoseListener(Listener):
    """A pose topic, or a TF pair with the static links that it may need."""

    def __init__(self, node: Node, name: str) -> None:
        self.source = source = PoseSource(name, cdr.TYPESTORE.deserialize_cdr)
        self._path_bytes = 0
        super().__init__(node, source.topic, source.require_type, self._on_message)
        if source.pair:
            node.create_subscription(
                message_class(TF_TYPE),
                f'{source.topic}_static',
                lambda data: source.add(data, TF_TYPE, time.time_ns(), static=True),
                qos(100, latched=True),
                raw=True,
            )

    def estimate(self) -> Estimate:
        """All that has come."""
        return Estimate.of_messages(self.source.recorded())

    @property
    def newest_ns(self) -> int | None:
        """The stamp of the last pose; None for a Path, which may yet be revised."""
        stamps_ns = () if self.source.paths else self.source.log.stamps_ns
        return stamps_ns[-1] if stamps_ns else None

    @property
    def progress(self) -> object:
        """Changes while the system has news, and not while it repeats itself."""
        return self.newest_ns, self._path_bytes

    def _on_message(self, data: bytes, msgtype: str) -> None:
        self._path_bytes = len(data) * (msgtype == PATH_TYPE)
        self.source.add(data, msgtype, time.time_ns())


class DepthListener(Listener):
    """Predicted depth, scored as it comes, so that no image is kept."""

    def __init__(
        self, node: Node, sequence: Sequence, playback: Playback, options: ScoreOptions
    ) -> None:
        super().__init__(node, options.predicted_depth, self._require_image, self._on_message)
        self._sequence, self._playback, self._options = sequence, playback, options
        self._score = DepthScore(sequence, options)
        self._waiting: deque[Any] = deque()
        self._seen: set[tuple[int, int]] = set()
        self.newest_ns: int | None = None

    @property
    def progress(self) -> object:
        """Changes while the system has news."""
        return self.newest_ns

    def score(self) -> DepthScore:
        """Of all that has come."""
        while self._waiting:
            self._add(self._waiting.popleft())
        if self._playback:
            self._score.expected = self._playback.count_sent
        return self._score

    def _require_image(self, msgtype: str) -> None:
        if msgtype != 'sensor_msgs/msg/Image':
            raise InputError(f'--predicted-depth must be an Image topic, not a {msgtype}.')

    def _on_message(self, data: bytes, msgtype: str) -> None:
        image: Any = cdr.TYPESTORE.deserialize_cdr(data, msgtype)
        self.newest_ns = stamp_ns_of(image.header.stamp)
        self._waiting.append(image)
        last = self._playback.last
        # Only the frame's status tells its lap, and that may still be in the queue.
        known = last is not None and last.stamp_ns >= self.newest_ns
        while len(self._waiting) > (0 if known else _DEPTH_WAITING):
            self._add(self._waiting.popleft())

    def _add(self, image: Any) -> None:
        recorded_ns, laps = self._playback.recorded(np.array([stamp_ns_of(image.header.stamp)]))
        max_diff_ns = duration_ns(self._options.max_diff)
        for index in answers(self._sequence.stamps_ns, recorded_ns, max_diff_ns)[0].tolist():
            if (key := (int(laps[0]), index)) not in self._seen:
                self._seen.add(key)
                self._score.add(index, self._metres(image))

    def _metres(self, image: Any) -> Image:
        if image.encoding not in _DEPTH_TYPES:
            raise InputError(f'Predicted depth must be 32FC1 or 16UC1, not {image.encoding!r}.')
        kind = np.dtype('<>'[bool(image.is_bigendian)] + _DEPTH_TYPES[image.encoding])
        row_bytes = image.width * kind.itemsize
        if not 0 < row_bytes <= image.step or not 0 < len(image.data) == image.height * image.step:
            raise InputError("A predicted depth image's size, step and data do not agree.")
        values: Image = image.data.reshape(image.height, -1)[:, :row_bytes].copy().view(kind)
        return values if kind.kind == 'f' else values / (self._options.depth_units or 1000.0)
