"""What is scored, and against what."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from synthnav_ros.core.arrays import Ints
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.sequence import Sequence
from synthnav_ros.core.trajectory import Trajectory

if TYPE_CHECKING:
    from synthnav_ros.formats.pose_messages import Recorded


@dataclass(frozen=True, eq=False)
class Reference:
    """A sorted truth, and the span that was to be tracked. `clips` leaves other poses unscored."""

    name: str
    truth: Trajectory
    first_ns: int
    last_ns: int
    metric: bool = True
    clips: bool = False
    sequence: Sequence | None = None
    caveats: tuple[str, ...] = ()

    @classmethod
    def of_sequence(cls, sequence: Sequence) -> Reference:
        """The truth of a sequence's selected frames."""
        if sequence.truth is None:
            raise InputError(f'{sequence.name} has no ground truth. Give it with --poses FILE.')
        return cls.of_frames(sequence)

    @classmethod
    def of_frames(cls, sequence: Sequence) -> Reference:
        """The same for depth alone, which needs no poses."""
        first_ns, last_ns = sequence.stamps_ns[[0, -1]].tolist()
        truth = (sequence.truth or no_poses()).around(first_ns, last_ns)
        name, metric = sequence.name, sequence.metric
        return cls(name, truth, first_ns, last_ns, metric, True, sequence, sequence.caveats)

    @property
    def timed(self) -> bool:
        """Whether its stamps are times, and not just row numbers."""
        return self.sequence is not None or self.truth.stamped


@dataclass(frozen=True, eq=False)
class Estimate:
    """Poses as they came: in that order, with the stamps that they had, the lost ones too."""

    poses: Trajectory
    maps: Ints | None = None  # changes where the system announced a new map
    received_ns: Ints | None = None
    line_numbers: Ints | None = None
    whole: bool = False  # a trajectory sent in one piece, which may hold keyframes only
    findings: tuple[str, ...] = ()

    @classmethod
    def of_messages(cls, recorded: Recorded) -> Estimate:
        """All that a topic or a TF pair has sent."""
        (poses, received_ns, maps), whole, problem = recorded
        if whole:
            return cls(poses, whole=True)
        return cls(poses, maps, received_ns, findings=(problem,) if problem else ())

    def where(self, row: int) -> str:
        """A row as a user finds it."""
        return f'pose {row + 1}' if self.line_numbers is None else f'line {self.line_numbers[row]}'


@dataclass(frozen=True, eq=False)
class RunFacts:
    """What a supervisor knows and the poses do not show."""

    system: str = ''
    final: Trajectory | None = None  # loop-closed, of the camera, with stamps as they were sent
    failure: str | None = None
    findings: tuple[str, ...] = ()
    resources: dict[str, Any] = field(default_factory=dict)


def no_poses() -> Trajectory:
    """An empty trajectory."""
    return Trajectory(np.empty(0, np.int64), np.empty((0, 3)), np.empty((0, 3, 3)))
