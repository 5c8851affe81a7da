"""The faults that any command can meet: one message, an exit status and no half-written output."""

import json
import os
import resource
import shutil
import signal

import pytest
from support import ground
from support.commands import SYNTHNAV, opened_by_a_reader, wait_until
from support.folders import write_gid
from support.runs import working_in, write_preset

TRUTH = 'seq/Groundtruth-TUM.txt'
COMMANDS = {
    'info': ('seq', '--preview', 'disk/out.png'),
    'check': ('seq',),
    'record': ('seq', '-o', 'disk/out'),
    'export': ('seq', '-o', 'disk/out'),
    'eval': ('seq', TRUTH, '-o', 'disk/out'),
    'play': ('seq',),
    'watch': ('seq', '--topic', 'pose', '-o', 'disk/out'),
    'run': ('seq', '--slam', 'mine.yaml', '-o', 'disk/out'),
    'bench': ('plan.yaml', '-o', 'disk/out'),
}
READERS = [name for name in COMMANDS if name != 'bench']
SCORERS = ['eval', 'watch', 'run']


@pytest.fixture(autouse=True)
def disk(tmp_path):
    write_gid(tmp_path / 'seq')
    write_preset(tmp_path)
    (tmp_path / 'plan.yaml').write_text('{sequences: [seq], systems: [mine.yaml], runs: 1}')
    (tmp_path / 'disk').mkdir()
    yield tmp_path / 'disk'
    assert not working_in(tmp_path)


@pytest.fixture
def command(request):
    """The words of the command that the test is parametrized with."""
    if request.param in ('play', 'watch', 'run', 'bench'):
        request.getfixturevalue('ros')
    return (request.param, *COMMANDS[request.param])


@pytest.mark.parametrize('command', READERS, indirect=True)
def test_an_empty_selection(synthnav, disk, command):
    assert 'select no frame' in synthnav(*command, '--start', 9, status=2).stderr
    assert not list(disk.iterdir())


@pytest.mark.parametrize('command', READERS, indirect=True)
def test_a_signal_while_the_sequence_is_being_read(start, tmp_path, disk, command):
    os.mkfifo(tmp_path / 'lens.yaml')
    process = start(*SYNTHNAV, *command, '--intrinsics', 'lens.yaml')
    pipe = wait_until(lambda: opened_by_a_reader(tmp_path / 'lens.yaml'))
    process.send_signal(signal.SIGTERM)
    os.close(pipe)
    process.ends(128 + signal.SIGTERM)
    assert process.log == 'Interrupted.\n' and not list(disk.iterdir())


@pytest.mark.parametrize('command', ['info', 'eval', 'bench'], indirect=True)
def test_a_full_disk_is_named(start, private_mount, disk, command):
    script = 'cat /dev/zero > disk/filler 2> /dev/null; "$@"; echo $?; find disk -type f'
    shell = start(*private_mount(disk, '4k'), 'sh', '-c', script, 'sh', *SYNTHNAV, *command)
    shell.ends()
    lines = shell.log.splitlines()
    message, *rest = lines[-3:]
    assert lines[0].startswith('ATE ') if command[0] == 'eval' else len(lines) == 3
    assert message.startswith(f'error: {disk}/out') and 'No space left' in message
    assert rest == ['2', 'disk/filler']


@pytest.mark.parametrize(
    'command', ['info', 'export', 'eval', 'watch', 'run', 'bench'], indirect=True
)
def test_a_read_only_folder_is_named(start, private_mount, disk, command):
    process = start(*private_mount(disk, '8m,ro'), *SYNTHNAV, *command)
    process.ends(1 if command[0] == 'export' else 2)
    message = process.log.splitlines()[-1]
    assert 'disk/' in message and 'Read-only file system' in message


@pytest.mark.parametrize('command', SCORERS, indirect=True)
@pytest.mark.parametrize('words', [('-o', 'disk'), ('-o', 'out', '--plot', 'disk/a.png')], ids=str)
def test_what_cannot_be_saved_is_refused_before_the_run(start, private_mount, disk, command, words):
    pytest.importorskip('matplotlib')
    process = start(*private_mount(disk, '8m,ro'), *SYNTHNAV, *command, *words)
    process.ends(2)
    assert process.log.startswith('error: disk/') and 'Read-only file system' in process.log


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize('command', SCORERS, indirect=True)
def test_a_result_never_replaces_the_truth_that_it_is_scored_against(synthnav, disk, command):
    synthnav('eval', *COMMANDS['eval'])
    before = contents(disk / 'out')
    done = synthnav(*command, '--poses', 'disk/out/groundtruth.tum', status=2)
    assert 'would replace disk/out/groundtruth.tum' in done.stderr
    assert contents(disk / 'out') == before


@pytest.mark.parametrize('command', SCORERS, indirect=True)
@pytest.mark.parametrize('name', ['result.json', 'estimate.tum', 'report.html'])
def test_a_result_never_replaces_a_file_of_the_users(synthnav, disk, command, name):
    (disk / 'out').mkdir()
    (disk / 'out' / name).write_text('{"format": 1}')
    assert f'{name}, which is no part of an earlier result' in synthnav(*command, status=2).stderr
    assert contents(disk / 'out') == {name: b'{"format": 1}'}


