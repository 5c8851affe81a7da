"""The player node: sends a stream to DDS, each message when it is due."""

from __future__ import annotations

import logging
import math
import signal
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import replace

from rclpy.node import Node

from synthnav_ros.core.errors import SynthnavError
from synthnav_ros.core.interrupts import noting_interrupts
from synthnav_ros.core.options.playback import PlaybackOptions
from synthnav_ros.core.sequence import Sequence
from synthnav_ros.core.stamps import duration_ns
from synthnav_ros.core.status import PlaybackEnded
from synthnav_ros.nodes.answers import Answers
from synthnav_ros.nodes.audience import Audience
from synthnav_ros.nodes.controls import Controls
from synthnav_ros.nodes.playback_report import PlaybackReport, PlaybackState
from synthnav_ros.nodes.publishers import segment_bytes
from synthnav_ros.nodes.sender import Sender
from synthnav_ros.nodes.session import declare_options, open_node
from synthnav_ros.stream.lockstep import Gate
from synthnav_ros.stream.pacing import Pacer
from synthnav_ros.stream.readahead import ReadAhead
from synthnav_ros.stream.stream import Batch, Stream
from synthnav_ros.stream.topic import Cue

_CONTROL_PERIOD_S = 0.03
_QUIET_S = 0.01  # no request is served this close to a deadline
_DELIVERY_S = 0.015  # a large frame has reached a subscriber by then
_INFO_PERIOD_S = 0.1
_STEP_PATIENCE_S = 3.0

log = logging.getLogger(__name__)


def play(sequence: Sequence, options: PlaybackOptions) -> None:
    """Play a sequence to its end, or until a signal or the stop service."""
    stream = Stream(sequence, options, duration_ns(options.imu_lead) if options.lockstep else 0)
    options = replace(options, rate=options.rate or (math.inf if options.lockstep else 1.0))
    with ExitStack() as stack:
        signals = stack.enter_context(noting_interrupts())
        segment = segment_bytes(stream.topics)
        node = stack.enter_context(
            open_node('player', options, remaps=options.remap, segment_bytes=segment)
        )
        declare_options(node, options, writable=['rate'])
        player = Player(node, stream, options, signals, stack)
        # A supervisor knows of a crash long before DDS does.
        signal.signal(signal.SIGUSR1, lambda *_: player.abandon())
        player.run()


