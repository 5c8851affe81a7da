import json

import numpy as np
import pytest
from pytest import approx
from support.flights import ELSEWHERE, changed, later, line, noisy, save, scaled, wander
from support.optional import require_evo

STATISTICS = ('rmse', 'mean', 'median', 'std', 'min', 'max')


@pytest.mark.parametrize('case', range(12))
def test_real_files_give_the_values_that_evo_printed(score, data, case):
    folder = data / 'trajectories'
    expected = json.loads((folder / 'evo_1.38.1_values.json').read_text())[case]
    files = (folder / expected['truth'], folder / expected['estimate'])
    result = score(*files, '--align', expected['align'])
    assert result['matched'] == expected['matched']
    assert result['alignment']['scale'] == approx(expected['scale'], abs=1e-9)
    assert result['ate']['rmse'] == approx(expected['ate_rmse'], abs=1e-9)
    assert result['ate']['max'] == approx(expected['ate_max'], abs=1e-9)
    assert result['rpe']['rmse'] == approx(expected['rpe_1_frame_rmse'], abs=1e-9)


def random_walk(random, count, rate_hz):
    times = 1.3e9 + np.cumsum(random.uniform(0.8, 1.2, count)) / rate_hz
    quaternions = np.cumsum(random.normal(0, 0.05, (count, 4)), axis=0) + random.normal(size=4)
    quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
    return np.column_stack([times, np.cumsum(random.normal(0, 0.1, (count, 3)), 0), quaternions])


@pytest.mark.parametrize('seed', range(8))
def test_random_trajectories_agree_with_evo(score, tmp_path, monkeypatch, seed):
    monkeypatch.setenv('HOME', str(tmp_path))  # evo writes its settings there
    require_evo()
    from evo.core import metrics, sync
    from evo.tools.file_interface import read_tum_trajectory_file

    random = np.random.default_rng(seed)
    mode = ('se3', 'sim3', 'origin', 'none')[seed % 4]
    rates_hz = (100, 30) if seed < 4 else (30, 100)  # either may be the shorter
    files = [
        save(tmp_path / f'{rate_hz}.txt', random_walk(random, 8 * rate_hz, rate_hz))
        for rate_hz in rates_hz
    ]
    result = score(*files, '--align', mode, '--estimate-axes', 'optical', '--rpe-metres', '2')

    truth, estimate = sync.associate_trajectories(*map(read_tum_trajectory_file, files))
    if mode == 'origin':
        estimate.align_origin(truth)
    elif mode != 'none':
        estimate.align(truth, correct_scale=mode == 'sim3')
    assert result['matched'] == truth.num_poses
    metres = {'delta_unit': metrics.Unit.meters, 'all_pairs': True, 'pairs_from_reference': True}
    for relation, part in (
        (metrics.PoseRelation.translation_part, lambda errors: errors),
        (metrics.PoseRelation.rotation_angle_deg, lambda errors: errors['rotation']),
    ):
        for key, metric in (
            ('ate', metrics.APE(relation)),
            ('rpe', metrics.RPE(relation)),
            ('rpe_metres', metrics.RPE(relation, delta=2, **metres)),
        ):
            metric.process_data((truth, estimate))
            expected = metric.get_all_statistics()
            for name in STATISTICS:
                assert part(result[key])[name] == approx(expected[name], abs=1e-9), (key, name)


@pytest.mark.parametrize(
    'flags',
    [
        (),
        ('--monocular',),
        ('--align', 'origin'),
        ('--align', 'yaw'),
        ('--interpolate',),
        ('--start', '2', '--end', '6', '--stamp-offset', '-0.004', '--lever-arm', '0.1', '0', '0'),
    ],
)
def test_the_evo_command_gives_the_same_number(score, evo_rmse, tmp_path, flags):
    estimate = later(noisy(scaled(changed(wander(), lambda p: ELSEWHERE @ p), 1.02), 0.01), 0.004)
    result = score(wander(1000, 100), estimate, '-o', 'out', *flags)
    assert evo_rmse(result, tmp_path / 'out') == approx(result['ate']['rmse'], abs=1e-9)


def test_the_evo_command_works_where_evo_cannot_align(score, evo_rmse, tmp_path):
    result = score(line(), noisy(line()), '-o', 'out')
    assert evo_rmse(result, tmp_path / 'out') == approx(result['ate']['rmse'], abs=1e-9)


def test_kitti_drift_is_that_of_the_development_kit(score, data):
    files = [data / 'trajectories' / f'KITTI_00_{name}.txt' for name in ('gt', 'ORB')]
    truth, estimate = (
        np.concatenate([rows, np.tile([[[0, 0, 0, 1]]], (len(rows), 1, 1))], axis=1)
        for rows in (np.loadtxt(file).reshape(-1, 3, 4) for file in files)
    )
    distances = np.cumsum([0, *np.linalg.norm(np.diff(truth[:, :3, 3], axis=0), axis=1)])
    errors, inverse = [], np.linalg.inv
    for i in range(0, len(truth), 10):
        for length in range(100, 801, 100):
            for j in np.flatnonzero(distances > distances[i] + length)[:1]:
                error = inverse(inverse(estimate[i]) @ estimate[j]) @ inverse(truth[i]) @ truth[j]
                angle = np.degrees(np.arccos(np.clip((np.trace(error[:3, :3]) - 1) / 2, -1, 1)))
                errors.append([100 * np.linalg.norm(error[:3, 3]) / length, angle / length])
    percent, degrees = np.mean(errors, axis=0)
    result = score(*files)
    assert result['kitti'] == {
        'translation_percent': approx(percent, rel=1e-5),
        'rotation_deg_per_m': approx(degrees, rel=1e-3),
        'segments': len(errors),
    }
    assert result['longest_gap_s'] is None and result['rpe_seconds'] is None
