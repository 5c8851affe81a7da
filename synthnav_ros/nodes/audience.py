"""Whether the subscribers that the player waits for are there."""

from __future__ import annotations

import time

from rclpy.node import Node

from synthnav_ros.core.options.playback import PlaybackOptions
from synthnav_ros.core.status import STATUS_TOPIC
from synthnav_ros.core.topic_names import UNNAMED_NODE, VIEWER_NODE
from synthnav_ros.nodes.publishers import Outlet
from synthnav_ros.nodes.sender import Sender
from synthnav_ros.stream.stream import Stream

_SETTLE_S = 0.25
_NAMING_S = 3.0  # a reader still without a node's name after this is not a ROS node


class Audience:
    """Counts subscribers, but never our own RViz."""

    def __init__(
        self, node: Node, stream: Stream, sender: Sender, options: PlaybackOptions
    ) -> None:
        self._node = node
        self._publishers = publishers = sender.publishers
        self._needed = options.wait_for_subscribers
        listed = [name for name in options.wait_for if name.lstrip('/') != STATUS_TOPIC]
        color = [topic for topic in stream.topics if topic.name.startswith('camera/image_raw')]
        groups = [[t] for t in stream.named(listed, '--wait-for')] or [color or stream.topics]
        self._groups = [[publishers.outlets[topic] for topic in group] for group in groups]
        self._status = sender.status if len(listed) < len(options.wait_for) else None
        self._state: object = None
        self._changed_at = 0.0

    def __str__(self) -> str:
        names = ' and '.join(' or '.join(o.name for o in group) for group in self._groups)
        evaluator = ', and for an evaluator' * bool(self._status)
        return f'{self._needed} subscriber{"s" * (self._needed != 1)} on {names}{evaluator}'

    def settled(self, *also_watched: object) -> bool:
        """Whether they are there, and no match has changed for a moment.

        The moment lets a consumer's other subscriptions match, and its side learn of ours.
        """
        if not self._needed:
            return True
        now = time.monotonic()
        state = (self._publishers.match_counts(), also_watched)
        if state != self._state:
            self._state, self._changed_at = state, now
        quiet_s = now - self._changed_at
        ignored = {VIEWER_NODE, UNNAMED_NODE} if quiet_s < _NAMING_S else {VIEWER_NODE}
        evaluated = self._status is None or self._status.subscribers() > 0
        return quiet_s >= _SETTLE_S and evaluated and self._present(self._needed, ignored)

    def has_left(self) -> bool:
        """Whether a topic that was waited for has nobody left."""
        return not self._present(min(self._needed, 1), {VIEWER_NODE})

    def _present(self, needed: int, ignored: set[str]) -> bool:
        return all(
            sum(self._count(outlet, ignored) for outlet in group) >= needed
            for group in self._groups
        )

    def _count(self, outlet: Outlet, ignored: set[str]) -> int:
        readers = self._node.get_subscriptions_info_by_topic(outlet.unmapped_name)
        others = sum(reader.node_name not in ignored for reader in readers)
        return max(min(outlet.subscribers() - (len(readers) - others), others), 0)
