"""Every way in which a run can end."""

import json
import os
import signal

import pytest
from support.commands import SYNTHNAV, wait_until
from support.folders import write_gid
from support.runs import result_in, segments_of, still_there, working_in, write_preset

pytestmark = pytest.mark.usefixtures('ros')
FRAMES = 40
FILE_ONLY = {'topic': None, 'answers': None, 'final': 'saved.txt'}


@pytest.fixture(autouse=True)
def sequence(tmp_path):
    write_gid(tmp_path / 'seq', FRAMES)
    yield
    assert not working_in(tmp_path)


@pytest.fixture
def run(synthnav, tmp_path):
    def run(preset, *words, status):
        done = synthnav(
            'run', 'seq', '--slam', preset, '-o', 'out', '--json', *words, status=status
        )
        assert json.loads(done.stdout) == result_in(tmp_path / 'out')
        return result_in(tmp_path / 'out')

    return run


def system_log(tmp_path):
    path = tmp_path / 'out/slam/slam.log'
    return path.read_text() if path.exists() else ''


@pytest.mark.parametrize('mode', [[], ['--free-running', '--rate', '2']])
def test_a_crash_is_a_failure_over_all_frames(run, tmp_path, mode):
    result = run(write_preset(tmp_path, '--fault', 'crash', '--daemon'), *mode, status=1)
    assert 'ended early, with signal 6' in result['failure']
    assert result['frames']['sent'] == FRAMES
    assert result['coverage'] == 5 / FRAMES
    assert 'frame 5' in system_log(tmp_path)


def test_a_crash_at_the_start(run, tmp_path):
    preset = write_preset(tmp_path, command=['{python}', '-c', 'exit("no licence")'])
    result = run(preset, status=1)
    assert 'ended early, with status 1' in result['failure']
    assert (result['frames']['sent'], result['coverage']) == (FRAMES, 0)
    assert 'no licence' in system_log(tmp_path)


@pytest.mark.parametrize(
    ('fault', 'keys', 'mode'),
    [
        ('block', {}, []),
        ('block', {'answers': None}, []),
        ('block', {'answers': None}, ['--free-running', '--rate', '4']),
        ('mute', {}, []),
    ],
)
def test_a_hang_costs_one_wait(run, tmp_path, fault, keys, mode):
    # Waiting for even one frame would outlast the test.
    preset = write_preset(tmp_path, '--fault', fault, lockstep_timeout=1000, **keys)
    result = run(preset, '--hang-timeout', '2', *mode, status=1)
    assert 'hung: it did not respond' in result['failure']
    assert (result['frames']['sent'], result['coverage']) == (FRAMES, 5 / FRAMES)


def test_a_system_that_is_lost_has_not_hung(run, tmp_path):
    preset = write_preset(tmp_path, '--fault', 'lost', answers=None, lockstep_timeout=0.2)
    result = run(preset, '--hang-timeout', '2', status=0)
    assert (result['failure'], result['coverage']) == (None, 5 / FRAMES)


@pytest.mark.parametrize('keys', [{}, {'command': 'sleep 1000'}])
def test_a_system_that_never_subscribes(run, tmp_path, keys):
    preset = write_preset(tmp_path, '--fault', 'deaf', **keys)
    result = run(preset, '--startup-timeout', '3', status=1)
    assert 'did not subscribe to camera/image_raw' in result['failure']
    assert (result['frames']['sent'], result['coverage']) == (FRAMES, 0)


@pytest.mark.parametrize(
    ('at_exit', 'said'), [('hang', 'hung'), ('', 'no pose in saved.txt'), ('garbage', 'line 1')]
)
def test_a_file_that_was_not_saved_is_a_failure(run, tmp_path, at_exit, said):
    (tmp_path / 'out/slam').mkdir(parents=True)
    (tmp_path / 'out/slam/saved.txt').write_text('0 1 0 0 0 0 0 1\n')  # of an earlier run
    preset = write_preset(tmp_path, '--at-exit', at_exit, **FILE_ONLY)
    result = run(preset, '--hang-timeout', 3 if at_exit == 'hang' else 60, '--rate', 4, status=1)
    assert said in result['failure']
    assert result['ate']['rmse'] is None


def test_a_system_without_answers_may_work_off_its_backlog(run, tmp_path):
    preset = write_preset(tmp_path, '--at-exit=save', '--slow=0.1', **FILE_ONLY)
    result = run(preset, '--end=0.31', '--rate=10', status=0)
    assert result['frames'] == {'sent': 10, 'tracked': 10}