class Player:
    """One thread sends, and serves the controls in between; others only decode."""

    def __init__(
        self,
        node: Node,
        stream: Stream,
        options: PlaybackOptions,
        signals: list[int],
        stack: ExitStack,
    ) -> None:
        self._stream, self._options, self._signals = stream, options, signals
        self.paused = options.start_paused
        self._pacer = Pacer(options.rate or 1.0)
        self._cue: Cue | None = stream.first
        self._sent_until_ns = -(2**62)  # how far a frame's turn had got when it was paused
        self._started = self._stopped = self._abandoned = self._stepping = False
        self._served_at = self._resume_at = 0.0
        self._ahead = stack.enter_context(ReadAhead(stream, loop=options.loop))
        self._sender = Sender(node, stream, options.clock)
        self._publishers = self._sender.publishers
        self._gate = Gate(options)
        self._answers: Answers | None = None
        if options.lockstep:
            answers = Answers(node, options.lockstep, self._gate.answered)
            self._answers = stack.enter_context(closing(answers))
        self._audience = Audience(node, stream, self._sender, options)
        self._report = PlaybackReport(node, stream.sequence)
        self._controls = stack.enter_context(closing(Controls(node, self)))

    def run(self) -> None:
        """Wait for the consumer, send every frame, then wait until the last has arrived."""
        self._sender.send_latched()
        try:
            self._await_audience()
            while self._cue and not self._ending:
                if self.paused and not self._abandoned:
                    self._attend(_CONTROL_PERIOD_S)
                else:
                    self._play_frame(self._cue)
            self._await_answer(lambda: self._ending)
        except SynthnavError:
            self._finish('error')
            raise
        self._finish('stopped' if self._ending else 'consumer_gone' if self._abandoned else 'end')

    # The controls

    @property
    def rate(self) -> float:
        """Speed against real time."""
        return self._pacer.rate

    def set_rate(self, rate: float) -> bool:
        """Change speed, if the rate is positive."""
        if rate > 0:
            self._pacer.set_rate(rate)
        return rate > 0

    def set_paused(self, paused: bool) -> None:
        """Pause or resume."""
        if paused != self.paused:
            self.paused = paused
            self._pacer.release()

    def step(self, frames: int) -> int:
        """While paused, send some frames at once (0: the rest of the lap); say how many went."""
        if not (self.paused and self._cue):
            return 0
        before, self._stepping = self._sender.frames, True
        goal = before + (frames or len(self._stream.sequence) - self._cue.index)
        self._await_audience(time.monotonic() + _STEP_PATIENCE_S)
        while self._started and self._cue and self._sender.frames < goal and not self._ending:
            self._play_frame(self._cue)
        self._stepping = False
        return self._sender.frames - before

    def seek(self, stamp_ns: int) -> None:
        """Go on from the first frame at or after a stamp of the first lap."""
        index = self._stream.index_at(stamp_ns)
        if index == len(self._stream.sequence) and not self._options.loop:
            self._cue = None
            return
        # Samples of an unfinished turn have gone, and stamps must rise beyond those too.
        begun = self._cue and self._sent_until_ns >= self._cue.stamp(self._cue.after_ns + 1)
        if not (self._cue and self._cue.index == index):
            latest = self._cue if begun else self._sender.last_frame
            self._cue = self._stream.jump(latest, index % len(self._stream.sequence))
        self._pacer.release()

    def stop(self) -> None:
        """End playback."""
        self._stopped = True

    def abandon(self) -> None:
        """The consumer is dead: count off the frames that it would have got, without waiting."""
        self._abandoned = True

    # Sending

    @property
    def _ending(self) -> bool:
        return self._stopped or bool(self._signals)

    def _await_audience(self, give_up_at: float = math.inf) -> None:
        if not self._started and not self._stepping and self._options.wait_for_subscribers:
            log.info('Waiting for %s.', self._audience)
        repeat_at = 0.0
        while self._cue and not (self._started or self._ending) and time.monotonic() < give_up_at:
            self._ahead.prepare(self._cue, self._publishers.wanted())
            connected = self._answers and self._answers.connect()
            if self._abandoned or self._audience.settled(connected):
                self._started = True
                if self._sender.clock:
                    self._sender.clock.repeat()
                self._resume_at = time.monotonic() + self._options.delay
                self._report.announce(paused=self.paused, keys=self._controls.has_keys)
                return
            if time.monotonic() >= repeat_at:
                repeat_at = time.monotonic() + _INFO_PERIOD_S
                self._sender.send_camera_info()
            self._attend(0.01)

    def _play_frame(self, cue: Cue) -> None:
        """Send one frame's turn, unless a control breaks in."""

        def interrupted() -> bool:
            held = self.paused and not (self._stepping or self._abandoned)
            return held or self._ending or self._cue is not cue

        self._await_answer(interrupted)
        self._publishers.make_room(lambda: self._abandoned or self._ending)
        if self._resume_at > time.monotonic() and not self._stepping:
            self._sleep_until(lambda: self._resume_at, interrupted)
        if interrupted():
            return
        moments_ns = {message.due_ns for message in self._batch(cue).messages}
        for due_ns in sorted(at for at in moments_ns if self._sent_until_ns < at < cue.stamp_ns):
            if not self._await_stamp(due_ns, interrupted):
                return
            self._sender.send(m for m in self._batch(cue).messages if m.due_ns == due_ns)
            self._sent_until_ns = due_ns
        if self._await_stamp(cue.stamp_ns, interrupted):
            self._send_frame(cue)

    def _batch(self, cue: Cue) -> Batch:
        return self._ahead.get(cue, [] if self._abandoned else self._publishers.wanted())

    def _send_frame(self, cue: Cue) -> None:
        batch = self._batch(cue)  # afresh, so that whoever has just subscribed gets this frame
        if self._answers and not batch.damage:
            self._gate.sending(cue.stamp_ns, complete=batch.complete)
        self._sender.send_frame(cue, batch)
        self._sent_until_ns = cue.stamp_ns
        self._cue = self._stream.following(cue, loop=self._options.loop and not self._abandoned)
        if self._cue and not self._cue.index and self._options.delay:
            self._resume_at = time.monotonic() + self._options.delay
            self._pacer.release()
        elif self._cue and not (self._stepping or self._abandoned):
            # A subscriber that wakes on a decoder's core gets its frame a scheduler tick late.
            spare_s = self._pacer.deadline(self._cue.stamp_ns) - time.monotonic()
            self._ahead.rest(min(spare_s / 2, _DELIVERY_S))

    def _finish(self, reason: str) -> None:
        state = self._state()
        counts = (state.frames_sent, state.timeouts, state.damaged, state.slipped_s)
        self._sender.tell(PlaybackEnded(reason, *counts))
        hurry_at = time.monotonic() + 1.0
        delivered = self._publishers.drain(lambda: reason != 'end' and time.monotonic() > hurry_at)
        self._report.conclude(state)
        if reason == 'consumer_gone':
            raise SynthnavError('The consumer ended before the sequence did.')
        if reason == 'end' and (self._publishers.stalls or not delivered):
            raise SynthnavError('A subscriber stopped acknowledging, and may have lost frames.')

    # Waiting

    def _await_answer(self, interrupted: Callable[[], bool]) -> None:
        answers, gate = self._answers, self._gate
        if answers is None:
            return
        timeouts = gate.timeouts
        if gate.overdue:
            answers.catch_up()  # the answer may have come during a pause
        while not (interrupted() or self._abandoned) and (left_s := gate.remaining_s()):
            answers.listen(min(left_s, _CONTROL_PERIOD_S))
            self._attend_if_due()
        if gate.timeouts > timeouts:
            if gate.timeouts == 1 and not answers.connect():
                log.warning('Nothing publishes %s, so lock-step gets no answers.', answers.topic)
            if answers.publisher_has_left() or self._audience.has_left():
                self.abandon()

    def _await_stamp(self, stamp_ns: int, interrupted: Callable[[], bool]) -> bool:
        if not (self._stepping or self._abandoned):
            self._sleep_until(lambda: self._pacer.deadline(stamp_ns), interrupted, stamp_ns)
            if not interrupted():
                self._pacer.sending(stamp_ns)
        return not interrupted()

    def _sleep_until(
        self, deadline: Callable[[], float], interrupted: Callable[[], bool], stamp_ns: int = 0
    ) -> None:
        while not (interrupted() or self._abandoned):
            left_s = deadline() - time.monotonic()
            if self._attend_if_due(urgent_only=left_s < _QUIET_S):
                continue
            if left_s <= 0:
                return
            if clock := self._sender.clock:
                clock.tick(min(self._pacer.position_ns() or 0, stamp_ns))
                left_s = min(left_s, max(clock.next_tick - time.monotonic(), 0))
            time.sleep(min(left_s, _CONTROL_PERIOD_S))

    def _attend_if_due(self, *, urgent_only: bool = False) -> bool:
        period_s = _CONTROL_PERIOD_S * (2 if urgent_only else 1)
        due = not self._stepping and time.monotonic() > self._served_at + period_s
        if due:
            self._attend(0)
        return due

    def _attend(self, seconds: float) -> None:
        """Serve the controls for up to this long, and report."""
        if self._stepping:
            time.sleep(seconds)  # a control is being served already
            return
        self._controls.serve(seconds)
        self._served_at = time.monotonic()
        if self._sender.clock and self.paused:
            self._sender.clock.tick(0)
        if self._report.due:
            self._report.update(self._state())

    def _state(self) -> PlaybackState:
        return PlaybackState(
            activity='waiting' if not self._started else 'paused' if self.paused else 'playing',
            last_sent=self._sender.last_frame,
            frames_sent=self._sender.frames,
            rate=self.rate,
            lateness_s=self._pacer.lateness_s,
            slipped_s=self._pacer.slipped_s,
            timeouts=self._gate.timeouts,
            damaged=self._sender.damaged,
        )
