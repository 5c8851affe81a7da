"""Stamped poses."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from synthnav_ros.core.arrays import Bools, Floats, Ints
from synthnav_ros.core.geometry import rigid, rotate, slerp, transposed
from synthnav_ros.core.stamps import MILLISECOND_NS, typical_interval_ns

_MAX_DISTANCE = 1e12  # from the origin; a system that has diverged gets further


@dataclass(frozen=True, eq=False)
class Trajectory:
    """Poses of a moving frame in a world: (N,) stamps, (N, 3) positions, (N, 3, 3) rotations.

    `rotations` is None when only positions can be trusted. A pose with NaN in it is lost.
    `stamped` is False for a file without times, whose rows pair by number.
    """

    stamps_ns: Ints
    positions: Floats
    rotations: Floats | None
    stamped: bool = True

    def __post_init__(self) -> None:
        # Columns cut from a table are scattered in memory, which slows all that follows.
        for name in ('positions', 'rotations'):
            if (array := getattr(self, name)) is not None:
                object.__setattr__(self, name, np.ascontiguousarray(array))

    def __len__(self) -> int:
        return len(self.stamps_ns)

    def __getitem__(self, rows: Ints | Bools | slice) -> Trajectory:
        rotations = None if self.rotations is None else self.rotations[rows]
        return Trajectory(self.stamps_ns[rows], self.positions[rows], rotations, self.stamped)

    @property
    def valid(self) -> Bools:
        """Which poses are neither lost nor absurdly far away."""
        valid = np.einsum('ni,ni->n', self.positions, self.positions) < _MAX_DISTANCE**2
        if self.rotations is not None:
            valid &= np.isfinite(np.einsum('nij->n', self.rotations))
        return np.asarray(valid)

    @property
    def rotations_or_identity(self) -> Floats:
        """For messages and files that must hold an orientation."""
        if self.rotations is None:
            return np.broadcast_to(np.eye(3), (len(self), 3, 3))
        return self.rotations

    @property
    def matrices(self) -> Floats:
        """(N, 4, 4) world-from-frame transforms."""
        return rigid(self.rotations_or_identity, self.positions)

    @property
    def distances(self) -> Floats:
        """Path length from the first pose to each."""
        steps = np.diff(self.positions, axis=0, prepend=self.positions[:1])
        return np.cumsum(np.linalg.norm(steps, axis=1))

    def sorted(self) -> Trajectory:
        """In time order; equal stamps keep their order."""
        if (np.diff(self.stamps_ns) >= 0).all():
            return self
        return self[np.argsort(self.stamps_ns, kind='stable')]

    def between(self, first_ns: int, last_ns: int) -> Trajectory:
        """The poses of a sorted trajectory in a span, both ends included."""
        first = np.searchsorted(self.stamps_ns, first_ns, side='left')
        return self[first : np.searchsorted(self.stamps_ns, last_ns, side='right')]

    def around(self, first_ns: int, last_ns: int) -> Trajectory:
        """Like `between`, with the pose on either side that interpolation at the ends needs."""
        first = int(np.searchsorted(self.stamps_ns, first_ns, side='right')) - 1
        return self[max(first, 0) : int(np.searchsorted(self.stamps_ns, last_ns)) + 1]

    def attached(self, frame_from_child: Floats) -> Trajectory:
        """The path of a frame that is fixed to this one by a 4x4 transform."""
        if self.rotations is None:
            return self
        return replace(
            self,
            positions=self.positions + self.rotations @ frame_from_child[:3, 3],
            rotations=self.rotations @ frame_from_child[:3, :3],
        )

    def moved(self, new_from_world: Floats, scale: float = 1.0) -> Trajectory:
        """The same path in another world: scaled, then moved by a 4x4 transform."""
        rotation = new_from_world[:3, :3]
        return replace(
            self,
            positions=scale * self.positions @ rotation.T + new_from_world[:3, 3],
            rotations=None if self.rotations is None else rotation @ self.rotations,
        )

    def inverted(self) -> Trajectory:
        """Each pose inverted, for world-to-camera files."""
        back = transposed(self.rotations_or_identity)
        rotations = None if self.rotations is None else back
        return replace(self, positions=-rotate(back, self.positions), rotations=rotations)

    def interpolated(self, stamps_ns: Ints, max_gap_ns: int | None = None) -> Trajectory:
        """Poses of a sorted trajectory at other stamps; lost outside it and across long gaps.

        By default a gap is long beyond 0.1 s and 2.5 usual steps: one missing pose is bridged.
        """
        if max_gap_ns is None:
            max_gap_ns = max(100 * MILLISECOND_NS, typical_interval_ns(self.stamps_ns) * 5 // 2)
        own_ns = self.stamps_ns
        after = np.minimum(np.searchsorted(own_ns, stamps_ns), len(self) - 1)
        before = np.maximum(np.searchsorted(own_ns, stamps_ns, side='right') - 1, 0)
        gap_ns = own_ns[after] - own_ns[before]
        fraction = np.clip((stamps_ns - own_ns[before]) / np.maximum(gap_ns, 1), 0.0, 1.0)
        start, end = self.positions[before], self.positions[after]
        positions = start + fraction[:, None] * (end - start)
        # Files round the same instant differently, so the ends reach a little further.
        outside = np.maximum(own_ns[0] - stamps_ns, stamps_ns - own_ns[-1]) > MILLISECOND_NS
        off_ns = np.minimum(stamps_ns - own_ns[before], own_ns[after] - stamps_ns)
        positions[outside | ((gap_ns > max_gap_ns) & (off_ns > MILLISECOND_NS))] = np.nan
        if self.rotations is None:
            return Trajectory(stamps_ns, positions, None)
        return Trajectory(
            stamps_ns, positions, slerp(self.rotations[before], self.rotations[after], fraction)
        )
