"""Seeded properties of stamps, rotations, interpolation and alignment."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from transforms3d.axangles import axangle2mat

from synthnav_ros.core import geometry
from synthnav_ros.core.stamps import format_seconds, nearest, parse_ns
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.evaluation.alignment import Moments
from synthnav_ros.evaluation.association import Pairs

stamps = st.integers(-(2**61), 2**61)
axes = st.tuples(*[st.floats(-1, 1)] * 3).filter(lambda axis: np.linalg.norm(axis) > 0.1)
angles = st.floats(0, np.pi)
rotations = st.builds(axangle2mat, axes, angles)


@given(stamps)
def test_stamps_survive_text(stamp_ns):
    assert parse_ns(format_seconds(stamp_ns)) == parse_ns(str(stamp_ns), 0) == stamp_ns


@given(st.from_regex(r'[-+]?[0-9]{1,8}(\.[0-9]{0,14})?([eE]-?[01])?', fullmatch=True))
def test_any_spelling_of_seconds_is_exact(text):
    assert parse_ns(text) == round(
        Fraction(text.replace('.e', 'e').replace('.E', 'e').rstrip('.')) * 10**9
    )


@pytest.mark.parametrize('text', ['', '.', 'nan', 'inf', '1e400', '1e999999999', '9' * 30, '1.2.3'])
def test_unusable_stamps_are_refused(text):
    with pytest.raises(ValueError):
        parse_ns(text)


@given(st.lists(st.integers(0, 50), min_size=1, unique=True).map(sorted), st.integers(-5, 55))
def test_nearest_is_the_earliest_of_the_closest(values, wanted):
    found = nearest(np.array(values), np.array([wanted]))[0]
    assert values[found] == min(values, key=lambda value: abs(value - wanted))


@given(rotations)
def test_quaternions_round_trip(rotation):
    back = geometry.rotation_from_xyzw(geometry.xyzw_from_rotation(rotation))
    np.testing.assert_allclose(back, rotation, atol=1e-12)


@given(rotations, axes, st.floats(0, 3.1), st.integers(0, 1000))
def test_interpolation_follows_a_steady_screw(start, axis, angle, at):
    ends = np.stack([start, start @ axangle2mat(axis, angle)])
    path = Trajectory(np.array([0, 1000]), np.array([[0.0, 0, 0], [2, 4, 6]]), ends)
    pose = path.interpolated(np.array([at]))
    np.testing.assert_allclose(pose.positions[0], np.array([2, 4, 6]) * at / 1000, atol=1e-12)
    expected = start @ axangle2mat(axis, angle * at / 1000)
    np.testing.assert_allclose(pose.rotations[0], expected, atol=1e-9)


def test_interpolation_bridges_one_missing_pose_but_no_long_gap_and_no_end():
    seconds = np.array([0, 1, 2, 4, 5, 6, 7, 20, 21])
    path = Trajectory(seconds * 10**9, np.outer(seconds, [1.0, 0, 0]), None)
    poses = path.interpolated(np.array([-1, 3, 7, 10, 20, 22]) * 10**9)
    np.testing.assert_array_equal(poses.positions[:, 0], [np.nan, 3, 7, np.nan, 20, np.nan])


@given(rotations, axes, rotations, axes)
def test_poses_compose_as_matrices_do(rotation, position, other_rotation, other_position):
    path = Trajectory(np.array([0]), np.array([position]), rotation[None])
    own, other = path.matrices[0], geometry.rigid(other_rotation, other_position)
    np.testing.assert_allclose(path.attached(other).matrices[0], own @ other, atol=1e-12)
    np.testing.assert_allclose(path.moved(other).matrices[0], other @ own, atol=1e-12)
    np.testing.assert_allclose(path.inverted().matrices[0], np.linalg.inv(own), atol=1e-12)


@given(rotations, axes, st.floats(0.01, 100), st.sampled_from(['se3', 'sim3', 'yaw']), st.data())
def test_alignment_undoes_any_transform_of_its_kind(rotation, shift, scale, mode, draws):
    random = np.random.default_rng(draws.draw(st.integers(0, 1000)))
    rotation = axangle2mat((0, 0, 1), draws.draw(angles)) if mode == 'yaw' else rotation
    scale = scale if mode == 'sim3' else 1
    spread = draws.draw(st.sampled_from([(1, 1, 1), (1, 1, 0)]))  # a plane invites a mirror image
    estimated, rows = random.normal(size=(12, 3)) * spread, np.arange(12)
    true = scale * estimated @ rotation.T + shift
    pairs = Pairs(Trajectory(rows, true, None), Trajectory(rows, estimated, None), rows)
    split = draws.draw(st.integers(0, 12))
    found = Moments().add(pairs.only(rows < split)).add(pairs.only(rows >= split)).fit(mode)
    assert found.scale == pytest.approx(scale)
    np.testing.assert_allclose(found.truth_from_estimate[:3], np.c_[rotation, shift], atol=1e-8)
