"""How well one reading of a sequence explains what its pairs of frames show."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from synthnav_ros.core.arrays import Floats, Image
from synthnav_ros.core.camera import Camera
from synthnav_ros.core.geometry import inverse, transposed
from synthnav_ros.core.reprojection import DepthSamples, depth_disagreement, pixel_rays
from synthnav_ros.core.sequence import Sequence, read_or_none
from synthnav_ros.inspection.pairs import LEAST_MATCHES, Pair, shrinkage

_POINTS = 120  # of each pair
_ENOUGH_PAIRS = 3
_SEARCHED_SHARE = 0.1  # of the depth pixels, while readings are compared
# A pair fits within these. Real truth is off by a share of the motion, from timing alone.
_TOLERANCE_PX = 2.0
_TOLERANCE_OF_FLOW = 0.1
_EPIPOLAR_TOLERANCE_OF_FLOW = 0.05  # only the error across the line shows
_TOLERANCE_OF_DEPTH = 0.05
# Most pairs must fit, and this share within twice the tolerance; the rest may show a passing car.
_NEARLY_FITTING_SHARE = 0.75
# Differences below these are noise.
_FLOOR_PX = 0.3
_FLOOR_OF_DEPTH = 0.005


class Scales(NamedTuple):
    """Factors on top of a reading."""

    depth_scale: float = 1.0
    focal_scale: float = 1.0


class Fit(NamedTuple):
    """Median errors over the pairs, None where not measured, and how many pairs fit."""

    feature_error_px: float | None
    depth_error: float | None
    fitting_pairs: int
    pairs: int
    good: bool


@dataclass(frozen=True, eq=False)
class Evidence:
    """M pairs under one reading, with N matched points each, or else with depth alone."""

    sequence: Sequence
    pairs: list[Pair]
    pixels: Floats  # (2, M, N, 2), in frames a and b
    point_depths_m: Floats  # (M, N) in frame a, NaN where unknown
    depths_m: dict[int, Image | None]
    b_from_a: Floats  # (M, 4, 4)

    @classmethod
    def gather(cls, sequence: Sequence, pairs: list[Pair]) -> Evidence | None:
        """None if no pair has features or depth."""
        depths_m = _read_depths(sequence, pairs)
        matched = [pair for pair in pairs if len(pair.pixels_a)]
        deep = [p for p in pairs if _has_depth(depths_m[p.a]) and _has_depth(depths_m[p.b])]
        if len(matched) < min(len(deep), _ENOUGH_PAIRS):
            matched = []  # depth alone is less telling, so it only steps in for features
        points = [_points(pair, depths_m[pair.a]) for pair in matched]
        pairs = matched or deep
        if not pairs:
            return None
        pixels = np.reshape(points, (-1, 2, _POINTS, 2)).swapaxes(0, 1)
        unread = cls(sequence, pairs, pixels, np.empty(0), {}, np.empty(0))
        return unread.with_poses(sequence)._with_depths(depths_m)

    def with_poses(self, sequence: Sequence) -> Evidence:
        """The same frames under another reading's truth."""
        assert sequence.truth
        frames = np.array([(pair.a, pair.b) for pair in self.pairs])
        poses = sequence.truth.interpolated(sequence.stamps_ns[frames.ravel()]).matrices
        return replace(self, b_from_a=inverse(poses[1::2]) @ poses[::2])

    def with_depth(self, sequence: Sequence) -> Evidence:
        """The same frames under another reading's depth."""
        return self._with_depths(_read_depths(sequence, self.pairs))

    def _with_depths(self, depths_m: dict[int, Image | None]) -> Evidence:
        at_points = [
            _depth_at(depths_m[pair.a], pixels)
            for pair, pixels in zip(self.pairs, self.pixels[0], strict=False)
        ]
        return replace(self, depths_m=depths_m, point_depths_m=np.reshape(at_points, (-1, _POINTS)))

    def without_depth(self) -> Evidence:
        """The features held only to the epipolar geometry, which no fault in depth upsets."""
        return replace(self, point_depths_m=np.full_like(self.point_depths_m, np.nan))

    def misfits(self, scales: Scales) -> Floats:
        """The logarithm of each pair's error, so that no single pair rules their mean."""
        if self.pixels.size:
            errors = self._feature_errors_px(scales) + _FLOOR_PX * shrinkage(self.sequence)
        else:
            errors = self._depth_errors(scales, self._thinned_samples)
            errors = np.nan_to_num(errors, nan=1.0) + _FLOOR_OF_DEPTH
        logarithms: Floats = np.log(errors)
        return logarithms

    def fit(self, scales: Scales) -> Fit:
        """Hold every pair to the tolerances."""
        depth_errors = self._depth_errors(scales, self._samples)
        measured = depth_errors[np.isfinite(depth_errors)]
        depth_error = float(np.median(measured)) if len(measured) else None
        excess = depth_errors / _TOLERANCE_OF_DEPTH
        feature_error_px = None
        if self.pixels.size:
            errors_px = self._feature_errors_px(scales)
            flows_px = np.array([pair.flow_px for pair in self.pairs])
            epipolar = np.isnan(self.point_depths_m).mean(axis=1) > 0.5
            share = np.where(epipolar, _EPIPOLAR_TOLERANCE_OF_FLOW, _TOLERANCE_OF_FLOW)
            allowed_px = _TOLERANCE_PX * shrinkage(self.sequence) + share * flows_px
            excess = np.fmax(excess, errors_px / allowed_px)
            feature_error_px = float(np.median(errors_px))
        good = np.mean(excess <= 1) > 0.5 and np.mean(excess <= 2) >= _NEARLY_FITTING_SHARE
        return Fit(feature_error_px, depth_error, int(np.sum(excess <= 1)), len(excess), bool(good))

    def _camera(self, scales: Scales) -> Camera:
        camera, focal = self.sequence.camera, scales.focal_scale
        return replace(camera, fx=camera.fx * focal, fy=camera.fy * focal)

    def _feature_errors_px(self, scales: Scales) -> Floats:
        """Each pair's median distance from where features are to where this reading puts them."""
        camera = self._camera(scales)
        flat = np.ascontiguousarray(self.pixels).reshape(-1, 2)
        rays_a, rays_b = pixel_rays(camera, flat).reshape(2, -1, _POINTS, 3)
        turned = rays_a @ transposed(self.b_from_a[:, :3, :3])
        shift = self.b_from_a[:, None, :3, 3]
        depths_m = self.point_depths_m[..., None] * scales.depth_scale
        with np.errstate(all='ignore'):
            expected = turned * depths_m + shift
            if np.isnan(depths_m).any():
                anywhere = _nearest_possible(turned, shift, rays_b)
                expected = np.where(np.isnan(depths_m), anywhere, expected)
            off = expected[..., :2] / expected[..., 2:] - rays_b[..., :2]
            off_px = off * (camera.fx, camera.fy)
            errors_px = np.where(expected[..., 2] > 0, np.linalg.norm(off_px, axis=-1), np.inf)
        medians_px: Floats = np.median(np.fmin(errors_px, camera.width), axis=1)
        return medians_px

    @cached_property
    def _samples(self) -> dict[int, DepthSamples]:
        firsts = {pair.a: self.depths_m[pair.a] for pair in self.pairs}
        return {index: DepthSamples.of(d) for index, d in firsts.items() if d is not None}

    @cached_property
    def _thinned_samples(self) -> dict[int, DepthSamples]:
        return {index: samples.thinned(_SEARCHED_SHARE) for index, samples in self._samples.items()}

    def _depth_errors(self, scales: Scales, samples: dict[int, DepthSamples]) -> Floats:
        """NaN for a pair without depth or without overlap."""
        camera, errors = self._camera(scales), np.full(len(self.pairs), np.nan)
        for row, (pair, b_from_a) in enumerate(zip(self.pairs, self.b_from_a.copy(), strict=True)):
            depth_b_m = self.depths_m[pair.b]
            if pair.a in samples and depth_b_m is not None:
                b_from_a[:3, 3] /= scales.depth_scale  # the same as scaling both images
                errors[row] = depth_disagreement(camera, samples[pair.a], depth_b_m, b_from_a)
        return errors


