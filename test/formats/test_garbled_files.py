"""A text file with anything wrong in it is read, or refused with a message."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.mutation import garbled

from synthnav_ros.cli.ros_arguments import read_ros_arguments
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.playback import PlayOptions
from synthnav_ros.formats.calibration import read_calibration
from synthnav_ros.formats.colmap_text import read_colmap_images
from synthnav_ros.formats.trajectories import read_trajectory
from synthnav_ros.runner.campaign.plan import read_plan
from synthnav_ros.runner.preset import load_preset

pytestmark = pytest.mark.filterwarnings('error::RuntimeWarning')


def read_camera(path):
    return read_calibration(path, (640, 480))


def read_parameters(path):
    words = ['--params-file', str(path)]
    return PlayOptions.parse(read_ros_arguments(words, 'player', PlayOptions.describe()))


FILES = {
    'poses.csv': (read_trajectory, 't,x\n1.5,1,2,3,0,0,0,1\n2.5,1,2,4,0,0,1,0\n'),
    'flat.yaml': (read_camera, 'fx: 500\nfy: 500\ncx: 320\ncy: 240\nk1: 0.1\nsize: 640x480\n'),
    'matrix.yaml': (read_camera, 'a: {K: {data: [500, 0, 320, 0, 500, 240, 0, 0, 1]}, D: [0.1]}'),
    'cameras.txt': (read_camera, '1 OPENCV 640 480 500 510 320.5 240.5 0.1 -0.2 0.003 0.004\n'),
    'images.txt': (read_colmap_images, '1 1 0 0 0 1 2 3 1 a.png\n1 2 -1\n2 1 0 0 0 1 2 4 1 b.png'),
    'preset.yaml': (
        lambda path: load_preset(str(path)),
        'command: a "b" {python}\ntopic: a\nfinal: b.txt\nwait_for: [a, b]\nposes: c\nscale: 1\n',
    ),
    'plan.yaml': (
        read_plan,
        'sequences: [demo]\nsystems: [{slam: orbslam3-mono, name: a}]\nruns: 2\n'
        'sweeps: {fog@1-2: [0.5]}\noptions: {intrinsics: a, degrade: [dark]}\n',
    ),
    'parameters.yaml': (
        read_parameters,
        'player:\n  ros__parameters: {sequence: demo, rate: 2, topics: [a, b], poses: c}\n',
    ),
}


@pytest.mark.parametrize('name', FILES)
@settings(max_examples=50)
@given(draws=st.data())
def test_any_garbled_file_is_read_or_refused(tmp_path, name, draws):
    read, text = FILES[name]
    path = tmp_path / name
    path.write_text(text)
    assert read(path)
    path.write_text(garbled(text, draws), encoding='utf-8')
    with suppress(InputError):
        assert read(path)


@pytest.mark.parametrize('line', ['topics: [[a], b]', r'poses: "a\0"', r'poses: "a\ud800"'])
def test_a_parameter_or_a_preset_key_that_is_not_plain_text_is_refused(synthnav, tmp_path, line):
    (tmp_path / 'a.yaml').write_text(f'recorder:\n  ros__parameters:\n    {line}\n')
    words = ('record', 'demo', '-o', 'out', '--ros-args', '--params-file', 'a.yaml')
    assert f'a.yaml: {line.split(":")[0]} must be one plain' in synthnav(*words, status=2).stderr
    (tmp_path / 'a.yaml').write_text(f'command: [a]\ntopic: a\n{line}\n')
    with pytest.raises(InputError, match=r'line 3: .* must hold plain text'):
        load_preset(str(tmp_path / 'a.yaml'))
