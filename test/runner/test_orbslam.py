"""Real ORB-SLAM3, and real ORB-SLAM2 wherever SYNTHNAV_ORBSLAM2_ROOT names a build."""

import gzip
import io
import math
import os
import shutil
import tarfile
from pathlib import Path

import cv2
import numpy as np
import pytest
from support import minecraft as mc
from support.commands import SYNTHNAV
from support.runs import result_in, write_preset

from synthnav_ros.core.camera import Camera
from synthnav_ros.datasets.demo.city import build_city
from synthnav_ros.datasets.demo.render import View
from synthnav_ros.runner.vocabulary import random_vocabulary_text

WORDS = random_vocabulary_text().encode()
HUGE = tarfile.TarInfo('ORBvoc.txt')
HUGE.size = 2**30


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path_factory):
    monkeypatch.setenv('XDG_CACHE_HOME', str(tmp_path_factory.getbasetemp() / 'cache'))


@pytest.fixture
def orbslam2(ros):
    if not os.environ.get('SYNTHNAV_ORBSLAM2_ROOT'):
        pytest.skip('SYNTHNAV_ORBSLAM2_ROOT does not name a build of ORB-SLAM2')
    return Path(os.environ['SYNTHNAV_ORBSLAM2_ROOT']).resolve()


@pytest.fixture(params=['orbslam2', 'orbslam3'])
def track(request, synthnav, tmp_path):
    root = request.getfixturevalue(request.param)

    def track(sequence, sensor, *words):
        words += ('--orbslam2-root', root) if root else ()
        synthnav('run', sequence, '--slam', f'{request.param}-{sensor}', '-o', 'out', *words)
        return result_in(tmp_path / 'out')

    return track


def pack(path, members):
    with tarfile.open(path, 'w:gz') as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return path


def generated(result):
    return any('vocabulary was a small generated one' in text for text in result['findings'])


def test_the_demo_command(orbslam3, synthnav, tmp_path):
    assert 'coverage' in synthnav('demo', '-o', 'out').stdout
    result = result_in(tmp_path / 'out')
    assert result['coverage'] >= 0.95
    assert result['ate']['percent'] < 1
    assert generated(result)
    assert result['resources']['cpu_s'] > 1
    assert result['resources']['peak_memory_bytes'] > 100e6


@pytest.mark.parametrize(
    'words',
    [[], ['--depth-encoding=16UC1', '--encoding=bgr8', '--namespace=/a/b', '--frame-prefix=r/']],
)
def test_rgbd_on_real_frames(track, data, words):
    result = track(data / 'tum_fr1_rpy', 'rgbd', *words)
    assert result['frames']['tracked'] >= 23
    assert result['ate']['rmse'] < 0.05
    assert result['final']['matched'] >= 23


def test_mono_on_a_gid_sequence(track, synthnav):
    synthnav('export', 'demo', '--end=3', '--stride=2', '--layout=gid', '-o', 'seq')
    result = track('seq', 'mono')
    assert result['coverage'] > 0.8
    assert result['ate']['percent'] < 2
    assert result['final']['ate']['percent'] < 2


def test_lost_frames_are_answered_and_a_new_map_is_announced(track, synthnav, tmp_path):
    synthnav('export', 'demo', '--end=0.65', '--layout=tum', '-o', 'seq')
    for path in sorted((tmp_path / 'seq/rgb').iterdir())[3:6]:
        cv2.imwrite(str(path), np.zeros((480, 640, 3), np.uint8))
    result = track('seq', 'rgbd', '--lockstep-timeout=1000')
    assert result['frames']['sent'] == 20
    assert 15 <= result['frames']['tracked'] <= 17
    assert result['resets'] == 1


def test_last_frames_without_depth_are_no_hang(orbslam3, synthnav, tmp_path):
    synthnav('export', 'demo', '--end=0.31', '--layout=tum', '-o', 'seq')
    index = tmp_path / 'seq/depth.txt'
    index.write_text(''.join(index.read_text().splitlines(keepends=True)[:-3]))
    synthnav('run', 'seq', '--slam=orbslam3-rgbd', '-o', 'out', '--hang-timeout=5')
    assert result_in(tmp_path / 'out')['frames'] == {'sent': 10, 'tracked': 7}


