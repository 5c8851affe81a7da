"""The launch files under the real `ros2 launch`, in a workspace that has this package built."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.bags import read_bag
from support.folders import as_sent, write_gid

pytest.importorskip('launch_ros', reason='launch_ros comes only with a ROS installation')

from sensor_msgs.msg import Image
from support.probe import stamps

from synthnav_ros.runner.isolation import private_environment

LAUNCH_FILES = sorted(path.name for path in (Path(__file__).parents[1] / 'launch').glob('*.py'))


@pytest.fixture
def launch(ros, start):
    found = shutil.which('ros2') and subprocess.run(['ros2', 'pkg', 'prefix', 'synthnav_ros'])
    if not found or found.returncode:
        pytest.skip('synthnav_ros is not in a sourced colcon workspace')
    return lambda *words: start('ros2', 'launch', 'synthnav_ros', *words)


@pytest.fixture
def viewer(launch, monkeypatch, tmp_path):
    """RViz needs a screen, so a package of its name holds a stand-in."""
    marker = tmp_path / 'share/ament_index/resource_index/packages/rviz2'
    program, tests = tmp_path / 'lib/rviz2/rviz2', str(Path(__file__).parent)
    script = f'import sys; sys.path.append({tests!r}); from support.viewer import main; main()'
    for file in (marker, program):
        file.parent.mkdir(parents=True)
    marker.touch()
    program.write_text(f'#!{sys.executable}\n{script}\n')
    program.chmod(0o755)
    monkeypatch.setenv('AMENT_PREFIX_PATH', str(tmp_path), prepend=os.pathsep)
    monkeypatch.setenv('OVERRIDE_LAUNCH_PROCESS_OUTPUT', 'screen')


@pytest.mark.parametrize('name', LAUNCH_FILES)
def test_arguments_are_described(launch, name):
    listing = launch(name, '--show-args')
    listing.ends()
    assert 'Keep every Nth frame' in listing.log


@pytest.mark.parametrize('folder', ['001', 'true', "my run: [1], 原神's #2"])
def test_the_player_takes_whatever_a_user_types(launch, probe, tmp_path, folder):
    recorded = write_gid(tmp_path / folder)
    images = probe.listen(Image, '/cam/camera/image_raw')
    words = (f'sequence:={folder}', 'rate:=2', 'stride:=2', 'loop:=False', 'namespace:=cam')
    probe.spin_to_end_of(launch('player.launch.py', *words))
    assert stamps(images) == as_sent(recorded[::2])


def test_ros2_run_finds_the_executables(launch, start, tmp_path):
    write_gid(tmp_path / '001')
    words = ('--ros-args', '-p', 'sequence:=001', '-p', 'output:=002')
    start('ros2', 'run', 'synthnav_ros', 'recorder', *words).ends()
    assert len(read_bag(tmp_path / '002')['/camera/image_raw']) == 10


def test_recording_with_a_parameter_file(launch, tmp_path):
    write_gid(tmp_path / '001')
    (tmp_path / 'p.yaml').write_text('recorder:\n  ros__parameters:\n    storage: mcap\n')
    launch('record.launch.py', 'sequence:=001', 'output:=1.50', 'params_file:=p.yaml').ends()
    assert (tmp_path / '1.50/1.50.mcap').is_file()


def test_bad_input_fails_the_launch(launch):
    failed = launch('record.launch.py', 'sequence:=nowhere', 'output:=bag')
    failed.ends(status=1)
    assert 'nowhere does not exist' in failed.log


def test_the_evaluator_scores_the_truth_itself_as_perfect(launch, start, tmp_path):
    write_gid(tmp_path / '001', 30)
    words = ('sequence:=001', 'topic:=groundtruth/pose', 'output:=out')
    evaluator = launch('evaluate.launch.py', *words)
    launch('player.launch.py', 'sequence:=001', 'wait_for:=groundtruth/pose,playback/status').ends()
    evaluator.ends()
    result = json.loads((tmp_path / 'out/result.json').read_text())
    assert (result['coverage'], result['matched']) == (1, 30)
    assert result['ate']['rmse'] < 1e-9


def test_ctrl_c_ends_a_launched_player_cleanly(launch):
    player = launch('player.launch.py', 'sequence:=demo')
    player.says('Waiting')
    player.send_signal(signal.SIGINT)
    player.ends()
    assert 'process has finished cleanly' in player.log


def test_a_slam_system_is_launched_and_scored(launch, orbslam3, tmp_path):
    launch('slam.launch.py', 'sequence:=demo', 'end:=1', 'slam:=orbslam3-rgbd').ends()
    assert json.loads((tmp_path / 'results/run/result.json').read_text())['coverage'] > 0.9


def test_all_that_rviz_shows_reaches_its_fixed_frame(launch, viewer):
    names = ('sequence:=demo', 'end:=1', 'scale:=0.25', 'namespace:=a', 'frame_prefix:=/a/')
    launch('evaluate.launch.py', *names, 'topic:=groundtruth/pose', 'output:=out')
    player = launch(
        'player.launch.py', *names, 'loop:=true', 'wait_for:=groundtruth/pose', 'rviz:=true'
    )
    player.says('Drawn:')
    assert json.loads(player.log.partition('Drawn:')[2].splitlines()[0]) == [
        '/camera/depth/camera_info',
        'camera/depth/image',
        'camera/image_raw',
        'evaluation/path',
        'groundtruth/path',
    ]


def test_rviz_joins_the_domain_of_a_run(launch, viewer, tmp_path):
    (tmp_path / 'idle.yaml').write_text('command: sleep 600\ntopic: pose\n')
    with private_environment() as environment:
        domain = environment['ROS_DOMAIN_ID']
        words = ('sequence:=demo', 'slam:=idle.yaml', f'domain:={domain}', 'rviz:=true')
        run = launch('slam.launch.py', *words)
        run.says('Viewing domain')
        run.says('in ROS domain')
        run.send_signal(signal.SIGINT)
        run.ends()
    assert f'Viewing domain {domain}.' in run.log
    assert f'in ROS domain {domain}.' in run.log
