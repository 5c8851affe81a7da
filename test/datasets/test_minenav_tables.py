"""MineNav's camera paths from the author's text tables."""

import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import minecraft as mc
from support.camera_paths import REPLAYMOD_P1, STATES, assert_at, assert_read_or_refused, table
from support.reading import opened

from synthnav_ros.core.errors import InputError

pytestmark = pytest.mark.filterwarnings('error::RuntimeWarning')


@pytest.fixture
def folder(tmp_path):
    return mc.write_blank(tmp_path / '0807' / 'p1', 20)


P1_START = [1590.408, 109.1175, 1399.8456, -7.650003, 25.05, 0]
T1_START = [768.3835, 116.9214, -27.2622, 92.999985, 15.000003, 0]


@pytest.mark.parametrize(
    ('name', 'frames', 'expected', 'doubtful'),
    [
        (
            'T1_.txt',
            200,
            {0: T1_START, 58: [670.118, 95.968, -67.799, 22.7152, 5.0091, -13.2464]},
            0,
        ),
        ('T1.txt', 200, {0: T1_START, 100: [604.822, 91.898, -64.931, 161.0999, 15.6, 30]}, 0),
        ('timelines_p1.txt', 200, REPLAYMOD_P1, 0),
        ('timelines_p1_.txt', 200, {0: P1_START}, 1),
        ('p1_6dof.txt', 200, {59: [1632.555, 124.908, 1543.534, -51.7649, 50.2335, 0]}, 1),
        ('random_mc.txt', 251, {59: [266.507, 98.864, 265.091, 239.9098, -5.3749, -33.392]}, 0),
        ('line.txt', 365, {59: [2.751, 79.509, 58.509, 89.509, -89.509, 89.509]}, 1),
    ],
)
def test_real_pose_tables(data, tmp_path, name, frames, expected, doubtful):
    folder = mc.write_blank(tmp_path / 'p1', frames)
    sequence = opened(folder, poses=data / 'minenav/author_pose_text' / name)
    assert (len(sequence.truth), sequence.rate_hz, len(sequence.caveats)) == (frames, 10, doubtful)
    assert_at(sequence.truth, expected)


def test_the_real_table_of_wrong_matrices_is_refused(data, folder):
    with pytest.raises(InputError, match=r'p1_\.txt, line 1: .*wrong angles'):
        opened(folder, poses=data / 'minenav/author_pose_text/p1_.txt')


@pytest.mark.parametrize(
    ('name', 'text'),
    [
        ('camera-state.txt', table('time pitch yaw roll x y z', '#time,pitch,yaw,roll,x,y,z\n')),
        ('camera-state.txt', table('time pitch roll yaw x y z', '#time,pitch,yaw,roll,x,y,z\n')),
        (
            'Camera-State.TXT',
            table('x y z yaw pitch roll time', 'X;Y;Z;Yaw;Pitch;Roll;Time\n', ';'),
        ),
        (
            'camera-state.txt',
            table('x y z roll pitch yaw', '\ufeff# x y z roll pitch yaw\r\n', '\t'),
        ),
        ('camera-state.txt', table('time roll up yaw z x y', separator=' ', style='{:.12e}')),
        ('camera-state.txt', '\n'.join(table('time pitch yaw roll x y z').split()[::-1])),
        ('p1_6dof.txt', table('pitch yaw roll x y z', separator=', ')),
        ('time_poses.txt', table('time roll up yaw z x y', states=mc.flight(), step=1)),
        ('camera-state.txt', table('time pitch yaw roll x y z', states=mc.flight(80), step=25)),
        (
            'camera-state.txt',
            table('x time z y x roll pitch yaw', 'id time(ms) z y x roll pitch yaw\n'),
        ),
    ],
    ids=range(10),
)
def test_tables_of_every_kind(folder, name, text):
    (folder / name).write_text(text)
    sequence = opened(folder)
    assert sequence.rate_hz == 10
    mc.assert_follows(sequence.truth, STATES)


def test_a_tables_own_rate_and_gaps(folder):
    lines = table('time pitch yaw roll x y z', step=200).splitlines()
    (folder / 'camera-state.txt').write_text('\n'.join(lines))
    assert opened(folder).rate_hz == 5
    (folder / 'camera-state.txt').write_text('\n'.join(lines[1:7] + lines[9:]))
    mc.assert_follows(opened(folder).truth, np.vstack([STATES[1:7], STATES[9:]]))


def test_depth_settles_columns_that_their_values_get_wrong(tmp_path):
    banking = mc.flight() * [1, 1, 1, 0.1, 1, 3]
    folder = mc.write_flight(tmp_path / 'p1', banking)
    (folder / 'camera-state.txt').write_text(table('time pitch yaw roll x y z', states=banking))
    assert opened(folder).caveats == ()
    mc.assert_follows(opened(folder).truth, banking[:-1])
    shutil.rmtree(folder / 'depth')
    assert '--pose-columns' in opened(folder).caveats[0]
    mc.assert_follows(opened(folder, pose_columns='pitch-yaw-roll').truth, banking[:-1])


@pytest.mark.parametrize(
    ('text', 'message'),
    [
        ('0 1 2 3\n', 'line 1: 4 columns'),
        ('0 1 2 3 4 5 6\n100 1 2 nan 4 5 6\n', 'line 2: a value is not a number'),
        ('0 1 2 3 4 5 6\n0 1 2 3 4 5 7\n', 'line 2: its time is on another line'),
        ('0 1 2 3 4 5 6\n100 1 2 3 4e30 5 7\n', 'line 2: a value is far outside'),
        ('0 1 2 3 4 5 6\n1e-12 1 2 3 4 5 7\n', 'line 2: its time is on another line'),
        ('3e9 1 2 3 4 5 6\n3000000000.1 1 2 3 4 5 7\n', 'line 2: taken as seconds'),
        ('time pitch yaw roll x y z\n0 1 2 3 4 5\n', 'line 2: 6 columns, but the header names 7'),
        (''.join(f'{t} 1 2 3 4 5 6\n' for t in (0, 100, 200, 1.1, 1.2, 1.3)), 'one unit'),
        ('0 180 170 3 4 5 6\n', 'Name the columns'),
    ],
)
def test_bad_tables(folder, text, message):
    (folder / 'camera-state.txt').write_text(text)
    with pytest.raises(InputError, match=message):
        opened(folder)


def test_a_table_of_one_row_says_that_it_is_short(folder):
    (folder / 'camera-state.txt').write_text('0.1 1 2 3 4 5 6\n')
    assert 'but there are 20' in opened(folder).caveats[0]


CELLS = st.sampled_from(
    [*map(repr, (0, 1, 2, -1, 0.1, 1e-12, 3e-12, 1e-320, 100, 5000, 1e9, 4e18, 1e308)), 'nan', 'x']
)


@given(
    name=st.sampled_from(['camera-state.txt', 'timestamp.txt']),
    header=st.sampled_from(['', '# time pitch yaw roll x y z\n', 'x y z yaw pitch roll t\n']),
    width=st.sampled_from([1, 2, 6, 7]),
    times=st.lists(CELLS, min_size=1, max_size=4, unique=True) | CELLS.map(lambda c: [c] * 20),
    cell=CELLS,
)
def test_any_table_is_read_or_refused(folder, name, header, width, times, cell):
    if len(times) == 20 and times[0] != 'x':
        times = [repr(row * float(times[0])) for row in range(20)]
    (folder / name).write_text(
        header + '\n'.join(time + f' {cell}' * (width - 1) for time in times)
    )
    assert_read_or_refused(folder)
    (folder / name).unlink()
