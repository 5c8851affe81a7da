"""The running score, at a cost for each pose that does not grow with their number."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from synthnav_ros.core.options.scoring import ScoreOptions
from synthnav_ros.core.stamps import SECOND_NS, duration_ns, nearest
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.evaluation.alignment import Alignment, Moments, requested_mode
from synthnav_ros.evaluation.association import Pairs, associate
from synthnav_ros.evaluation.inputs import Estimate, Reference, no_poses
from synthnav_ros.evaluation.mounting import choose_axes, mounted, mountings
from synthnav_ros.evaluation.playback import Playback, answers
from synthnav_ros.evaluation.tracking import Track, follow
from synthnav_ros.formats.pose_messages import PoseSource

_PATH_POSES = 2000
_RECENT_FRAMES = 10_000  # a pose that is further behind counts only in the result


@dataclass(frozen=True)
class RunningScore:
    """The score so far; `path` is thinned, and not yet aligned."""

    alignment: Alignment
    ate_rmse: float
    coverage: float | None
    path: Trajectory
    motionless: bool = False


class LiveScore:
    """Running sums over what a source has sent."""

    def __init__(
        self, reference: Reference, source: PoseSource, playback: Playback, options: ScoreOptions
    ) -> None:
        self._reference, self._source = reference, source
        self._playback, self._options = playback, options
        self._mode = requested_mode(reference, options)
        self._mountings = mountings(reference, options)
        self._axes: str | None = None
        self._seen = (0, False)  # how many Paths had come, and whether a player had
        self._newest_ns: int | None
        self._restart()

    def _restart(self) -> None:
        self._moments, self._taken = Moments(), 0
        self._path, self._stride, self._valid = no_poses(), 1, 0
        self._answered, self._tracked = bytearray(), 0
        self._covered_ns, self._newest_ns = 0, None

    def running(self) -> RunningScore | None:
        """Bring the sums up to date with the poses since the last call."""
        if self._seen != (seen := (self._source.paths, bool(self._playback))):
            self._seen = seen
            self._restart()
        self._take_new()
        if not self._moments.count:
            return None
        alignment = self._moments.fit(self._mode)
        ate, motionless = self._moments.rmse(alignment), self._moments.shape == 'motionless'
        return RunningScore(alignment, ate, self._coverage(), self._path, motionless)

    def _coverage(self) -> float | None:
        """Of the frames sent so far; without those, of the frames or time up to the newest pose."""
        sent, sequence = self._playback.count_sent, self._reference.sequence
        if not sent and sequence:
            sent = int(nearest(sequence.stamps_ns, np.array([self._newest_ns or 0]))[0]) + 1
        if sent and not (self._options.keyframes or self._source.paths):
            return self._tracked / sent
        elapsed_ns = (self._newest_ns or 0) - self._reference.first_ns
        return min(self._covered_ns / elapsed_ns, 1.0) if elapsed_ns > 0 else None

    def _take_new(self) -> None:
        overlap = min(self._taken, 1)  # the last pose again, to see whether the next repeats it
        poses = self._source.heard(self._taken - overlap).poses
        if len(poses) <= overlap:
            return
        track = follow(self._reference, Estimate(poses), self._options, self._playback or None)
        pairs = self._paired(track)
        if self._axes is None and (axes := choose_axes(pairs, self._mountings)):
            self._axes = axes
            if self._taken and axes != 'optical':
                self._restart()
                self._take_new()
                return
        self._taken += len(poses) - overlap
        scale = self._moments.fit(self._mode).scale or 1.0
        camera = mounted(track.poses, self._mountings[self._axes or 'optical'], scale)
        new = track.rows >= overlap
        self._moments.add(pairs._replace(estimate=camera[pairs.rows]).only(new[pairs.rows]))
        self._extend_path(camera[new])
        self._count_frames(track)
        self._count_time(track)

    def _paired(self, track: Track) -> Pairs:
        truth, stamps_ns = self._reference.truth, track.poses.stamps_ns
        if len(stamps_ns) and not self._options.interpolate:
            truth = truth.around(int(stamps_ns.min()) - 1, int(stamps_ns.max()) + 1)
        return associate(truth, track.poses, track.laps, self._options)

    def _extend_path(self, poses: Trajectory) -> None:
        kept, old = poses[-self._valid % self._stride :: self._stride], self._path
        self._valid += len(poses)
        self._path = Trajectory(
            np.concatenate([old.stamps_ns, kept.stamps_ns]),
            np.concatenate([old.positions, kept.positions]),
            np.concatenate([old.rotations_or_identity, kept.rotations_or_identity]),
        )
        while len(self._path) > _PATH_POSES:
            self._path, self._stride = self._path[::2], 2 * self._stride

    def _count_time(self, track: Track) -> None:
        if track.poses:
            stamps_ns = track.poses.stamps_ns
            newest_ns = stamps_ns[0] if self._newest_ns is None else self._newest_ns
            reached_ns = np.maximum.accumulate(np.append(newest_ns, stamps_ns))
            self._covered_ns += int(np.minimum(np.diff(reached_ns), SECOND_NS).sum())
            self._newest_ns = int(reached_ns[-1])

    def _count_frames(self, track: Track) -> None:
        first = max(len(self._playback) - _RECENT_FRAMES - len(track.rows), 0)
        frames_ns, stamps_ns = self._playback.stamps_ns(first), track.clock_ns
        if not self._playback and self._reference.sequence:
            frames_ns, stamps_ns = self._reference.sequence.stamps_ns, track.poses.stamps_ns
        self._answered.extend(bytes(max(first + len(frames_ns) - len(self._answered), 0)))
        frames = first + answers(frames_ns, stamps_ns, duration_ns(self._options.max_diff))[0]
        answered = np.frombuffer(self._answered, np.uint8)
        self._tracked += len(frames) - int(answered[frames].sum())
        answered[frames] = 1
