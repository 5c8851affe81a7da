"""What the player sends, and that all of it arrives."""

import signal
import struct
import time
import zlib

import cv2
import numpy as np
import pytest
from support.bags import read_bag
from support.folders import as_sent, helix

pytest.importorskip('rclpy')

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import Odometry
from nav_msgs.msg import Path as PathMessage
from rclpy.serialization import deserialize_message
from rosbags.rosbag2 import Reader
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, CompressedImage, Image
from support.probe import Probe, stamp_ns, stamps


def links(message):
    return {(t.header.frame_id, t.child_frame_id) for t in message.transforms}


@pytest.mark.alone
def test_full_size_frames_reach_stock_subscribers(gid, play, consumer, synthnav, tmp_path):
    recorded = gid(45, (1436, 996))
    reliable, best_effort = consumer('--queue', 10), consumer('--best-effort', '--name', 'other')
    play('seq', '--wait-for-subscribers', 2).ends()

    files = sorted((tmp_path / 'seq/Frames-Sparse').iterdir())
    sums = [zlib.adler32(cv2.imread(str(file))[..., ::-1].tobytes()) for file in files]
    for subscriber in (reliable, best_effort):
        assert subscriber.stamps(45) == as_sent(recorded)
        assert [frame[1] for frame in subscriber.frames] == sums
    synthnav('record', 'seq', '-o', 'bag')
    images = read_bag(tmp_path / 'bag')['/camera/image_raw']
    assert [zlib.adler32(image.data.tobytes()) for image in images] == sums


def test_flat_out_loses_nothing(gid, play, consumer):
    recorded = gid(60, (1436, 996))
    subscriber = consumer('--queue', 60)
    play('seq', '--rate', 'inf').ends()
    assert subscriber.stamps(60) == as_sent(recorded)


def test_the_bag_holds_what_is_played(data, play, probe, synthnav, tmp_path, tf_message):
    sequence = data / 'tum_fr1_rpy'
    kinds = {
        '/camera/image_raw': Image,
        '/camera/depth/image': Image,
        '/camera/camera_info': CameraInfo,
        '/groundtruth/pose': PoseStamped,
        '/groundtruth/odom': Odometry,
        '/tf': tf_message,
    }
    heard = {topic: probe.listen(kind, topic) for topic, kind in kinds.items()}
    options = ('--scale', 0.25, '--depth-encoding', '16UC1', '--degrade', 'noise:0.3', 'fog:0.2')
    probe.spin_to_end_of(play(sequence, *options, '--wait-for', *kinds))
    synthnav('record', sequence, '-o', 'bag', *options)

    stored = {topic: [] for topic in kinds}
    with Reader(tmp_path / 'bag') as reader:
        for connection, _, raw in reader.messages():
            if connection.topic in kinds:
                message = deserialize_message(bytes(raw), kinds[connection.topic])
                stored[connection.topic].append(message)
    repeated = heard['/camera/camera_info'][:-24]  # while the player was waiting
    assert all(info == stored['/camera/camera_info'][0] for info in repeated)
    heard['/camera/camera_info'] = heard['/camera/camera_info'][-24:]
    assert len(stored['/camera/image_raw']) == 24
    assert stamps(stored['/camera/image_raw'])[0] == 1305031232_861666000
    assert heard == stored


def test_it_waits_and_repeats_camera_info_but_not_for_our_rviz(gid, play, probe):
    recorded = gid(5)
    infos = probe.listen(CameraInfo, 'camera/camera_info')
    with Probe('synthnav_rviz') as viewer:
        seen = viewer.listen(Image, 'camera/image_raw')
        player = play('seq')
        probe.spin_until(lambda: len(infos) >= 12)
        viewer.drain()
        assert (seen, set(stamps(infos))) == ([], {1})
        assert 'Waiting for 1 subscriber on /camera/image_raw' in player.log
        images = probe.listen(Image, 'camera/image_raw')
        probe.spin_to_end_of(player)
    assert stamps(images) == as_sent(recorded)
    assert [info.header for info in infos[-5:]] == [image.header for image in images]


