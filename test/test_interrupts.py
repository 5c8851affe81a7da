"""A signal may come between any two lines, ours or a library's."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from time import sleep

import psutil
import pytest
from support.commands import SYNTHNAV, opened_by_a_reader, wait_until
from support.folders import write_gid

from synthnav_ros.formats.staging import staged

INTERRUPTER = Path(__file__).parent / 'support/interrupter.py'
EVERY = 10**6


def contents(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob('*')}


def signal_until_it_ends(process):
    wait_until(lambda: process.poll() is not None, step=lambda: (process.terminate(), sleep(0.01)))


@pytest.fixture
def trials(synthnav, tmp_path):
    """Replaces a short output by a longer one, with a signal at each line of some files."""

    def run(command, number, files, count=EVERY):
        write_gid(tmp_path / 'seq', frames=8)
        words = [command, tmp_path / 'seq', '-o', 'disk/out', '--overwrite']
        synthnav(*words, '--stride', 4)
        words = [sys.executable, INTERRUPTER, int(number), files, count, *words]
        printed = subprocess.check_output(list(map(str, words)), cwd=tmp_path)
        sent = [trial for trial in json.loads(printed) if trial['sent']]
        assert len(sent) >= 20
        return [(tmp_path / t['folder'], t['moment'], t['status']) for t in sent]

    return run


@pytest.mark.parametrize('command', ['export', 'record'])
@pytest.mark.parametrize(
    ('files', 'count'),
    [('staging.py', EVERY), ('threading.py|concurrent/futures', 40), ('', 24)],
    ids=['staging', 'threads', 'anywhere'],
)
def test_ctrl_c_leaves_the_old_output_or_the_new(trials, tmp_path, command, files, count):
    ended = trials(command, signal.SIGINT, files, count)
    old, new = contents(tmp_path / 'disk'), contents(tmp_path / 'trials/whole/disk')
    assert old != new
    for folder, moment, status in ended:
        log = (folder / 'log').read_text()
        assert status == 130 and log.endswith('Interrupted.\n'), (moment, log)
        assert 'Traceback' not in log, (moment, log)
        assert contents(folder / 'disk') in (old, new), moment


def test_a_kill_while_an_output_is_replaced_loses_neither(trials, tmp_path):
    ended = trials('export', signal.SIGKILL, 'staging.py')
    old, new = contents(tmp_path / 'disk'), contents(tmp_path / 'trials/whole/disk')
    between_the_steps = 0
    for folder, moment, _ in ended:
        between_the_steps += not (folder / 'disk/out').exists()
        with suppress(InterruptedError), staged(folder / 'disk/out'):  # a retry that fails
            raise InterruptedError
        assert contents(folder / 'disk') in (old, new), moment
    assert between_the_steps


def test_ctrl_c_during_the_imports_gives_no_traceback(start, tmp_path):
    (tmp_path / 'argparse.py').write_text('import signal; signal.raise_signal(signal.SIGINT)')
    process = start(*SYNTHNAV, 'info', 'demo')
    process.ends(130)
    assert process.log == 'Interrupted.\n'


def test_repeated_signals_leave_the_exit_status_as_it_is(ros, start, tmp_path):
    write_gid(tmp_path / 'seq')
    player = start(*SYNTHNAV, 'play', 'seq')
    player.says('Waiting for')
    signal_until_it_ends(player)
    player.ends(0)


def test_a_later_signal_ends_a_clean_up_that_is_stuck(start, tmp_path):
    for name in 'ab':
        write_gid(tmp_path / 'set' / name)
    os.mkfifo(tmp_path / 'lens.yaml')  # the workers wait for it
    process = start(*SYNTHNAV, 'record', 'set', '-o', 'bags', '--intrinsics', 'lens.yaml')
    pipe = wait_until(lambda: opened_by_a_reader(tmp_path / 'lens.yaml'))
    for worker in psutil.Process(process.pid).children():
        worker.suspend()
    signal_until_it_ends(process)
    os.close(pipe)
    process.ends(128 + signal.SIGTERM)