@pytest.mark.parametrize(
    ('keys', 'old'), [({}, 'camera/image_raw'), (FILE_ONLY, '/camera/image_raw')]
)
def test_remap_renames_the_players_topics_and_not_the_systems(run, tmp_path, keys, old):
    preset = write_preset(tmp_path, '--at-exit=save', '--image=eye', **keys)
    rules = [f'{old}:=eye', *['pose:=elsewhere'] * (not keys)]
    result = run(preset, '--end=0.31', '--free-running', '--remap', *rules, status=0)
    assert result['frames'] == {'sent': 10, 'tracked': 10}


def test_frames_that_were_not_counted_are_never_a_good_score(run, probe, tmp_path):
    probe.listen(pytest.importorskip('std_msgs.msg').String, 'elsewhere')
    words = ['--domain', os.environ['ROS_DOMAIN_ID'], '--remap', 'playback/status:=elsewhere']
    result = run(write_preset(tmp_path), *words, status=1)
    assert 'frames sent were not counted' in result['failure']
    assert (result['frames'], result['coverage'], result['matched']) == (None, None, FRAMES)


def test_a_run_without_poses_shows_progress_and_fails_if_its_player_is_stopped(
    start, probe, tmp_path
):
    services = pytest.importorskip('rosbag2_interfaces.srv')
    if not hasattr(services, 'Stop'):
        pytest.skip('this ROS release has no Stop service')
    preset = write_preset(tmp_path, '--fault=lost', '--at=0')
    words = ['--domain', os.environ['ROS_DOMAIN_ID'], '--rate=0.01']
    process = start(*SYNTHNAV, 'run', 'seq', '--slam', preset, '-o', 'out', *words)
    process.says('No pose to score yet: ')
    probe.call(services.Stop, 'player/stop')
    process.ends(1)
    assert 'told to stop' in result_in(tmp_path / 'out')['failure']


def test_bad_input_to_the_player_is_status_2(run, tmp_path):
    sorted((tmp_path / 'seq/Frames-Sparse').iterdir())[20].write_bytes(b'')
    result = run(write_preset(tmp_path), status=2)
    assert '000666666666.jpg' in result['failure']
    assert result['frames']['tracked'] == 20


@pytest.fixture
def running(start, synthnav, tmp_path):
    """A run that is stuck after five frames, and the shared memory that it uses."""
    synthnav('eval', 'seq', 'seq/Groundtruth-TUM.txt', '-o', 'out')  # an earlier result
    preset = write_preset(tmp_path, '--fault', 'block', '--daemon', lockstep_timeout=1000)
    process = start(*SYNTHNAV, 'run', 'seq', '--slam', preset, '-o', 'out')
    wait_until(lambda: 'frame 5' in system_log(tmp_path))
    assert 'sleep' in [p.name() for p in working_in(tmp_path)]
    return process, segments_of(working_in(tmp_path))


@pytest.mark.parametrize('number', [signal.SIGINT, signal.SIGTERM])
def test_a_signal_writes_the_partial_result(running, tmp_path, number):
    process, segments = running
    process.send_signal(number)
    process.ends(128 + number)
    result = result_in(tmp_path / 'out')
    assert f'cut short by {number.name}' in result['failure']
    assert result['frames']['tracked'] == 5
    assert not still_there(segments)


def test_sigkill_leaves_nothing_and_no_old_result(running, tmp_path):
    process, segments = running
    process.kill()
    wait_until(lambda: not working_in(tmp_path))
    assert not still_there(segments)
    assert not (tmp_path / 'out/result.json').exists()


def test_two_runs_cannot_share_a_folder(running, synthnav, tmp_path):
    done = synthnav('run', 'seq', '--slam', 'mine.yaml', '-o', 'out', status=2)
    assert 'Another run' in done.stderr
    assert 'frame 5' in system_log(tmp_path)
    running[0].kill()
    wait_until(lambda: not working_in(tmp_path))


@pytest.mark.parametrize(
    ('number', 'said'), [(signal.SIGKILL, 'signal 9'), (signal.SIGSTOP, 'hung')]
)
def test_real_orbslam3_killed_or_frozen(orbslam3, start, tmp_path, number, said):
    words = ['--slam', 'orbslam3-rgbd', '-o', 'out', '--hang-timeout', '5', '--rate', '0.5']
    process = start(*SYNTHNAV, 'run', 'demo', *words)
    wait_until(lambda: 'New Map created' in system_log(tmp_path))
    processes = working_in(tmp_path)
    segments = segments_of(processes)
    next(p for p in processes if 'synthnav_ros.nodes.orbslam' in p.cmdline()).send_signal(number)
    process.ends(1)
    result = result_in(tmp_path / 'out')
    assert said in result['failure']
    assert result['frames']['sent'] == 300
    assert result['coverage'] < 0.9
    assert not still_there(segments)