def test_a_stream_without_subscribers_is_not_decoded(gid, play, probe, tmp_path):
    recorded = gid(5)
    sorted((tmp_path / 'seq/Frames-Sparse').iterdir())[2].write_bytes(b'not an image')
    poses = probe.listen(PoseStamped, 'groundtruth/pose')
    probe.spin_to_end_of(play('seq', '--wait-for', 'groundtruth/pose'))
    assert stamps(poses) == as_sent(recorded)


@pytest.mark.parametrize('skip', [False, True])
def test_a_damaged_frame_is_never_dropped_silently(gid, play, probe, status, tmp_path, skip):
    recorded = as_sent(gid(5))
    damaged = sorted((tmp_path / 'seq/Frames-Sparse').iterdir())[2]
    damaged.write_bytes(damaged.read_bytes()[:-200])
    images = probe.listen(Image, 'camera/image_raw')
    player = play('seq', *['--skip-damaged'] * skip)
    probe.spin_to_end_of(player, status=0 if skip else 2)
    assert f'{damaged.name}: not a usable image' in player.log
    assert stamps(images) == recorded[:2] + recorded[3:] * skip
    assert (status[-1]['reason'], status[-1]['damaged']) == (('end', 1) if skip else ('error', 0))


def test_late_joiners_get_the_static_transforms_and_the_path(gid, play, probe, tf_message):
    gid(5)
    play('seq', '--loop', '--wait-for-subscribers', 0).says('Playing')
    static = probe.listen(tf_message, '/tf_static', latched=True)
    viewer = probe.listen(tf_message, '_viewer/tf_static', latched=True)
    paths = probe.listen(PathMessage, 'groundtruth/path', latched=True)
    probe.spin_until(lambda: static and paths and viewer)
    assert links(static[0]) == {
        ('camera_link', 'camera_optical'),
        ('base_link_gt', 'camera_optical_gt'),
    }
    assert links(viewer[0]) == {('base_link_gt', 'camera_optical')}
    positions = [[p.pose.position.x, p.pose.position.y, p.pose.position.z] for p in paths[0].poses]
    np.testing.assert_allclose(positions, helix(5))


def test_two_players_share_a_graph(gid, play, probe, tf_message):
    recorded = gid(5)
    moving = probe.listen(tf_message, '/tf')
    left, right = probe.listen(Image, '/a/camera/image_raw'), probe.listen(Image, '/b/eye')
    first = play('seq', '--namespace', 'a', '--frame-prefix', 'a/')
    second = play(
        *('seq', '--frame-prefix', 'b/', '--remap', 'camera/image_raw:=eye', '--time-offset', 100),
        *('--ros-args', '-r', '__ns:=/b'),
    )
    probe.spin_to_end_of(first)
    probe.spin_to_end_of(second)
    assert stamps(left) == as_sent(recorded)
    assert stamps(right) == [stamp + 100 * 10**9 for stamp in recorded]
    assert left[0].header.frame_id == 'a/camera_optical'
    assert set().union(*map(links, moving)) == {
        ('a/world', 'a/base_link_gt'),
        ('b/world', 'b/base_link_gt'),
    }


def test_topics_can_swap_names(play, probe):
    depths = probe.listen(Image, 'camera/image_raw')
    swap = ('camera/depth/image:=camera/image_raw', 'camera/image_raw:=camera/depth/image')
    words = ('--end', 0, '--remap', *swap, '--wait-for', 'camera/depth/image')
    probe.spin_to_end_of(play('demo', *words))
    assert [image.encoding for image in depths] == ['32FC1']


def test_topics_and_start_offset(gid, play, probe):
    recorded = gid(10)
    images, poses = (
        probe.listen(Image, 'camera/image_raw'),
        probe.listen(Odometry, 'groundtruth/odom'),
    )
    probe.spin_to_end_of(play('seq', '--start-offset', 0.2, '--topics', '/camera/image_raw'))
    assert (stamps(images), poses) == (recorded[6:], [])


def test_stamps_keep_rising_across_loops(gid, play, probe, status):
    recorded = gid(4, rate_hz=10)
    images = probe.listen(Image, 'camera/image_raw')
    play('seq', '--loop', '--rate', 4)
    probe.spin_until(lambda: len(images) >= 12 and len(status) >= 12)
    assert stamps(images)[:12] == as_sent([index * 10**8 for index in range(12)])
    assert [(s['lap'], s['recorded_ns']) for s in status[:12]] == [
        (lap, stamp) for lap in range(3) for stamp in recorded
    ]
    assert images[1].data == images[9].data


