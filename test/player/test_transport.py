"""The shared memory, ports and Fast DDS settings that the player uses, and what it leaves."""

import os
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest
from support.commands import SYNTHNAV, wait_until
from support.folders import as_sent


def segments(process):
    lines = Path(f'/proc/{process.pid}/maps').read_text().splitlines()
    paths = {Path(line.split()[-1]) for line in lines if ' /dev/shm/fast' in line}
    return [path for path in paths if path.exists() and path.stat().st_size > 2**24]


@pytest.mark.parametrize('number', [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize('stage', ['Waiting', 'Playing'])
def test_a_signal_ends_playback_in_good_order(gid, play, probe, status, number, stage):
    gid(5)
    player = play('seq', '--loop', '--wait-for-subscribers', int(stage == 'Waiting'))
    player.says(stage)
    probe.spin_until(lambda: probe.node.count_publishers('playback/status'))
    (segment,) = segments(player)
    player.send_signal(number)
    player.ends()
    assert 'Sent ' in player.log
    assert not segment.exists()


def test_the_next_start_clears_the_segment_of_a_killed_player(gid, play):
    gid(2)
    player = play('seq')
    player.says('Waiting')
    (segment,) = segments(player)
    wait_until(lambda: time.time() - segment.stat().st_mtime > 1.5)
    player.kill()
    player.wait()
    play('seq', '--wait-for-subscribers', 0).ends()
    assert not segment.exists()


def test_only_old_and_unused_segments_without_a_lock_are_cleared(gid, ros, start, private_mount):
    gid(2)
    names = [f'fastdds_{digit * 16}' for digit in 'abc']
    script = f"""if True:
        import mmap, os, pathlib, subprocess, sys
        unused, used, young, other = (pathlib.Path('/dev/shm', n) for n in {[*names, 'fast.txt']})
        for file in (unused, used, young, other):
            file.write_text('x')
            os.utime(file, (2**31, 2**31) if file == young else (0, 0))
        mapped = mmap.mmap(os.open(used, os.O_RDWR), 1)
        subprocess.run(sys.argv[1:], check=True)
        print('left', [file.exists() for file in (unused, used, young, other)])
    """
    words = (*SYNTHNAV, 'play', 'seq', '--wait-for-subscribers', 0)
    shell = start(*private_mount('/dev/shm', '256m'), sys.executable, '-c', script, *words)
    shell.ends()
    assert 'left [False, True, True, True]' in shell.log


def test_a_small_dev_shm_is_named_and_a_reliable_subscriber_loses_nothing(
    gid, ros, start, private_mount
):
    recorded = gid(10, (1436, 996))
    script = """
        "$1" "$2" --queue 1 > received & consumer=$!
        "$1" -m synthnav_ros play seq --lockstep pose --lockstep-timeout 30; status=$?
        kill -9 $consumer; wait; exit $status
    """
    consumer = Path(__file__).parents[1] / 'support/consumer.py'
    shell = start(
        *private_mount('/dev/shm', '16m'), 'sh', '-c', script, 'sh', sys.executable, consumer
    )
    shell.ends()
    assert '/dev/shm has' in shell.log
    lines = (shell.folder / 'received').read_text().splitlines()
    assert [int(line.split()[1]) for line in lines] == as_sent(recorded)


def test_the_users_own_fast_dds_profile_is_left_alone(gid, play, tmp_path):
    gid(2)
    profile = tmp_path / 'mine.xml'
    profile.write_text('<profiles xmlns="http://www.eprosima.com"></profiles>')
    names = ('FASTDDS_DEFAULT_PROFILES_FILE', 'FASTRTPS_DEFAULT_PROFILES_FILE')
    player = play('seq', env=os.environ | dict.fromkeys(names, str(profile)))
    player.says('Waiting')
    assert 'Using your Fast DDS settings' in player.log
    assert segments(player) == []


def test_localhost_only_is_not_widened(gid, play):
    gid(2)
    player = play('seq')
    player.says('Waiting')
    ports = {c.laddr.port for c in psutil.net_connections('udp') if c.pid == player.pid}
    discovery = 7400 + 250 * int(os.environ['ROS_DOMAIN_ID'])
    assert discovery + 10 in ports  # its own, for peers on this machine
    assert discovery not in ports  # the multicast port, on which other hosts are found


@pytest.mark.parametrize('endings', [['', '_el'], ['']], ids=['killed reader', 'no reader'])
def test_a_port_is_not_cleared_while_a_node_is_opening_it(ros, gid, start, private_mount, endings):
    gid(1)
    script = f"""if True:
        import ctypes, os, pathlib, subprocess, sys
        files = [pathlib.Path('/dev/shm/fastdds_port1' + ending) for ending in {endings}]
        for file in files:
            file.touch()
            os.utime(file, (0, 0))
        libc = ctypes.CDLL(None)
        libc.sem_open.restype = ctypes.c_void_p
        taken = ctypes.c_void_p(libc.sem_open(b'/fastdds_port1_mutex', os.O_CREAT, 0o644, 0))
        subprocess.run(sys.argv[1:], check=True)
        assert all(file.exists() for file in files)
        libc.sem_post(taken)
        subprocess.run(sys.argv[1:], check=True)
        assert not list(pathlib.Path('/dev/shm').glob('*port1_*')) and not files[0].exists()
    """
    words = (*SYNTHNAV, 'play', 'seq', '--wait-for-subscribers', 0)
    start(*private_mount('/dev/shm', '256m'), sys.executable, '-c', script, *words).ends()
