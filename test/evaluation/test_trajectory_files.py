import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from support.flights import matrices, noisy, save, strict_json, wander

from synthnav_ros.cli.dispatch import dispatch

TRUTH = wander(60, 20, start=1403715524)
EUROC = '#timestamp [ns], p_RS_R_x [m], p_RS_R_y [m], p_RS_R_z [m], q_RS_w [], q_RS_x [], '
EUROC += 'q_RS_y [], q_RS_z []\n'
XYZW, WXYZ = '{x} {y} {z} {qx} {qy} {qz} {qw}', '{x} {y} {z} {qw} {qx} {qy} {qz}'


def text(row_format, separator=' '):
    lines = []
    for index, row in enumerate(TRUTH.tolist()):
        ns = 1403715524 * 10**9 + index * 50_000_000
        values = dict(zip(['s', 'x', 'y', 'z', 'qx', 'qy', 'qz', 'qw'], row, strict=True))
        lines.append(row_format.format(ns=ns, us=ns // 10**3, ms=ns // 10**6, **values) + '\n')
    return ''.join(lines).replace(' ', separator)


FORMS = {
    'tabs': text('{s} ' + XYZW, '\t'),
    'blanks': text(' {s} ' + XYZW + ' \n', '  '),
    'windows': '\ufeff' + text('{s} ' + XYZW).replace('\n', '\r\n'),
    'commas': text('{s} ' + XYZW, ','),
    'nanoseconds in TUM order': text('{ns}.000000 ' + XYZW),
    'microseconds': text('{us} ' + XYZW),
    'milliseconds': text('{ms} ' + XYZW),
    'EuRoC': text('{ns} ' + WXYZ + ' 0' * 9, ','),
    'EuRoC of 8 columns': text('{ns} ' + WXYZ, ','),
    'EuRoC heading': EUROC.replace(',', ';') + text('{ns} ' + WXYZ, ';'),
    'heading over commas': 'time,x,y,z,qx,qy,qz,qw\n' + text('{ns} ' + XYZW, ','),
    'w first by name': '# timestamp tx ty tz qw qx qy qz\n' + text('{s} ' + WXYZ),
    'any order': 'qw qx qy qz score t x y z\n' + text('{qw} {qx} {qy} {qz} 7 {s} {x} {y} {z}'),
    'rows without stamps': text(XYZW),
    'KITTI': ''.join(' '.join(map(str, m[:3].ravel())) + '\n' for m in matrices(TRUTH)),
}


@pytest.mark.parametrize('form', FORMS)
def test_every_form_holds_the_same_poses(score, tmp_path, form):
    (tmp_path / 'poses').write_text(FORMS[form], encoding='utf-8')
    result = score(TRUTH, 'poses', '--align', 'none')
    assert result['matched'] == 60 and result['findings'] == []
    assert result['ate']['max'] < 1e-12 and result['ate']['rotation']['max'] < 1e-9


def test_nanoseconds_that_start_at_zero(score, tmp_path):
    truth = wander(60, 20, start=0)
    assert score(truth, truth * ([1e9] + [1] * 7))['matched'] == 60


@pytest.mark.parametrize(
    ('content', 'message'),
    [
        (text('{s} ' + XYZW + ' 1'), 'line 1: 9 columns'),
        (text('{s} ' + XYZW) + '1 2 3\n', 'line 61: 3 columns'),
        (text('{s} {x} {y} {z} {qx} {qy} {qz}'), 'Is a column missing?'),
        (text('{s} ' + XYZW + ' 1 2 3 4'), 'no KITTI pose'),
        (text('{ns} ' + XYZW, ';'), 'w first (EuRoC) or last (TUM)'),
        (',t,x,y,z,qx,qy,qz,qw\n' + text('0 {s} ' + XYZW, ','), 'the heading names 8'),
        (text(XYZW).partition('\n')[2], '59 rows and the truth 60'),
        ('', 'no rows'),
    ],
    ids=range(8),
)
def test_what_is_wrong_or_ambiguous_gets_one_message(synthnav, tmp_path, content, message):
    (tmp_path / 'poses').write_text(content)
    done = synthnav('eval', save(tmp_path / 'truth', TRUTH), 'poses', status=2)
    assert message in done.stderr and len(done.stderr.splitlines()) == 1 and not done.stdout


@pytest.mark.parametrize(
    'flags',
    [
        ('--lever-arm', '1', '2'),
        ('--min-coverage', '95'),
        ('--plot', 'plot.gif'),
        ('--estimate-axes', 'imu'),
        ('--topic', 'pose'),
        ('--start', '99'),
        ('-o', '.'),
    ],
)
def test_wrong_options_are_refused(synthnav, tmp_path, flags):
    file = save(tmp_path / 'estimate.tum', TRUTH)
    before = file.read_text()
    assert synthnav('eval', file, file, *flags, status=2).stderr.startswith('error: ')
    assert file.read_text() == before


def test_saved_files_score_the_same_and_replace_an_earlier_run(score, tmp_path):
    score(TRUTH, TRUTH, '--interpolate', '-o', 'out')
    result = score(TRUTH, noisy(TRUTH), '--monocular', '-o', 'out')
    names = ['estimate.tum', 'groundtruth.tum', 'report.html', 'result.json']
    assert sorted(path.name for path in (tmp_path / 'out').iterdir()) == names
    assert strict_json((tmp_path / 'out' / 'result.json').read_text()) == result
    again = score('out/groundtruth.tum', 'out/estimate.tum')
    assert again['alignment']['mode'] == 'sim3'
    assert again['ate']['rmse'] == approx(result['ate']['rmse'], abs=1e-12)


def test_two_files_need_no_heavy_library(tmp_path):
    file = save(tmp_path / 'poses', TRUTH)
    command = [sys.executable, '-X', 'importtime', '-m', 'synthnav_ros', 'eval', file, file]
    done = subprocess.run([*command, '-o', tmp_path / 'out'], capture_output=True, text=True)
    imported = {line.split('|')[-1].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and 'numpy' in imported
    assert not imported & {'cv2', 'rosbags', 'matplotlib', 'rclpy'}


coordinates = st.sampled_from([0.0, 1.0, -2.5, 1e-9, 1e9, 1e200, np.nan, np.inf])
quaternions = st.sampled_from([[0, 0, 0, 1], [0, 0, 0, 0], [0.5, 0.5, 0.5, 0.5], [1, 0, 0, 0]])
poses = st.tuples(st.integers(0, 12), coordinates, coordinates, coordinates, quaternions)
tables = st.lists(poses, min_size=1, max_size=25).map(
    lambda rows: np.array([[t / 2, x, y, z, *q] for t, x, y, z, q in rows])
)


@pytest.mark.filterwarnings('error')
@settings(max_examples=150)
@given(tables, tables, st.sampled_from(['auto', 'none', 'origin', 'yaw', 'sim3']), st.booleans())
def test_any_poses_give_strict_json_or_a_message(tmp_path, capsys, truth, estimate, mode, more):
    files = [str(save(tmp_path / name, rows)) for name, rows in (('a', truth), ('b', estimate))]
    flags = ['--interpolate', '--keyframes', '--lever-arm=1,0,0', '-o', str(tmp_path / 'out')]
    status = dispatch(['eval', *files, '--json', '--align', mode, *flags * more])
    printed = capsys.readouterr().out
    if status != 2:
        result = strict_json(printed)
        assert 0 <= result['coverage'] <= 1
        assert (status == 1) == (result['matched'] == 0) == (result['ate']['rmse'] is None)
