"""rosbag2's services and keys."""

import fcntl
import os
import pty
import termios

import cv2
import numpy as np
import pytest
from support.folders import as_sent, write_gid

pytest.importorskip('rclpy')

from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from rcl_interfaces.srv import DescribeParameters, GetParameters, SetParameters
from rclpy.duration import Duration
from rclpy.parameter import Parameter
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from support.probe import stamp_ns, stamps


@pytest.fixture
def control(probe):
    """control('set_rate', rate=2.0) calls /player/set_rate with rosbag2's type."""
    from rosbag2_interfaces import srv

    def call(name, **fields):
        return probe.call(getattr(srv, name.title().replace('_', '')), f'/player/{name}', **fields)

    return call


@pytest.fixture
def images(probe):
    return probe.listen(Image, 'camera/image_raw')


@pytest.fixture
def paused(play, images):
    """Starts a player that is paused, and has found its subscriber."""

    def start(*words, **details):
        player = play(*words, '--start-paused', **details)
        player.says('Paused at the start')
        return player

    return start


def test_stepping_goes_by_whole_frames(gid, paused, control, probe, images):
    recorded = as_sent(gid(10))
    player = paused('seq')
    assert control('is_paused').paused
    assert control('play_next').success
    assert control('burst', num_messages=3).actually_burst == 3
    probe.spin_until(lambda: len(images) >= 4)
    assert control('is_paused').paused
    assert stamps(images) == recorded[:4]
    assert control('burst', num_messages=0).actually_burst == 6
    probe.spin_to_end_of(player)
    assert stamps(images) == recorded


def test_pausing_holds_frames_and_clock_and_loses_nothing(gid, play, control, probe, images):
    from rosbag2_interfaces import srv

    gid(10, rate_hz=10)
    ticks = probe.listen(Clock, '/clock', keep=lambda message: stamp_ns(message.clock))
    player = play('seq', '--loop', '--clock')
    probe.spin_until(lambda: images)
    assert not control('play_next').success
    assert control('burst', num_messages=2).actually_burst == 0
    control('pause')
    probe.spin_until(lambda: len(ticks) > 10 and len(set(ticks[-10:])) == 1)
    probe.drain()
    held, count = len(images), len(ticks)
    probe.spin_until(lambda: len(ticks) > count + 10)
    assert (len(images), ticks[-1]) == (held, ticks[count - 1])
    control('resume')
    probe.spin_until(lambda: len(images) > held + 2)
    control('toggle_paused')
    assert control('is_paused').paused
    control('toggle_paused')
    assert not control('is_paused').paused
    control('stop') if hasattr(srv, 'Stop') else player.terminate()  # Humble has no such type
    probe.spin_to_end_of(player)
    assert stamps(images) == as_sent([index * 10**8 for index in range(len(images))])


def test_the_rate_changes_at_once_and_must_be_positive(gid, play, control, probe, images):
    recorded = gid(5, rate_hz=1)
    player = play('seq', '--rate', 0.001)
    probe.spin_until(lambda: images)
    for wrong in (0.0, -1.0, float('nan')):
        assert not control('set_rate', rate=wrong).success
    assert control('get_rate').rate == 0.001
    change = Parameter('rate', value=0.002).to_parameter_msg()
    assert (
        probe.call(SetParameters, '/player/set_parameters', parameters=[change])
        .results[0]
        .successful
    )
    assert control('get_rate').rate == 0.002
    assert control('set_rate', rate=0.003).success
    shown = probe.call(GetParameters, '/player/get_parameters', names=['rate'])
    assert shown.values[0].double_value == 0.003
    assert control('set_rate', rate=10.0).success  # at the old rate the test would time out
    probe.spin_to_end_of(player)
    assert stamps(images) == as_sent(recorded)


def test_seeking(gid, paused, control, probe, images, status):
    recorded = gid(10, rate_hz=10)
    player = paused('seq', '--time-offset', 5)
    for nanosec in (450_000_000, 800_000_000, 200_000_000):
        assert control('seek', time=Time(sec=5, nanosec=nanosec)).success
        assert control('play_next').success
    assert control('seek', time=Time()).success  # before the start
    assert control('play_next').success
    assert control('seek', time=Time(sec=99)).success  # past the end
    probe.spin_to_end_of(player)
    frames = status[:-1]
    assert [frame['recorded_ns'] for frame in frames] == [recorded[i] for i in (5, 8, 2, 0)]
    assert [frame['lap'] for frame in frames] == [0, 0, 1, 2]
    assert stamps(images) == [frame['stamp_ns'] for frame in frames] == sorted(set(stamps(images)))
    assert stamps(images)[:2] == [5_500_000_000, 5_800_000_000]