def test_a_result_replaces_links_and_not_what_they_point_to(synthnav, disk):
    synthnav('eval', 'seq', TRUTH, '-o', 'disk/store')
    before = contents(disk / 'store')
    (disk / 'out').mkdir()
    for name in before:
        (disk / 'out' / name).symlink_to(f'../store/{name}')
    synthnav('eval', *COMMANDS['eval'], '--end', 0.2)
    assert contents(disk / 'store') == before
    assert contents(disk / 'out').keys() == before.keys() and contents(disk / 'out') != before


def test_a_failed_save_keeps_the_earlier_result_and_does_not_pass(synthnav, disk):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    synthnav('eval', *COMMANDS['eval'])
    before = contents(disk / 'out')
    words = (*COMMANDS['eval'], '--end', 0.2, '--json')
    printed = json.loads(synthnav('eval', *words, status=2, preexec_fn=small_files).stdout)
    assert (printed['matched'], printed['passed'], printed['evo_command']) == (7, False, None)
    assert contents(disk / 'out') == before


def test_a_name_that_starts_with_a_tilde_is_an_ordinary_name(synthnav, tmp_path):
    (tmp_path / 'seq').rename(tmp_path / '~old')
    synthnav('eval', '~old', '~old/Groundtruth-TUM.txt', '-o', '~new')
    assert (tmp_path / '~new/result.json').exists()


def test_a_file_without_an_end_is_refused(synthnav):
    done = synthnav('info', 'seq', '--intrinsics', '/dev/zero', status=2, preexec_fn=capped)
    assert 'over the limit of 1,048,576 bytes' in done.stderr


def test_a_png_that_is_kept_as_it_is_must_have_its_checksums(synthnav, tmp_path):
    ground.plain(tmp_path / 'walk')
    file = tmp_path / 'walk/images/shot10.png'
    data = file.read_bytes()
    file.write_bytes(data[:100] + bytes(40) + data[140:])
    words = ('record', 'walk', '-o', 'bag', '--images', 'compressed')
    assert 'shot10.png: the image is damaged' in synthnav(*words, status=2).stderr
    assert not (tmp_path / 'bag').exists()


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (2**29, 2**29))
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))


@pytest.mark.parametrize(
    ('option', 'name', 'text', 'times', 'said'),
    [
        ('--poses', 'a.txt', '0 0 0 0\n', 5_000_001, 'over the limit of 5,000,000 lines'),
        ('--poses', 'a.txt', '0 ', 5_000_000, 'a row is over the limit'),
        ('--intrinsics', 'a.yaml', '[', 10**6, 'over the limit of 50 levels'),
    ],
    ids=['rows', 'columns', 'nesting'],
)
def test_input_beyond_a_limit_is_refused_under_a_cap_on_memory_and_time(
    synthnav, tmp_path, option, name, text, times, said
):
    (tmp_path / name).write_text(text * times)
    assert said in synthnav('info', 'seq', option, name, status=2, preexec_fn=capped).stderr
    (tmp_path / name).unlink()


def test_running_out_of_memory_is_one_message(synthnav, tmp_path):
    with (tmp_path / 'a.txt').open('wb') as file:
        file.truncate(2**29 - 1)  # within the limit of a table
    assert 'out of memory' in synthnav('eval', TRUTH, 'a.txt', status=1, preexec_fn=capped).stderr


def test_yaml_and_npy_files_run_no_code(synthnav, tmp_path):
    call = '!!python/object/apply:os.mkdir [ran]'
    (tmp_path / 'a.yaml').write_text(f'command: {call}\n')
    (tmp_path / 'b.yaml').write_text(f'sequences: {call}\n')
    synthnav('run', 'seq', '--slam', 'a.yaml', '-o', 'out', status=2)
    synthnav('bench', 'b.yaml', '-o', 'out', status=2)

    class Calling:
        def __reduce__(self):
            return os.mkdir, ('ran',)

    folder, _ = ground.write('tartanair', tmp_path)
    ground.save(folder / 'depth_left/000000_left_depth.npy', [[Calling()]])
    assert 'not a usable array' in synthnav('export', folder, '-o', 'out', status=2).stderr
    assert not (tmp_path / 'ran').exists()


@pytest.mark.parametrize('command', ['record', 'export'], indirect=True)
def test_paths_in_an_index_cause_no_write_outside_the_output(synthnav, tmp_path, disk, command):
    def outside():
        files = (path for path in tmp_path.rglob('*') if not path.is_relative_to(disk / 'out'))
        return {path: path.is_file() and path.stat().st_mtime_ns for path in files}

    shutil.rmtree(tmp_path / 'seq')
    ground.tum(tmp_path / 'seq')
    for name, moved in (('rgb', '../rgb'), ('depth', tmp_path / 'depth')):
        (tmp_path / 'seq' / name).rename(tmp_path / name)
        index = tmp_path / f'seq/{name}.txt'
        index.write_text(index.read_text().replace(f' {name}/', f' {moved}/'))
    before = outside()
    synthnav(*command)
    assert outside() == before