def write_minenav_flight(folder, frames=40, scale=4):
    """The demo's city, enlarged, as the game would save a flight over it."""
    ends = np.array([[-60, 125, -215, -14, 38, 0], [40, 135, -205, 10, 40, 0]], float)
    focal = 240 / math.tan(math.radians(35))
    camera, city = Camera(640, 480, focal, focal, 319.5, 239.5), build_city(0)
    for name in ('color', 'depth'):
        (folder / name).mkdir(parents=True)
    for index in range(frames):
        state = ends[0] + index / frames * (ends[1] - ends[0])
        pose = np.eye(4)
        pose[:3, :3] = mc.world_from_optical(state)[[2, 0, 1]]
        pose[:3, 3] = (state[[2, 0, 1]] + (0, 0, mc.EYE_M)) / scale
        view = View(city, camera, pose)
        depth_m = scale * view.depth()
        near_m, far_m = np.nanpercentile(depth_m, [0, 99])
        assert 50 < near_m < 120 and 300 < far_m < 450
        mc.save(folder / f'color/{index:04d}.png', view.color()[..., ::-1])
        mc.save(folder / f'depth/{index:04d}.png', mc.shade(np.nan_to_num(depth_m, nan=1e3), 'a'))
    mc.write_json(folder.parent / 'timelines.json', {'p1': mc.timeline(ends, [0, 100 * frames])})
    return folder


def test_rgbd_keeps_the_scale_far_from_the_ground_with_8_bit_depth(track, tmp_path):
    result = track(write_minenav_flight(tmp_path / '0001/p1'), 'rgbd', '--align=sim3')
    assert result['coverage'] >= 0.95
    assert result['alignment']['scale'] == pytest.approx(1, abs=0.05)
    assert result['ate']['percent'] < 2


@pytest.mark.parametrize(
    ('name', 'content', 'said'),
    [
        ('absent.txt', None, 'missing or empty'),
        ('empty.txt', b'', 'missing or empty'),
        ('pointer.txt', b'version 1\noid sha256:0\n', 'not an ORB vocabulary'),
        ('ORBvoc.bin', bytes(range(256)) * 20, 'not an ORB vocabulary'),
        ('cut.txt', WORDS[:-40], 'cut short'),
        ('broken.tar.gz', b'<html>', 'cannot be unpacked'),
        ('huge.tar.gz', gzip.compress(HUGE.tobuf()), 'over the limit of 1,073,741,824'),
        ('other.tar.gz', {'a.png': b'1'}, 'holds no vocabulary'),
    ],
    ids=lambda value: value if isinstance(value, str) else '',
)
def test_an_unusable_vocabulary_is_refused(synthnav, tmp_path, name, content, said):
    if isinstance(content, dict):
        pack(tmp_path / name, content)
    elif content is not None:
        (tmp_path / name).write_bytes(content)
    preset = write_preset(tmp_path, '{vocabulary}', vocabulary_format='orb')
    done = synthnav('run', 'demo', '--slam', preset, '-o', 'out', '--vocabulary', name, status=2)
    assert name in done.stderr and said in done.stderr
    assert not (tmp_path / 'out').exists()


def test_a_packed_vocabulary_is_unpacked_into_the_cache_only(track, tmp_path):
    archive = pack(tmp_path / 'ORBvoc.txt.tar.gz', {'../ORBvoc.txt': WORDS})
    result = track('demo', 'rgbd', '--end=0.2', '--vocabulary', archive)
    assert result['coverage'] == 1
    assert not generated(result)
    assert not [*tmp_path.rglob('ORBvoc.txt'), *tmp_path.parent.glob('ORBvoc.txt')]


def test_two_first_runs_of_a_moved_build_without_cmake_files(orbslam2, start, tmp_path):
    root = tmp_path / 'my ORB, $2'
    for folder in ('include', 'lib', 'Thirdparty/DBoW2/lib', 'Thirdparty/g2o/lib'):
        shutil.copytree(orbslam2 / folder, root / folder)
    (root / 'Vocabulary').mkdir()
    pack(root / 'Vocabulary/ORBvoc.txt.tar.gz', {'ORBvoc.txt': WORDS})
    before = set(root.rglob('*'))
    words = ['run', 'demo', '--end=0.2', '--slam=orbslam2-rgbd', '--orbslam2-root', root]
    runs = {name: start(*SYNTHNAV, *words, '-o', name) for name in 'ab'}
    for name, process in runs.items():
        process.ends()
        assert result_in(tmp_path / name)['coverage'] == 1
        assert not generated(result_in(tmp_path / name))
    assert sum('Compiling' in process.log for process in runs.values()) == 1
    assert set(root.rglob('*')) == before


def test_the_launch_file(orbslam2, start, tmp_path):
    if not shutil.which('ros2'):
        pytest.skip('the ros2 command is not installed')
    launch = Path(__file__).parents[2] / 'launch/orbslam2.launch.py'
    start('ros2', 'launch', launch, 'sequence:=demo', 'end:=2', f'orbslam2_root:={orbslam2}').ends()
    assert result_in(tmp_path / 'results/orbslam2')['coverage'] > 0.7
