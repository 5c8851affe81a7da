"""Lock-step against consumers in another process, each with a queue of one."""

import re

import cv2
import numpy as np
import pytest
from support.folders import as_sent

# Long enough that a busy machine causes no time-out where none is expected.
PATIENT = ('--lockstep-timeout', 30, '--lockstep-startup', 60)


def timeouts(player):
    found = re.search(r'Sent \d+ frames(?:, (\d+) unanswered)?', player.log)
    return int(found[1] or 0)


@pytest.mark.parametrize(
    'habits',
    [['--work', 0.05, 0.25], ['--load', 10], ['--slow', 4, 4]],
    ids=['slow', 'loads a vocabulary', 'stalls on a loop closure'],
)
def test_every_frame_arrives_in_order_by_default(gid, play, consumer, habits):
    recorded = gid(20)
    slow = consumer(*habits)
    player = play('seq', '--lockstep', 'pose')
    player.ends()
    assert (slow.stamps(20), timeouts(player)) == (as_sent(recorded), 0)


def test_a_bystander_may_leave(gid, play, consumer):
    recorded = gid(10)
    answering = consumer('--queue', 10, '--silent', 5)
    consumer('--quit-after', 0, '--name', 'bystander')
    play('seq', '--lockstep', 'pose', '--wait-for-subscribers', 2, '--lockstep-timeout', 3).ends()
    assert answering.stamps(10) == as_sent(recorded)


def test_a_mistyped_topic_is_named(gid, play, consumer):
    gid(2)
    consumer()
    player = play('seq', '--lockstep', 'poze', '--lockstep-startup', 0.1)
    player.ends()
    assert 'Nothing publishes /poze' in player.log
    assert timeouts(player) == 2


@pytest.mark.parametrize(
    ('source', 'habits'),
    [
        ('pose', ['--shift', 0.5]),
        ('pose', ['--shift', -0.1]),
        ('pose', ['--shift', 0.004]),
        ('pose', ['--wall-clock']),
        ('pose', ['--repeat']),
        ('pose', ['--image']),
        ('pose', ['--best-effort', '--repeat']),
        ('/tf:map.camera_link', ['--tf']),
        ('/tf:map.camera_link', ['--tf', '--shift', 0.5, '--repeat']),
    ],
    ids=str,
)
def test_answers_of_every_kind_hold_the_player_back(gid, play, consumer, source, habits):
    recorded = gid(12, rate_hz=10)
    answering = consumer('--work', 0.03, 0.06, *habits)
    player = play('seq', '--lockstep', source, '--time-offset', 10, *PATIENT)
    player.ends()
    assert answering.stamps(12) == [stamp + 10**10 for stamp in recorded]
    assert timeouts(player) == 0


def test_silence_is_counted_and_a_long_loss_costs_one_long_wait(gid, play, consumer):
    recorded = gid(16)
    lost = consumer('--queue', 16, '--silent', 0, 1, *range(6, 14))
    player = play('seq', '--lockstep', 'pose', '--lockstep-startup', 1, '--lockstep-timeout', 5)
    player.ends()
    assert lost.stamps(16) == as_sent(recorded)
    assert 10 <= timeouts(player) <= 12  # a busy machine may miss a short wait
    waits_s = np.diff([frame[2] for frame in lost.frames])
    assert waits_s[6] > 4 > np.median(waits_s[7:14])


def test_time_outs_show_while_playing(gid, play, consumer, probe):
    from diagnostic_msgs.msg import DiagnosticArray

    gid(4)
    reports = probe.listen(DiagnosticArray, '/diagnostics', keep=lambda array: array.status[0])
    consumer('--silent', 1)
    player = play('seq', '--loop', '--lockstep', 'pose', '--lockstep-timeout', 0.5, '--idle', 0.1)
    probe.spin_until(
        lambda: any(v.key == 'timeouts' and int(v.value) for r in reports for v in r.values)
    )
    player.says(' late, ')
    assert 'time-outs' in player.log


def test_a_late_answer_is_not_taken_for_the_next_frames(gid, play, consumer, probe, status):
    recorded = gid(8)
    late = consumer('--work', 0.4, 0.4, '--slow', 3, 2.0)
    probe.spin_to_end_of(play('seq', '--lockstep', 'pose', '--lockstep-timeout', 2))
    assert late.stamps(8) == as_sent(recorded)
    assert status[-1]['timeouts'] == 1
    sent_s = [frame['sent_ns'] / 1e9 for frame in status[:-1]]
    assert sent_s[5] - sent_s[3] >= 2.8  # frames 3 and 4 were both done before 5 went


def test_the_idle_gap_follows_each_answer(gid, play, consumer, probe, status):
    gid(4)
    consumer('--work', 0.1, 0.1)
    probe.spin_to_end_of(play('seq', '--lockstep', 'pose', '--idle', 0.2, *PATIENT))
    assert min(np.diff([frame['sent_ns'] for frame in status[:-1]])) >= 0.3e9


def test_the_imu_runs_ahead(play, consumer, tmp_path):
    camera, imu = tmp_path / 'seq/mav0/cam0', tmp_path / 'seq/mav0/imu0'
    (camera / 'data').mkdir(parents=True)
    imu.mkdir()
    recorded = [10**12 + index * 50_000_000 for index in range(8)]
    for stamp in recorded:
        cv2.imwrite(str(camera / f'data/{stamp}.png'), np.zeros((48, 64), np.uint8))
    (camera / 'data.csv').write_text(''.join(f'{stamp},{stamp}.png\n' for stamp in recorded))
    samples = range(recorded[0], recorded[-1] + 10**8, 5_000_000)
    (imu / 'data.csv').write_text(''.join(f'{stamp},0,0,0,0,0,9.81\n' for stamp in samples))
    mount = f'T_BS:\n  rows: 4\n  cols: 4\n  data: {np.eye(4).ravel().tolist()}\n'
    (imu / 'sensor.yaml').write_text(mount)
    (camera / 'sensor.yaml').write_text(
        f'{mount}resolution: [64, 48]\nintrinsics: [50, 50, 32, 24]\n'
        'distortion_model: radial-tangential\ndistortion_coefficients: [0, 0, 0, 0]\n'
    )
    inertial = consumer('--imu')
    player = play('seq', '--lockstep', 'pose', *PATIENT)
    player.ends()
    assert (inertial.stamps(8), timeouts(player)) == (recorded, 0)


@pytest.mark.parametrize('killed', [False, True])
def test_a_consumer_that_dies_ends_the_run_with_a_failure(
    gid, play, consumer, probe, status, killed
):
    gid(30)
    doomed = consumer('--work', 0.05, 0.05, '--quit-after', -1 if killed else 3)
    player = play('seq', '--lockstep', 'pose', '--loop')
    doomed.stamps(3)
    if killed:
        doomed.process.kill()
    probe.spin_to_end_of(player, status=1)
    assert 'The consumer ended before the sequence did' in player.log
    assert status[-1]['reason'] == 'consumer_gone'
    assert status[-1]['count_sent'] % 30 == 0  # the frames that it missed count against it


def test_a_topic_without_stamps_is_refused(gid, play, probe):
    from std_msgs.msg import Bool

    gid(2)
    probe.node.create_publisher(Bool, 'done', 1)
    player = play('seq', '--lockstep', 'done')
    player.ends(status=2)
    assert 'std_msgs/msg/Bool, which does not start with a header' in player.log
