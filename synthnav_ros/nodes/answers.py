"""Hearing a consumer's answers, on any stamped topic or on TF."""

from __future__ import annotations

import struct
from collections.abc import Callable
from typing import Any

from rclpy.node import Node

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.stamps import SECOND_NS, stamp_ns_of
from synthnav_ros.core.topic_names import split_tf_pair
from synthnav_ros.nodes.session import (
    can_take_raw,
    discover,
    executor_for,
    message_class,
    ros_errors,
    serialized,
    take_backlog,
)

_QUEUE = 100
_STAMP_TYPES = ('std_msgs/Header', 'builtin_interfaces/Time')


class Answers:
    """Passes on their stamps from a hidden node, whose executor has no services to poll."""

    def __init__(self, player: Node, source: str, answered: Callable[[int], None]) -> None:
        topic, pair = split_tf_pair(source)
        self._child = pair[1] if pair else None
        with ros_errors(f'--lockstep {source}'):
            self.topic = player.resolve_topic_name(topic)
        self._answered = answered
        self._node = Node(
            f'_{player.get_name()}_lockstep',
            namespace=player.get_namespace(),
            context=player.context,
            use_global_arguments=False,
            enable_rosout=False,
            start_parameter_services=False,
        )
        self._executor = executor_for(self._node)
        self._subscription: Any = None

    def close(self) -> None:
        """Destroy the hidden node."""
        self._node.destroy_node()

    def connect(self) -> bool:
        """Subscribe once the topic has a publisher, which tells its type."""
        if self._subscription is None and (found := discover(self._node, self.topic, _QUEUE)):
            msgtype, profile = found
            kind = message_class(msgtype)
            if self._child is None:
                self._require_stamp(msgtype, kind)
            callback = self._on_stamped if self._child is None else self._on_tf
            self._subscription = self._node.create_subscription(
                kind, self.topic, callback, profile, raw=self._child is None and can_take_raw(kind)
            )
        return self._subscription is not None

    def listen(self, seconds: float) -> None:
        """Take one answer, if it comes in this time."""
        self.connect()
        self._executor.spin_once(seconds)

    def catch_up(self) -> None:
        """Take all that has arrived."""
        if self.connect():
            take_backlog(self._subscription, self._subscription.callback)

    def publisher_has_left(self) -> bool:
        """Whether the topic had a publisher and has none now."""
        return self._subscription is not None and not self._node.count_publishers(self.topic)

    def _require_stamp(self, msgtype: str, kind: Any) -> None:
        first_field = next(iter(kind.get_fields_and_field_types().values()), None)
        if first_field not in _STAMP_TYPES:
            raise InputError(
                f'--lockstep: {self.topic} is a {msgtype}, which does not start with a header. '
                'Name a stamped topic, or a TF pair as /tf:PARENT.CHILD.'
            )

    def _on_stamped(self, message: Any) -> None:
        data = serialized(message)  # the stamp comes first, so a long path is never deserialized
        seconds, nanoseconds = struct.unpack_from('<iI' if data[1] & 1 else '>iI', data, 4)
        self._answered(seconds * SECOND_NS + nanoseconds)

    def _on_tf(self, message: Any) -> None:
        for transform in message.transforms:
            if transform.child_frame_id.lstrip('/') == self._child:
                self._answered(stamp_ns_of(transform.header.stamp))
