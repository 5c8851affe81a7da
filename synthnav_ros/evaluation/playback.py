"""What the player sent: which frame each stamp stands for, through laps, seeks and offsets."""

from __future__ import annotations

from array import array

import numpy as np

from synthnav_ros.core.arrays import Ints
from synthnav_ros.core.stamps import nearest
from synthnav_ros.core.status import FrameSent, PlaybackEnded


def _exact(stamps_ns: Ints) -> Ints:
    """A stamp of 0 is sent as 1 ns."""
    return np.where(stamps_ns == 1, 0, stamps_ns)


class Playback:
    """The player's status so far. `joined_ns` is when, on the wall clock, listening began."""

    def __init__(self, joined_ns: int = 0) -> None:
        self.end: PlaybackEnded | None = None
        self.last: FrameSent | None = None
        self.missed = 0  # frames that went before anyone listened for their poses
        self.overrun = 0  # frames whose status a full queue dropped
        self._joined_ns = joined_ns
        self._stamps_ns, self._sent_ns = array('q'), array('q')
        self._lap_starts_ns, self._lap_shifts_ns = array('q'), array('q')

    def __len__(self) -> int:
        return len(self._stamps_ns)

    def add(self, status: FrameSent | PlaybackEnded) -> None:
        """Take a message from the player."""
        if isinstance(status, PlaybackEnded):
            self.end = status
            self.missed = self.missed if self.last else status.count_sent
            return
        last, stamp_ns = self.last, 0 if status.stamp_ns == 1 else status.stamp_ns
        if last and status.stamp_ns <= last.stamp_ns:
            return  # a second player: stamps of one only rise
        if last is None or status.lap != last.lap:
            self._lap_starts_ns.append((last.stamp_ns + stamp_ns) // 2 if last else -(2**62))
            self._lap_shifts_ns.append(stamp_ns - status.recorded_ns)
        if status.sent_ns < self._joined_ns:
            self.missed = status.count_sent
        else:
            self.overrun += max(status.count_sent - (last.count_sent if last else 0) - 1, 0)
        self._stamps_ns.append(stamp_ns)
        self._sent_ns.append(status.sent_ns)
        self.last = status

    @property
    def count_sent(self) -> int:
        """By the player's own count, which includes frames that were never heard of."""
        return max(status.count_sent if status else 0 for status in (self.end, self.last))

    @property
    def cut_short(self) -> bool:
        """Whether playback began and did not come to its own end."""
        return self.end.reason != 'end' if self.end else bool(self)

    def count_unplayed(self, frames_ns: Ints) -> int:
        """How many of a sequence's frames were never sent, damaged ones aside."""
        played = len(np.unique(nearest(frames_ns, self.recorded(self.stamps_ns())[0])))
        unheard, damaged = self.count_sent - len(self), self.end.damaged if self.end else 0
        return max(len(frames_ns) - played - unheard - damaged, 0)

    def stamps_ns(self, first: int = 0) -> Ints:
        """Of the frames as they were sent, from a row on."""
        return np.frombuffer(self._stamps_ns[first:], np.int64)

    @property
    def sent_ns(self) -> Ints:
        """When each frame went, on the wall clock."""
        return np.array(self._sent_ns, np.int64)

    def recorded(self, stamps_ns: Ints) -> tuple[Ints, Ints]:
        """The sequence's own stamps for ones that were sent, and the lap of each."""
        if not self._stamps_ns:
            return stamps_ns, np.zeros(len(stamps_ns), np.int64)
        laps = np.searchsorted(np.frombuffer(self._lap_starts_ns, np.int64), stamps_ns) - 1
        return _exact(stamps_ns) - np.frombuffer(self._lap_shifts_ns, np.int64)[laps], laps


def answers(frames_ns: Ints, stamps_ns: Ints, max_diff_ns: int) -> tuple[Ints, Ints]:
    """The frames that got a pose, and for each the pose that is nearest it."""
    if not (len(frames_ns) and len(stamps_ns)):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    frames = nearest(frames_ns, stamps_ns)  # so one pose never answers two frames
    off_ns = np.abs(frames_ns[frames] - stamps_ns)
    rows = np.flatnonzero(off_ns <= max_diff_ns)
    rows = rows[np.lexsort((off_ns[rows], frames[rows]))]
    rows = rows[np.diff(frames[rows], prepend=-1) > 0]
    return frames[rows], rows
