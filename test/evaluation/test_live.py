"""The evaluator and the real player, with a stock node in the place of a SLAM system."""

import json
import signal
from time import time_ns

import numpy as np
import pytest
from pytest import approx
from support.commands import SYNTHNAV
from support.flights import (
    BODY_FROM_OPTICAL,
    ELSEWHERE,
    changed,
    matrices,
    noisy,
    rows_of,
    said,
    strict_json,
    transform,
)
from support.folders import helix, write_gid

FRAMES = 30
TRUTH = np.column_stack([np.arange(FRAMES) / 30, helix(FRAMES), np.tile([0, 0, 0, 1], (FRAMES, 1))])
BODY = changed(TRUTH, lambda poses: ELSEWHERE @ poses @ BODY_FROM_OPTICAL.T)


def fill(message, row, frame='map', stamp=None):
    """Set the header and the pose or transform of a message."""
    message.header.frame_id = frame
    own = message.header.stamp
    own.sec, own.nanosec = (
        (stamp.sec, stamp.nanosec) if stamp else divmod(round(row[0] * 1e9), 10**9)
    )
    if hasattr(message, 'transform'):
        p, q = message.transform.translation, message.transform.rotation
    else:
        pose = getattr(message.pose, 'pose', message.pose)
        p, q = pose.position, pose.orientation
    p.x, p.y, p.z, q.x, q.y, q.z, q.w = map(float, row[1:])
    return message


def link(row, parent, child):
    from geometry_msgs.msg import TransformStamped
    from tf2_msgs.msg import TFMessage

    return TFMessage(transforms=[fill(TransformStamped(child_frame_id=child), row, parent)])


