"""Telling a SLAM system that hangs from one that is only lost."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.srv import GetParameterTypes
from rclpy.node import Node
from std_msgs.msg import Float64, String

from synthnav_ros.core.stamps import MILLISECOND_NS, SECOND_NS
from synthnav_ros.core.status import STATUS_TOPIC, FrameSent, decode_status
from synthnav_ros.core.topic_names import UNNAMED_NODE, VIEWER_NODE
from synthnav_ros.nodes.answers import Answers
from synthnav_ros.nodes.session import qos

# Silence is counted in beats, not read from a clock, so that our own stalls do not count.
_BEAT_S = 0.25


class _Ping:
    """A node that is stuck in a callback also stops serving its parameters."""

    def __init__(self, node: Node, target: str) -> None:
        self._client = node.create_client(GetParameterTypes, f'{target}/get_parameter_types')
        self._requests: list[Any] = []
        self.has_answered = False
        self.silent_beats = 0

    def beat(self) -> None:
        if any(request.done() for request in self._requests):
            self.has_answered, self.silent_beats = True, 0
            for request in self._requests:
                self._client.remove_pending_request(request)
            self._requests.clear()
        else:
            self.silent_beats += self.has_answered  # some nodes never serve them
        if self._client.service_is_ready() and (self.has_answered or len(self._requests) < 100):
            self._requests.append(self._client.call_async(GetParameterTypes.Request()))


class _Debt:
    """The frames sent since a system that answers every frame last did."""

    def __init__(self, is_whole: Callable[[int], bool], *, lockstep: bool) -> None:
        self._is_whole, self._lockstep = is_whole, lockstep
        self._answered_ns = -SECOND_NS  # well before any frame, of which the first may be at 1 ns
        self.frames: list[FrameSent] = []
        self.silent_beats = 0

    def add(self, frame: FrameSent) -> None:
        if frame.stamp_ns > self._answered_ns + MILLISECOND_NS:  # its answer may be heard first
            self.frames.append(frame)

    def answered(self, stamp_ns: int) -> None:
        if stamp_ns == self._answered_ns:
            return
        self._answered_ns, self.silent_beats = stamp_ns, 0
        # In lock-step, a later frame that was heard of first is still owed. Otherwise it may
        # have been skipped; and an answer with a stamp of its own could be for any frame.
        named = [f for f in self.frames if abs(f.stamp_ns - stamp_ns) <= MILLISECOND_NS]
        later = self.frames[self.frames.index(named[0]) + 1 :] if named else []
        self.frames = later if self._lockstep else []

    def beat(self) -> None:
        # A frame without its depth is never answered. Finding that out means reading it.
        if self.silent_beats == 1 and self.frames:
            while self.frames and not self._is_whole(self.frames[0].recorded_ns):
                del self.frames[0]
        self.silent_beats = self.silent_beats + 1 if self.frames else 0


class Vitals:
    """What the ROS graph shows of the system and the player. Call `attend` often."""

    def __init__(
        self,
        node: Node,
        inputs: list[str],
        answers: str,
        is_whole: Callable[[int], bool],
        *,
        lockstep: bool,
    ) -> None:
        self._node, self._inputs = node, inputs  # graph queries apply the remappings themselves
        node.create_subscription(DiagnosticArray, '/diagnostics', self._on_diagnostics, 10)
        node.create_subscription(String, STATUS_TOPIC, self._on_status, qos(100, latched=True))
        node.create_subscription(Float64, 'evaluation/ate', self._on_score, qos(1, latched=True))
        self._debt = _Debt(is_whole, lockstep=lockstep)
        self._answers = Answers(node, answers, self._debt.answered) if answers else None
        self._ping: _Ping | None = None
        self._beat_at = 0.0
        self.player_is_up = self.playing = self.scored = False
        self.ended = ''  # the player's reason
        self.frames_sent = 0

    def close(self) -> None:
        """Destroy the hidden node."""
        if self._answers:
            self._answers.close()

    @property
    def subscribed(self) -> bool:
        """Whether a node wants the images."""
        return bool(self._readers())

    @property
    def silent_s(self) -> float:
        """For how long the system has been unresponsive."""
        return _BEAT_S * max(self._debt.silent_beats, self._ping.silent_beats if self._ping else 0)

    @property
    def owes_answers(self) -> bool:
        """Whether the system may still be working on a frame."""
        return bool(self._debt.frames or self.silent_s)

    def attend(self) -> None:
        """Listen, and take the pulse when it is due."""
        if self._answers:
            self._answers.catch_up()
        if time.monotonic() >= self._beat_at:
            self._beat_at = time.monotonic() + _BEAT_S
            self._debt.beat()
            self._take_pulse()
        elif not (self.playing or (self._ping and self._ping.has_answered)):
            self._take_pulse()  # only a node that has answered once can be found to hang

    def _take_pulse(self) -> None:
        readers = self._readers()
        if len(readers) > 1:  # which of them is the system cannot be known
            self._ping = None
        elif readers and not self._ping:
            self._ping = _Ping(self._node, readers.pop())
        if self._ping:
            self._ping.beat()

    def _readers(self) -> set[str]:
        return {
            f'{reader.node_namespace.rstrip("/")}/{reader.node_name}'
            for topic in self._inputs
            for reader in self._node.get_subscriptions_info_by_topic(topic)
            if reader.node_name not in (VIEWER_NODE, UNNAMED_NODE)
        }

    def _on_diagnostics(self, message: DiagnosticArray) -> None:
        """To hear a waiting player proves that it has found us, which the graph does not."""
        self.player_is_up |= any(status.name.endswith(': playback') for status in message.status)

    def _on_score(self, _: Float64) -> None:
        self.scored = True

    def _on_status(self, message: String) -> None:
        status = decode_status(message.data)
        self.player_is_up = self.playing = True
        self.frames_sent = status.count_sent
        if not isinstance(status, FrameSent):
            self.ended = status.reason
        elif self._answers:
            self._debt.add(status)
