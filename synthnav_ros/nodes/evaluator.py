"""The evaluator node: scores live poses and depth against a sequence's truth."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version

import cv2
from rclpy.node import Node
from std_msgs.msg import String

from synthnav_ros.core.options.scoring import WatchOptions
from synthnav_ros.core.progress import ProgressLine
from synthnav_ros.core.stamps import SECOND_NS, duration_ns
from synthnav_ros.core.status import STATUS_TOPIC, decode_status
from synthnav_ros.evaluation.comparison import error_unit
from synthnav_ros.evaluation.inputs import Reference, RunFacts
from synthnav_ros.evaluation.live import LiveScore, RunningScore
from synthnav_ros.evaluation.mounting import mountings
from synthnav_ros.evaluation.output import check_delivery
from synthnav_ros.evaluation.playback import Playback
from synthnav_ros.evaluation.score import Result, evaluate
from synthnav_ros.evaluation.wording import number, percent
from synthnav_ros.nodes.listeners import QUEUE, DepthListener, PoseListener
from synthnav_ros.nodes.score_publishers import ScorePublishers
from synthnav_ros.nodes.session import declare_options, executor_for, open_node, qos, take_backlog

_TICK_S = 0.05
_PERIOD_S = 1.0
_LAST_POSE_S = 2.0  # without news after the last frame, before the system is taken to have finished

log = logging.getLogger(__name__)


@contextmanager
def open_evaluator(reference: Reference, options: WatchOptions) -> Iterator[Evaluator]:
    """An evaluator with a node of its own."""
    check_delivery(options)
    mountings(reference, options)
    options.output.mkdir(parents=True, exist_ok=True)
    with open_node('evaluator', options) as node:
        declare_options(node, options)
        yield Evaluator(node, reference, options)


class Evaluator:
    """Listens, and shows the running score once a second."""

    def __init__(self, node: Node, reference: Reference, options: WatchOptions) -> None:
        self.node, self._reference, self._options = node, reference, options
        self._playback = playback = Playback(time.time_ns())
        self._poses = PoseListener(node, options.topic) if options.topic else None
        self._final = PoseListener(node, options.final_topic) if options.final_topic else None
        self._depth = None
        if options.predicted_depth and reference.sequence:
            self._depth = DepthListener(node, reference.sequence, playback, options)
        self._listeners = [one for one in (self._poses, self._depth, self._final) if one]
        self._live = self._poses and LiveScore(reference, self._poses.source, playback, options)
        self._status = node.create_subscription(
            String, STATUS_TOPIC, self._on_status, qos(QUEUE, latched=True)
        )
        self._publishers = ScorePublishers(node, options.frame(options.world_frame))
        self._executor, self._line = executor_for(node), ProgressLine()
        self._news: object = None
        self._news_at = self._ticked_at = self._published_at = time.monotonic()
        self._anchored_ns: int | None = None

    @property
    def connected(self) -> bool:
        """Whether the system's topics have been found; a final Path may come later."""
        return all(one.connected for one in self._listeners if one is not self._final)

    @property
    def finished(self) -> bool:
        """Whether playback has ended and no more poses are to be expected."""
        playback = self._playback
        quiet = self._ticked_at - self._news_at > _LAST_POSE_S
        if playback.end:
            return quiet or playback.last is None or self._answered(playback.last.stamp_ns)
        if not quiet or self.node.count_publishers(self._status.topic_name):
            return False
        # The player was killed; or there never was one, and a bag has reached its last frame.
        return bool(playback) or self._reached_last_frame()

    def spin_until(self, done: Callable[[], object]) -> None:
        """Listen until `done` says so; it is asked about every 50 ms."""
        self._tick()
        while not done():
            while (left_s := self._ticked_at + _TICK_S - time.monotonic()) > 0:
                self._executor.spin_once(left_s)
            self._tick()

    def result(self, facts: RunFacts | None = None) -> Result:
        """The score of all that was heard."""
        self._drain()
        self._line.clear()
        result = evaluate(
            self._reference,
            self._poses.estimate() if self._poses else None,
            self._options,
            playback=self._playback,
            facts=facts,
            final_path=self._final.estimate() if self._final else None,
            depth=self._depth.score() if self._depth else None,
        )
        result.summary['versions'] |= {'rclpy': version('rclpy'), 'opencv': cv2.__version__}
        if result.summary['matched']:
            score, ate = result.score, result.summary['ate']['rmse']
            path = score.track.poses[:: 1 + len(score.track.rows) // 2000]
            last = RunningScore(score.alignment, ate, score.coverage.share, path)
            self._publishers.publish(last, self._now_ns)
        return result

    @property
    def _now_ns(self) -> int:
        """The newest stamp of the run."""
        last, newest_ns = self._playback.last, self._poses.newest_ns if self._poses else None
        return max(newest_ns or (last.stamp_ns if last else 0), 0)

    def _answered(self, stamp_ns: int) -> bool:
        """Whether every topic has reached a frame."""
        slack_ns, offset_ns = map(duration_ns, (self._options.max_diff, self._options.stamp_offset))
        return all(
            one.newest_ns is not None
            and one.newest_ns + offset_ns * (one is self._poses) >= stamp_ns - slack_ns
            for one in self._listeners
        )

    def _reached_last_frame(self) -> bool:
        """Stamps far beyond it are of another clock, and tell nothing."""
        newest_ns = self._depth.newest_ns if self._depth else None
        if self._poses and (stamps_ns := self._poses.source.log.stamps_ns):
            newest_ns = stamps_ns[-1] + duration_ns(self._options.stamp_offset)
        if newest_ns is None:
            return False
        ahead_s = (newest_ns - self._reference.last_ns) / SECOND_NS
        return -self._options.max_diff <= ahead_s <= _LAST_POSE_S

    def _on_status(self, message: String) -> None:
        self._take_status(message)
        take_backlog(self._status, self._take_status)

    def _take_status(self, message: String) -> None:
        try:
            self._playback.add(decode_status(message.data))
        except (ValueError, TypeError, KeyError, AttributeError):
            log.warning('Ignored a message on %s that is not from the player.', STATUS_TOPIC)

    def _tick(self) -> None:
        self._ticked_at = now = time.monotonic()
        due = now > self._published_at + _PERIOD_S
        for one in self._listeners:
            if due or not one.connected:
                one.connect()
        news = (len(self._playback), self._playback.end, [one.progress for one in self._listeners])
        if news != self._news:
            self._news, self._news_at = news, now
        if due:
            self._show()
            self._published_at = time.monotonic()
        if self._poses and (due or self._anchored_ns != self._now_ns):
            self._anchored_ns = self._now_ns
            self._publishers.anchor(self._poses.source.frame, self._anchored_ns)

    def _show(self) -> None:
        take_backlog(self._status, self._take_status)  # a pose counts only if its frame is known
        running = self._live.running() if self._live else None
        if running:
            self._publishers.publish(running, self._now_ns)
        sent = self._playback.count_sent
        if self._line.due and (sent or any(one.messages for one in self._listeners)):
            self._line.show(f'frame {sent}: ' * bool(sent) + self._state(running))

    def _state(self, running: RunningScore | None) -> str:
        if running:
            unit = error_unit(self._reference, self._options, motionless=running.motionless)
            return (
                f'ATE {number(running.ate_rmse, unit)}, coverage {percent(running.coverage)}, '
                f'{running.alignment.mode}, scale {running.alignment.scale:.4g}'
            )
        if self._poses:
            heard = len(self._poses.source.log.stamps_ns)
            return f'{heard} poses, none both valid and paired yet' if heard else 'no pose yet'
        return f'{self._depth.messages} predicted depths' if self._depth else 'playing'

    def _drain(self) -> None:
        """Take what has arrived, but do not chase a system that keeps sending."""
        deadline, before = time.monotonic() + _LAST_POSE_S, None
        while time.monotonic() < deadline:
            heard = len(self._playback) + sum(one.messages for one in self._listeners)
            if heard == before:
                return
            before = heard
            for _ in range(10):
                self._executor.spin_once(0.002)