def _nearest_possible(turned: Floats, shift: Floats, seen: Floats) -> Floats:
    """The direction nearest to `seen` in which a point of any depth could appear.

    That is the epipolar line, but only its part in front of the first camera: the whole line
    cannot tell driving forwards from driving backwards.
    """
    normal = np.cross(turned, shift)
    in_plane = seen - normal * _dot(seen, normal) / _dot(normal, normal)
    nearer_than_infinity = _dot(np.cross(turned, in_plane), normal) > 0
    beyond_epipole = _dot(np.cross(in_plane, shift), normal) < 0
    return np.where(nearer_than_infinity, np.where(beyond_epipole, shift, in_plane), turned)


def _dot(a: Floats, b: Floats) -> Floats:
    products: Floats = np.einsum('...i,...i->...', a, b)[..., None]
    return products


def _read_depths(sequence: Sequence, pairs: list[Pair]) -> dict[int, Image | None]:
    frames = sorted({index for pair in pairs for index in (pair.a, pair.b)})
    return {index: read_or_none(sequence.depth, index) for index in frames}


def _has_depth(depth_m: Image | None) -> bool:
    return depth_m is not None and float(np.mean(depth_m > 0)) > 0.1


def _depth_at(depth_m: Image | None, pixels: Floats) -> Floats:
    if depth_m is None:
        return np.full(len(pixels), np.nan)
    last = np.array(depth_m.shape[::-1]) - 1
    columns, rows = np.clip(np.rint(pixels), 0, last).astype(int).T
    return np.where(depth_m[rows, columns] > 0, depth_m[rows, columns], np.nan)


def _points(pair: Pair, depth_a_m: Image | None) -> Floats:
    """A fixed number of matches, with depth if enough have it."""
    rows = np.flatnonzero(np.isfinite(_depth_at(depth_a_m, pair.pixels_a)))
    if len(rows) < LEAST_MATCHES:
        rows = np.arange(len(pair.pixels_a))
    rows = rows[np.arange(_POINTS) * len(rows) // _POINTS]
    return np.stack([pair.pixels_a[rows], pair.pixels_b[rows]])
