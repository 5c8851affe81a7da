"""What every dataset is read into."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol, TypeAlias

from synthnav_ros.core.arrays import Floats, Image, Ints
from synthnav_ros.core.camera import Camera
from synthnav_ros.core.errors import DamagedFrameError
from synthnav_ros.core.stamps import SECOND_NS, typical_interval_ns
from synthnav_ros.core.trajectory import Trajectory

Shape: TypeAlias = Literal['cube', 'sphere', 'cylinder', 'cone']


class Channel(Protocol):
    """One image per frame, read on demand from any thread. Subclass it and write `read`."""

    #: True when frames are far cheaper in order, as in a video.
    sequential: bool = False

    def read(self, index: int) -> Image | None:
        """The image, which callers must not change; None where this frame has none."""

    def read_into(self, index: int, out: Image) -> bool:
        """Fill `out`, and say whether the frame has an image. Override it to save a copy."""
        image = self.read(index)
        if image is not None:
            require_size(image.shape, out.shape, f'frame {index}')
            out[...] = image
        return image is not None

    def file(self, index: int) -> Path | None:
        """A JPEG or PNG file that holds exactly this image, if there is one."""
        return None


@dataclass(eq=False)
class Mapped(Channel):
    """Another channel, with each image changed."""

    source: Channel
    change: Callable[[Image], Image]

    def __post_init__(self) -> None:
        self.sequential = self.source.sequential

    def read(self, index: int) -> Image | None:
        image = self.source.read(index)
        return None if image is None else self.change(image)


def read_or_none(channel: Channel | None, index: int) -> Image | None:
    """An image if it is usable, for callers that leave it to others to report damage."""
    try:
        return channel.read(index) if channel else None
    except DamagedFrameError:
        return None


def require_size(shape: tuple[int, ...], expected: tuple[int, ...], source: object) -> None:
    """Refuse an image that the sequence's calibration does not describe."""
    if shape[:2] != expected[:2]:
        raise DamagedFrameError(
            f'{source} is {shape[1]}x{shape[0]}, but the sequence is '
            f'{expected[1]}x{expected[0]}. Give all its images one size.'
        )


@dataclass(frozen=True, eq=False)
class RightCamera:
    """The second camera of a stereo pair; `left_from_right` is 4x4, between optical frames."""

    camera: Camera
    color: Channel
    left_from_right: Floats


@dataclass(frozen=True, eq=False)
class Imu:
    """(N, 3) samples in the IMU's own axes; `optical_from_imu` is 4x4."""

    stamps_ns: Ints
    angular_velocity_rad_s: Floats
    acceleration_m_s2: Floats
    optical_from_imu: Floats


@dataclass(frozen=True, eq=False)
class SceneObject:
    """A thing in the scene; `world_from_object` is 4x4 and places its centre."""

    name: str
    shape: Shape
    world_from_object: Floats
    size_m: tuple[float, float, float]


@dataclass(frozen=True)
class Scene:
    """The objects of one frame, and the dataset's own description of it."""

    objects: tuple[SceneObject, ...]
    status_json: str


@dataclass(frozen=True, eq=False, kw_only=True)
class Sequence:
    """Frames, camera and truth, free of any dataset's axes and units.

    Stamps rise strictly. Every image has the camera's size:

    - `color`: uint8, (H, W, 3) RGB, or (H, W) if `grey`;
    - `depth`: float32 metres along the optical axis, NaN where there is no return;
    - `normals`: float32 (H, W, 3) unit vectors in optical axes, NaN where unknown;
    - `masks`: uint16 object ids.

    `truth` is the optical frame in a right-handed world, at the stamps that were recorded.
    `assumptions` are what `info` lists; `caveats` are also logged and become findings.
    """

    name: str
    stamps_ns: Ints
    camera: Camera
    color: Channel
    grey: bool = False
    depth: Channel | None = None
    normals: Channel | None = None
    masks: Channel | None = None
    right: RightCamera | None = None
    imu: Imu | None = None
    scene: Callable[[int], Scene] | None = None
    truth: Trajectory | None = None
    metric: bool = True
    z_up: bool = False
    dataset: str = ''
    assumptions: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.stamps_ns)

    @property
    def duration_s(self) -> float:
        """From the first frame to the last."""
        return int(self.stamps_ns[-1] - self.stamps_ns[0]) / SECOND_NS

    @property
    def rate_hz(self) -> float | None:
        """The usual frame rate; None for a single frame."""
        interval_ns = typical_interval_ns(self.stamps_ns)
        return SECOND_NS / interval_ns if interval_ns else None
