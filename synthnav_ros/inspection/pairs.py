"""Pairs of frames with matched features: evidence that no reading of the poses can change."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import cv2
import numpy as np

from synthnav_ros.core.arrays import Floats, Image, Ints
from synthnav_ros.core.parallel import ordered_map
from synthnav_ros.core.sequence import Sequence, read_or_none
from synthnav_ros.core.stamps import SECOND_NS

WORKING_WIDTH = 640  # features are found, and tolerances are stated, at this size or below
LEAST_MATCHES = 20
_PAIRS = 12
_FIRST_STEP_NS = SECOND_NS // 10
_WANTED_FLOW = 0.3  # of the image's width: far above the noise, yet most of the view is shared
_TRIES = 3
_WANTED_DEPTH_CHANGE = 0.1  # well above the steps of 8-bit depth
_DEPTH_DOUBLINGS = 4


@dataclass(frozen=True, eq=False)
class Pair:
    """Two frames by index, and (N, 2) matched pixels in each; N is 0 where too few match."""

    a: int
    b: int
    pixels_a: Floats
    pixels_b: Floats

    @property
    def flow_px(self) -> float:
        """How far the features moved, as a median."""
        moved_px = np.linalg.norm(self.pixels_b - self.pixels_a, axis=1)
        return float(np.median(moved_px)) if len(moved_px) else 0.0


class _Features(NamedTuple):
    pixels: Floats
    descriptors: Image


def shrinkage(sequence: Sequence) -> float:
    """Image pixels per working pixel."""
    camera = sequence.camera
    return max(1.0, (camera.width * camera.height / (0.75 * WORKING_WIDTH**2)) ** 0.5)


def find_pairs(sequence: Sequence, usable: Ints) -> list[Pair]:
    """Pairs among at least two usable frames, spread over the sequence."""
    starts = np.unique(np.linspace(0, len(usable) - 1, _PAIRS, endpoint=False).astype(int))
    features = cache(partial(_features, sequence))  # in a short sequence, pairs share frames
    return list(
        ordered_map(
            lambda start: _widest_pair(sequence, usable[start:], features),
            starts.tolist(),
            sequential=sequence.color.sequential,
        )
    )


def _widest_pair(
    sequence: Sequence, frames: Ints, features: Callable[[int], _Features | None]
) -> Pair:
    """The first frame, and a later one in which the view has moved enough to be telling."""
    elapsed_ns = sequence.stamps_ns[frames] - sequence.stamps_ns[frames[0]]
    step = max(1, int(np.searchsorted(elapsed_ns, _FIRST_STEP_NS, side='right')) - 1)
    first = features(int(frames[0]))
    best = None
    for _ in range(_TRIES):
        second = features(int(frames[step]))
        pair = Pair(int(frames[0]), int(frames[step]), *_match(first, second, shrinkage(sequence)))
        if not len(pair.pixels_a):
            if best is None:
                return replace(pair, b=_depth_partner(sequence, frames, step))
            if frames[step // 2] <= best.b:
                break
            step //= 2
            continue
        best = pair
        growth = min(_WANTED_FLOW * sequence.camera.width / max(pair.flow_px, 1e-3), 6.0)
        wider = min(int(step * growth), len(frames) - 1)
        if wider < 1.3 * step:
            break
        step = wider
    return best or pair


def _depth_partner(sequence: Sequence, frames: Ints, step: int) -> int:
    """Without features to go by: a later frame in which the depth has changed enough."""
    first_m = read_or_none(sequence.depth, int(frames[0]))
    for _ in range(_DEPTH_DOUBLINGS):
        later_m = read_or_none(sequence.depth, int(frames[step]))
        if first_m is None or later_m is None:
            break
        changed = np.abs(later_m - first_m) > _WANTED_DEPTH_CHANGE * first_m
        if 2 * changed.sum() > np.isfinite(later_m - first_m).sum():
            break
        step = min(2 * step, len(frames) - 1)
    return int(frames[step])


def _features(sequence: Sequence, index: int) -> _Features | None:
    image = read_or_none(sequence.color, index)
    if image is None:
        return None
    return _detect(image, shrinkage(sequence))


def _detect(image: Image, px: float) -> _Features | None:
    grey = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    size = np.array(grey.shape[::-1])
    small = np.maximum(np.rint(size / px), 1).astype(int)
    grey = cv2.resize(grey, tuple(small.tolist()), interpolation=cv2.INTER_AREA)
    grey = cv2.createCLAHE(3.0, (4, 4)).apply(grey)  # night scenes have little contrast
    sift = cv2.SIFT_create(1000, contrastThreshold=0.02)  # type: ignore[attr-defined]
    points, descriptors = sift.detectAndCompute(grey, None)
    if len(points) < LEAST_MATCHES:
        return None
    # OpenCV's SIFT doubles the image first, which leaves its points a quarter pixel off.
    pixels = np.array([point.pt for point in points]) - 0.25
    return _Features((pixels + 0.5) * size / small - 0.5, descriptors)


def _match(a: _Features | None, b: _Features | None, px: float) -> tuple[Floats, Floats]:
    """Distinctive matches that some rigid motion explains, whichever motion that is."""
    nothing = (np.empty((0, 2)), np.empty((0, 2)))
    if a is None or b is None:
        return nothing
    nearest = cv2.BFMatcher().knnMatch(a.descriptors, b.descriptors, k=2)
    clear = [one for one, other in nearest if one.distance < 0.7 * other.distance]
    # One spot of b is matched once, by its best partner.
    clear.sort(key=lambda match: -match.distance)
    rows = list({tuple(b.pixels[m.trainIdx]): (m.queryIdx, m.trainIdx) for m in clear}.values())
    if len(rows) < LEAST_MATCHES:
        return nothing
    pixels_a, pixels_b = (f.pixels[i] for f, i in zip((a, b), np.transpose(rows), strict=True))
    matrix, mask = cv2.findFundamentalMat(pixels_a, pixels_b, cv2.FM_RANSAC, 1.5 * px, 0.999)
    # Views of one plane, or from one spot, may give no matrix; then a homography holds.
    if matrix is None:
        matrix, mask = cv2.findHomography(pixels_a, pixels_b, cv2.RANSAC, 1.5 * px)
    if matrix is None or mask.sum() < max(LEAST_MATCHES, len(rows) / 2):
        return nothing
    kept = mask.ravel().astype(bool)
    return pixels_a[kept], pixels_b[kept]