class Bench:
    def __init__(self, probe, start, folder):
        self.probe, self._start, self.folder = probe, start, folder
        write_gid(folder / 'seq', FRAMES)

    def watch(self, *flags, publisher=None, sequence='seq'):
        self.watcher = self._start(*SYNTHNAV, 'watch', sequence, '-o', 'out', *flags)
        self.watcher.says('Scoring')
        if publisher:
            self.probe.spin_until(publisher.get_subscription_count)

    def answer(self, lost=lambda count: False):
        """Answer each true pose with a noisy one in another world. Gives the publisher."""
        from geometry_msgs.msg import PoseStamped

        publisher = self.probe.node.create_publisher(PoseStamped, 'pose', 1000)

        def on_truth(true):
            index = round(true.pose.position.z / 0.02)
            row = noisy(BODY[[index]], 0.01, len(self.answered))[0] * (not lost(len(self.answered)))
            publisher.publish(fill(PoseStamped(), row, stamp=true.header.stamp))
            return index

        self.answered = self.probe.listen(PoseStamped, 'groundtruth/pose', keep=on_truth)
        return publisher

    def play(self, *flags, evaluator=('playback/status',)):
        words = ('play', 'seq', '--wait-for', 'groundtruth/pose', *evaluator, *flags)
        return self._start(*SYNTHNAV, *words)

    def control(self, kind, name, **fields):
        from rosbag2_interfaces import srv

        return self.probe.call(getattr(srv, kind), f'/player/{name}', **fields)

    def step(self, frames):
        goal = len(self.answered) + frames
        while len(self.answered) < goal:
            sent = self.control('Burst', 'burst', num_messages=goal - len(self.answered))
            reached = max(goal * (sent.actually_burst > 0), len(self.answered))
            self.probe.spin_until(lambda reached=reached: len(self.answered) >= reached)

    def seek(self, frame):
        from builtin_interfaces.msg import Time

        self.control('Seek', 'seek', time=Time(sec=7, nanosec=frame * 10**9 // 30))

    def result(self, status=0):
        self.probe.spin_to_end_of(self.watcher, status)
        return strict_json((self.folder / 'out' / 'result.json').read_text())


@pytest.fixture
def bench(probe, start, tmp_path):
    return Bench(probe, start, tmp_path)


def assert_same_offline(result, score, evo_rmse, folder):
    offline = score('out/groundtruth.tum', 'out/estimate.tum')
    assert offline['matched'] == result['matched']
    for key in ('ate', 'rpe'):
        assert offline[key]['rmse'] == approx(result[key]['rmse'], abs=1e-9)
    assert evo_rmse(result, folder / 'out') == approx(result['ate']['rmse'], abs=1e-9)


def test_a_clean_live_run_equals_its_offline_score(bench, score, evo_rmse):
    bench.watch('--topic', 'pose', publisher=bench.answer())
    bench.play('--lockstep', 'pose')
    result = bench.result()
    assert result['frames'] == {'sent': FRAMES, 'tracked': FRAMES} and result['findings'] == []
    assert (result['coverage'], result['coverage_basis']) == (1, 'frames')
    assert result['ate']['rmse'] == approx(0.01 * 3**0.5, rel=0.25)
    assert result['estimate_axes'] == 'body' and result['latency']['min'] > 0
    assert (bench.folder / 'out' / 'estimate.tum').read_text().count('\n0.000000000 ') == 1
    assert_same_offline(result, score, evo_rmse, bench.folder)


def test_lost_frames_lower_coverage_and_fail_a_threshold(bench):
    publisher = bench.answer(lost=lambda count: count < 3 or 10 <= count < 19)
    bench.watch('--topic', 'pose', '--min-coverage', '0.9', publisher=publisher)
    bench.play('--lockstep', 'pose')
    result = bench.result(status=1)
    assert result['frames'] == {'sent': 30, 'tracked': 18} and result['coverage'] == 0.6
    assert result['longest_gap_s'] == approx(10 / 30)
    assert result['time_to_first_pose_s'] == approx(0.1)


def test_every_lap_is_scored_through_loops_and_seeks(bench, score, evo_rmse):
    bench.watch('--topic', 'pose', publisher=bench.answer())
    player = bench.play('--loop', '--start-paused', '--time-offset', '7')
    bench.step(FRAMES + 10)
    bench.seek(20)
    bench.step(5)
    bench.seek(4)
    bench.step(FRAMES)
    player.send_signal(signal.SIGINT)
    result = bench.result()
    played = [*range(30), *range(10), *range(20, 25), *range(4, 30), *range(4)]
    assert bench.answered == played
    assert result['frames'] == {'sent': 75, 'tracked': 75} and result['matched'] == 75
    assert result['ate']['rmse'] == approx(0.01 * 3**0.5, rel=0.2)
    steps = np.linalg.norm(np.diff(helix(FRAMES)[played], axis=0), axis=1)[np.diff(played) > 0]
    assert result['rpe']['pairs'] == 71 and result['path_length'] == approx(steps.sum())
    assert result['resets'] == 0 and result['longest_gap_s'] < 0.1
    assert len(result['findings']) == 1 and 'cut short' in said(result)
    assert_same_offline(result, score, evo_rmse, bench.folder)


def test_a_late_evaluator_and_skipped_frames_are_findings(bench):
    publisher = bench.answer()
    bench.play('--start-paused', '--time-offset', '7', evaluator=())
    bench.step(6)
    bench.watch('--topic', 'pose', publisher=publisher)
    bench.watcher.says('frame 6: no pose yet')
    bench.seek(10)
    bench.control('Resume', 'resume')
    result = bench.result()
    assert result['frames'] == {'sent': 26, 'tracked': 20}
    assert 'joined late, after 6 frames' in said(result) and '4 of the sequence' in said(result)


def test_frames_that_the_evaluator_missed_are_not_blamed_on_the_system(bench):
    from geometry_msgs.msg import PoseStamped
    from rclpy.qos import DurabilityPolicy, QoSProfile
    from std_msgs.msg import String

    latched = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    status = bench.probe.node.create_publisher(String, 'playback/status', latched)
    poses = bench.probe.node.create_publisher(PoseStamped, 'pose', 100)
    bench.watch('--topic', 'pose', publisher=poses)
    for index in (*range(10), *range(17, FRAMES)):  # as a full queue leaves them
        stamp_ns = round(TRUTH[index, 0] * 1e9)
        frame = {'stamp_ns': stamp_ns, 'recorded_ns': stamp_ns, 'lap': 0, 'count_sent': index + 1}
        status.publish(String(data=json.dumps({'event': 'frame', 'sent_ns': time_ns(), **frame})))
        poses.publish(fill(PoseStamped(), TRUTH[index]))
    status.publish(String(data=json.dumps({'event': 'end', 'reason': 'end', 'count_sent': FRAMES})))
    result = bench.result()
    assert result['frames'] == {'sent': FRAMES, 'tracked': FRAMES - 7}
    assert 'fell behind and missed 7 frames' in said(result) and 'joined late' not in said(result)


def test_only_the_selected_span_is_scored(bench):
    publisher = bench.answer(lost=lambda count: count < 5)
    bench.watch('--topic', 'pose', '--start', '0.3', '--end', '0.8', publisher=publisher)
    bench.play('--lockstep', 'pose')
    result = bench.result()
    assert result['frames'] == {'sent': 16, 'tracked': 16} and result['findings'] == []


def test_a_silent_system_fails_with_its_time_outs(bench):
    from geometry_msgs.msg import PoseStamped

    bench.probe.node.create_publisher(PoseStamped, 'pose', 10)
    bench.probe.listen(PoseStamped, 'groundtruth/pose')
    bench.watch('--topic', 'pose')
    waits = ('--lockstep-timeout', '0.02', '--lockstep-startup', '0.02')
    bench.play('--lockstep', 'pose', *waits)
    result = bench.result(status=1)
    assert result['coverage'] == 0 and result['ate']['rmse'] is None
    assert 'gave no pose' in said(result) and 'time-out' in said(result)


@pytest.mark.parametrize('number', [signal.SIGINT, signal.SIGTERM])
def test_running_scores_the_path_and_tf_then_a_result_on_a_signal(bench, number):
    from nav_msgs.msg import Odometry, Path
    from rclpy.qos import qos_profile_sensor_data
    from std_msgs.msg import Float64
    from tf2_msgs.msg import TFMessage

    probe, map_from_odom = bench.probe, transform((1, 2, 0), (0, 0, 0.5))
    publisher = probe.node.create_publisher(Odometry, 'odom', qos_profile_sensor_data)
    tree = probe.node.create_publisher(TFMessage, '/tf', 10)
    correction = link(rows_of([0], [map_from_odom])[0], 'map', 'odom')
    probe.node.create_timer(0.05, lambda: tree.publish(correction))
    ates = probe.listen(Float64, 'evaluation/ate', latched=True)
    coverages = probe.listen(Float64, 'evaluation/coverage', latched=True)
    paths = probe.listen(Path, 'evaluation/path', latched=True)
    links = probe.listen(TFMessage, '/tf', keep=lambda message: message.transforms[0])
    bench.watch('--topic', 'odom', '--align', 'se3', publisher=publisher)
    for row in BODY[:20]:
        publisher.publish(fill(Odometry(), row, 'odom'))
    probe.spin_until(lambda: ates and paths and len(paths[-1].poses) == 20)
    places = [[(p := one.pose.position).x, p.y, p.z] for one in paths[-1].poses]
    assert paths[-1].header.frame_id == 'world' and ates[-1].data < 1e-6
    assert np.array(places) == approx(helix(20), abs=1e-9)
    assert probe.spin_until(lambda: coverages)[-1].data == 1

    def is_right(ours):
        p, q = ours.transform.translation, ours.transform.rotation
        world_from_map = matrices(np.array([[0, p.x, p.y, p.z, q.x, q.y, q.z, q.w]]))[0]
        right = world_from_map @ map_from_odom == approx(np.linalg.inv(ELSEWHERE), abs=1e-9)
        return right and ours.child_frame_id == 'map'

    def from_world():
        return [one for one in links if one.header.frame_id == 'world']

    # Links from before the last pose, or before the correction was heard, may still be queued.
    probe.spin_until(lambda: any(map(is_right, from_world())))
    links.clear()
    assert is_right(probe.spin_until(from_world)[-1])
    bench.watcher.send_signal(number)
    result = bench.result()
    assert (result['matched'], result['coverage'], result['frames']) == (20, 20 / FRAMES, None)


def test_without_a_player_lost_frames_are_counted_against_the_sequence(bench):
    from geometry_msgs.msg import PoseStamped
    from std_msgs.msg import Float64

    publisher = bench.probe.node.create_publisher(PoseStamped, 'pose', 100)
    coverages = bench.probe.listen(Float64, 'evaluation/coverage', keep=lambda one: one.data)
    bench.watch('--topic', 'pose', '--min-coverage', '0.9', publisher=publisher)
    for row in BODY[1:20:2]:
        publisher.publish(fill(PoseStamped(), row))
    bench.probe.spin_until(lambda: coverages)
    for row in BODY[21::2]:
        publisher.publish(fill(PoseStamped(), row))
    result = bench.result(status=1)
    assert (result['coverage'], result['coverage_basis']) == (0.5, 'sequence')
    assert set(coverages) == {0.5} and 'No player was heard' in said(result)


def test_a_killed_player_ends_the_watch_and_cannot_meet_a_minimum_coverage(bench):
    from nav_msgs.msg import Path

    paths = bench.probe.listen(Path, 'evaluation/path', latched=True)
    bench.watch('--topic', 'pose', '--min-coverage', '0.9', publisher=bench.answer())
    player = bench.play('--start-paused')
    bench.step(6)
    bench.probe.spin_until(lambda: paths and len(paths[-1].poses) == 6)
    bench.watcher.says('frame 6: ')
    player.kill()
    result = bench.result(status=1)
    assert (result['coverage'], result['cut_short_at']) == (1, approx(0.2))
    assert 'Coverage is 0.2 of the whole sequence' in said(result)
    assert 'cut short at 20.0 %' in bench.watcher.log


def test_a_system_that_leaves_fails_the_run(bench):
    publisher = bench.answer()
    bench.watch('--topic', 'pose', publisher=publisher)
    bench.play('--start-paused', '--lockstep', 'pose')
    bench.step(6)
    assert publisher.wait_for_all_acked()
    node = bench.probe.node
    for subscription in list(node.subscriptions):
        node.destroy_subscription(subscription)
    node.destroy_publisher(publisher)
    bench.probe.spin_until(lambda: not node.count_subscribers('groundtruth/pose'))
    bench.control('Resume', 'resume')
    result = bench.result(status=1)
    assert 'stopped listening' in result['failure'] and result['frames']['tracked'] == 6


def test_a_tf_pair_and_a_final_path_without_a_player(bench):
    from geometry_msgs.msg import PoseStamped
    from nav_msgs.msg import Path
    from rclpy.qos import DurabilityPolicy, QoSProfile
    from tf2_msgs.msg import TFMessage

    node, latched = (
        bench.probe.node,
        QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL),
    )
    base_from_camera = transform((0.5, 0, 1), (0, 0.2, 0))
    static = node.create_publisher(TFMessage, '/tf_static', latched)
    static.publish(link(rows_of([0], [base_from_camera])[0], 'base', 'camera'))
    paths = node.create_publisher(Path, 'path', latched)
    for rows in (noisy(BODY, 1), BODY[::3]):
        paths.publish(Path(poses=[fill(PoseStamped(), row) for row in rows]))
    tree = node.create_publisher(TFMessage, '/tf', 1000)
    bench.watch('--topic', '/tf:map.camera', '--final-topic', 'path', '--stamp-offset', '-0.5')
    bench.probe.spin_until(lambda: tree.get_subscription_count() == 2)
    for row in changed(BODY, lambda poses: poses @ np.linalg.inv(base_from_camera)):
        row[0] += 0.5
        tree.publish(link([row[0], 1, 2, 3, 0, 0, 0, 1], 'map', 'odom'))
        tree.publish(link(row, 'odom', 'base'))
    result = bench.result()
    assert result['matched'] == FRAMES and result['ate']['rmse'] < 1e-9
    assert result['final']['matched'] == 10 and result['final']['ate']['rmse'] < 1e-9
    assert result['coverage'] == 1 and (bench.folder / 'out' / 'final.tum').is_file()


def test_a_topic_without_poses_is_refused(bench, synthnav):
    from std_msgs.msg import String

    bench.probe.node.create_publisher(String, 'words', 1)
    done = synthnav('watch', 'seq', '--topic', 'words', '-o', 'out', status=2)
    assert 'words is a std_msgs/msg/String' in done.stderr


def test_predicted_depth_on_a_topic(bench, start):
    from sensor_msgs.msg import Image

    publisher = bench.probe.node.create_publisher(Image, 'predicted', 10)

    def predict(image):
        image.data = (np.frombuffer(image.data, np.float32) * np.float32(1.1)).tobytes()
        publisher.publish(image)

    bench.probe.listen(Image, 'camera/depth/image', keep=predict)
    small = ('--end', '0.2', '--scale', '0.1')
    bench.watch('--predicted-depth', 'predicted', *small, sequence='demo', publisher=publisher)
    waits = ('--wait-for', 'camera/depth/image', 'playback/status')
    start(*SYNTHNAV, 'play', 'demo', *small, *waits, '--time-offset=5')
    result = bench.result()
    assert result['depth']['abs_rel'] == approx(0.1, abs=1e-6) and result['depth']['frames'] == 7
    assert result['coverage'] == 1 and result['findings'] == []