def test_no_frame_goes_early(gid, play, probe, status):
    gid(4, rate_hz=10)
    probe.listen(Image, 'camera/image_raw')
    play('seq', '--rate', 0.5, '--loop', '--delay', 1)
    probe.spin_until(lambda: len(status) >= 5)
    sent_s = [frame['sent_ns'] / 1e9 for frame in status]
    assert sent_s[3] - sent_s[0] > 0.6 - 0.15  # the first frame may itself have been late
    assert sent_s[4] - sent_s[3] >= 1


def test_the_delay_also_comes_before_the_first_frame(gid, play, probe, status):
    gid(2)
    probe.listen(Image, 'camera/image_raw')
    started_ns = time.time_ns()
    play('seq', '--delay', 5)
    assert probe.spin_until(lambda: status)[0]['sent_ns'] - started_ns >= 5e9


def test_compressed_depth_is_the_raw_depth(play, probe):
    raw = probe.listen(Image, 'camera/depth/image')
    packed = probe.listen(CompressedImage, 'camera/depth/image/compressedDepth')
    topics = ('camera/depth/image', 'camera/depth/image/compressedDepth')
    probe.spin_to_end_of(play('demo', '--end', 0, '--scale', 0.25, '--wait-for', *topics))
    assert (packed[0].header, packed[0].format) == (raw[0].header, '32FC1; compressedDepth png')
    _, a, b = struct.unpack_from('<iff', packed[0].data)
    values = cv2.imdecode(np.array(packed[0].data[12:]), cv2.IMREAD_UNCHANGED).ravel()
    restored_m = np.where(values, a / (values - b), np.nan)
    np.testing.assert_allclose(restored_m, np.frombuffer(raw[0].data, np.float32), rtol=1e-3)


def test_the_clock_is_never_behind_the_data(data, play, probe, tf_message):
    def take_all(kind, topic):
        subscription = probe.node.create_subscription(kind, topic, lambda _: None, 2000)

        def taken():
            with subscription.handle:
                return list(iter(lambda: subscription.handle.take_message(kind, False), None))

        return taken

    ticks, images = take_all(Clock, '/clock'), take_all(Image, 'camera/image_raw')
    poses = take_all(PoseStamped, 'groundtruth/pose')
    play(data / 'tum_fr1_rpy', '--scale', 0.1, '--clock').ends()
    clock = [(info['source_timestamp'], stamp_ns(tick.clock)) for tick, info in ticks()]
    assert clock == sorted(clock, key=lambda tick: tick[1])
    messages = images() + poses()
    assert len(messages) > 24
    for message, info in messages:
        latest = max(now for sent, now in clock if sent <= info['source_timestamp'])
        assert latest >= stamp_ns(message.header.stamp)


def test_an_impossible_rate_slows_down_and_says_so(play, probe):
    reports = probe.listen(DiagnosticArray, '/diagnostics', keep=lambda array: array.status[0])
    images = probe.listen(Image, 'camera/image_raw', keep=lambda m: stamp_ns(m.header.stamp))
    player = play('demo', '--rate', 1000, '--loop', '--scale', 0.2)
    slow = probe.spin_until(lambda: [r for r in reports if r.message == 'cannot keep the rate'])
    values = {item.key: float(item.value) for item in slow[0].values}
    assert values['rate'] == 1000
    assert 0 < values['achieved_rate'] < 1000
    assert {'position_s', 'lateness_ms'} <= values.keys()
    player.says('Cannot keep the rate of 1000')
    player.says(' ms late')
    assert set(np.diff(images)) <= {33_333_333, 33_333_334}


def test_a_stalled_subscriber_is_reported_and_the_others_lose_nothing(gid, play, consumer):
    recorded = gid(20, rate_hz=10)
    stalled, healthy = consumer(), consumer('--queue', 20, '--name', 'healthy')
    player = play('seq', '--wait-for-subscribers', 2, '--lockstep', 'pose', '--idle', 0.2)
    stalled.stamps(1)
    stalled.process.send_signal(signal.SIGSTOP)
    player.ends(status=1)
    assert 'stopped acknowledging' in player.log
    assert healthy.stamps(20) == as_sent(recorded)