def test_seeking_in_video(paused, control, probe, images, tmp_path):
    (tmp_path / 'Seq-001').mkdir()
    fourcc = cv2.VideoWriter_fourcc(*'mp4v')
    video = cv2.VideoWriter(str(tmp_path / 'Seq-001/Seq-001.mp4'), fourcc, 30, (160, 112))
    for index in range(100):
        frame = np.zeros((112, 160, 3), np.uint8)
        frame[:, : index + 1] = 255
        video.write(frame)
    video.release()
    paused('Seq-001')
    wanted = (75, 7, 98, 40, 41)
    for index in wanted:
        sec, nanosec = divmod(index * 10**9 // 30 - 1000, 10**9)
        control('seek', time=Time(sec=sec, nanosec=nanosec))
        assert control('play_next').success
    probe.spin_until(lambda: len(images) == 5)
    widths = [(np.array(image.data).reshape(112, 160, 3)[50, :, 1] > 128).sum() for image in images]
    assert widths == [index + 1 for index in wanted]


def test_a_new_subscriber_gets_the_very_next_frame(paused, control, probe, images):
    paused('demo', '--scale', 0.1)
    assert control('play_next').success
    depths = probe.listen(Image, 'camera/depth/image')
    # The player answers this only after it has seen the subscription that was made before it.
    probe.call(GetParameters, '/player/get_parameters', names=['rate'])
    assert control('play_next').success
    probe.spin_until(lambda: len(images) == 2 and depths)
    assert stamps(depths) == stamps(images)[1:]


def test_a_burst_in_lock_step_waits_for_each_answer(gid, paused, control, consumer):
    recorded = gid(10)
    slow = consumer('--work', 0.05, 0.1)
    paused('seq', '--lockstep', 'pose', '--wait-for-subscribers', 2)
    assert control('burst', num_messages=6).actually_burst == 6
    assert slow.stamps(6) == as_sent(recorded)[:6]


def test_an_answer_that_came_during_a_pause_is_no_time_out(
    gid, paused, control, probe, images, tf_message
):
    def answer(*children):
        for child in children:
            link = TransformStamped(header=images[-1].header, child_frame_id=child)
            tf.publish(tf_message(transforms=[link]))
        probe.spin_until(lambda: tf.wait_for_all_acked(Duration(seconds=0.1)))

    gid(2)
    tf = probe.node.create_publisher(tf_message, '/answers', 10)
    waits = ('--lockstep-startup', 0.001, '--lockstep-timeout', 60)
    player = paused('seq', '--lockstep', '/answers:map.camera', *waits)
    probe.spin_until(tf.get_subscription_count)
    assert control('play_next').success
    probe.spin_until(lambda: images)
    answer('wheel', 'wheel', 'camera')
    control('resume')
    probe.spin_until(lambda: len(images) == 2)
    answer('camera')
    probe.spin_to_end_of(player)
    assert 'Sent 2 frames.' in player.log


def test_options_are_described_parameters(tmp_path, play, probe):
    write_gid(tmp_path / '001')
    (tmp_path / 'p.yaml').write_text('player:\n  ros__parameters:\n    stride: 3\n    rate: 5\n')
    words = ('--params-file', 'p.yaml', '-p', 'sequence:=001', '-p', 'rate:=2')
    play('--ros-args', *words).says('Waiting')
    names = ['sequence', 'rate', 'stride']
    values = probe.call(GetParameters, '/player/get_parameters', names=names).values
    assert (values[0].string_value, values[1].double_value, values[2].integer_value) == (
        '001',
        2,
        3,
    )
    described = probe.call(DescribeParameters, '/player/describe_parameters', names=['stride'])
    assert described.descriptors[0].description == 'Keep every Nth frame.'


def test_keys_on_a_terminal_which_is_then_restored(gid, paused, control, probe, images):
    gid(10)
    keyboard, terminal = pty.openpty()
    before = termios.tcgetattr(terminal)
    player = paused(
        'seq', '--loop', stdin=terminal, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY)
    )
    os.write(keyboard, b'\x1b[C\x1b[C\x1b[A\x1b[A\x1b[A\x1b[B')
    probe.spin_until(lambda: len(images) == 2)
    assert control('get_rate').rate == 1.2
    os.write(keyboard, b' ')
    probe.spin_until(lambda: len(images) > 4)
    os.write(keyboard, b'\x03')
    player.ends()
    assert termios.tcgetattr(keyboard) == before
    os.close(keyboard)
    os.close(terminal)
