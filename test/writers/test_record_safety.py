"""A bag appears only when it is complete, and nothing else is harmed."""

import re
import resource
import shlex
import signal
import subprocess

import pytest
from support.bags import read_bag
from support.cluster import descendants, living
from support.commands import SYNTHNAV, wait_until
from support.folders import write_gid
from support.signals import each_way_to_stop

STORAGES = ('sqlite3', 'mcap')
SLOW = ('--scale', 0.1)  # the demo world renders for seconds, and this keeps its bag small


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob('*') if path.is_file()}


@pytest.fixture
def on_small_disk(tmp_path):
    """Runs a shell script with a disk of its own at disk/, and `record` as a function."""
    (tmp_path / 'disk').mkdir()

    def run(script, options):
        prelude = f'record() {{ {shlex.join(SYNTHNAV)} record "$@"; echo "status $?"; }}'
        mount = f'mount -t tmpfs -o {options} tmpfs disk || exit 1'
        shell = f'{mount}; echo mounted; exec 2>&1; {prelude}; {script}'
        command = ['sh', '-c', 'unshare --mount --map-root-user sh -c "$0"', shell]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        if not done.stdout.startswith('mounted'):
            pytest.skip(f'a private mount is not allowed here: {done.stderr.strip()}')
        assert 'Traceback' not in done.stdout, done.stdout
        return done.stdout

    return run


def test_an_existing_bag_is_replaced_only_on_request_and_only_by_a_whole_one(synthnav, tmp_path):
    write_gid(tmp_path / 'seq')
    (tmp_path / 'bag').mkdir()  # an empty folder holds nothing to lose
    synthnav('record', 'seq', '-o', 'bag')
    before = contents(tmp_path / 'bag')
    assert '--overwrite' in synthnav('record', 'seq', '-o', 'bag', status=2).stderr
    max((tmp_path / 'seq/Frames-Sparse').iterdir()).write_bytes(b'')
    synthnav('record', 'seq', '-o', 'bag', '--overwrite', status=2)
    assert contents(tmp_path / 'bag') == before
    synthnav('record', 'seq', '-o', 'bag', '--overwrite', '--end', 0.1, '--storage', 'mcap')
    assert {path.name for path in contents(tmp_path / 'bag')} == {'metadata.yaml', 'bag.mcap'}


@pytest.mark.parametrize('output', ['seq', 'seq/Timestamps.txt', 'notes', '.'])
def test_what_is_not_a_bag_is_never_replaced(synthnav, tmp_path, output):
    write_gid(tmp_path / 'seq')
    (tmp_path / 'notes').mkdir()
    (tmp_path / 'notes/metadata.yaml').write_text('title: mine\n')
    before = contents(tmp_path)
    assert 'not a bag' in synthnav('record', 'seq', '-o', output, '--overwrite', status=2).stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize('sequences', [('demo',), ('demo', 'demo:1')], ids=['one', 'batch'])
@each_way_to_stop
def test_an_interrupted_recording_leaves_no_bag_and_can_be_retried(
    synthnav, start, tmp_path, sequences, send, number
):
    out = tmp_path / 'out'
    words = ('record', *sequences, '-o', 'out/bags', '--jobs', 2, *SLOW)
    recorder = start(*SYNTHNAV, *words)
    wait_until(lambda: len(list(out.rglob('*.db3'))) == len(sequences))
    workers = descendants(recorder)
    send(recorder.pid, number)
    if number == signal.SIGKILL:
        recorder.ends(-number)
        wait_until(lambda: not living(workers))
    else:
        recorder.ends(128 + number)
        assert not living(workers) and not contents(out)
    assert not list(out.rglob('metadata.yaml'))

    synthnav(*words, '--end', 0.05)
    bags = [file.parent for file in out.rglob('metadata.yaml')]
    assert [len(read_bag(bag)['/camera/image_raw']) for bag in bags] == [2] * len(sequences)
    assert not list(out.rglob('.*'))


def test_two_recorders_do_not_write_one_bag(synthnav, start, tmp_path):
    first = start(*SYNTHNAV, 'record', 'demo', '-o', 'bag', *SLOW)
    (file,) = wait_until(lambda: list(tmp_path.rglob('*.db3')))
    first.send_signal(signal.SIGSTOP)
    assert 'another process' in synthnav('record', 'demo', '-o', 'bag', *SLOW, status=2).stderr
    assert file.exists()


@pytest.mark.parametrize('source', ['set/a', 'set'])
def test_what_cannot_fit_is_refused_naming_the_smaller_option(on_small_disk, tmp_path, source):
    for name in 'ab':
        write_gid(tmp_path / 'set' / name, frames=20, size=(640, 480))
    script = f'record {source} -o disk/out; ls -A disk; echo then; '
    script += f'record {source} -o disk/out --images compressed; du -sb disk/out'
    refusal, retry = on_small_disk(script, 'size=8m').split('then\n')
    sizes = re.fullmatch(
        r'mounted\n(?:Measuring.*\n)*'
        r'error: About (.*) MB to write, 8.4 MB free at disk/out: it does not fit. '
        r'--images compressed needs (.*?) MB.*\nstatus 2\n',
        refusal,
    )
    assert sizes, refusal
    frames = 20 if source == 'set/a' else 40
    assert float(sizes[1]) * 1e6 == pytest.approx(frames * 640 * 480 * 3, rel=0.03)
    assert 'status 0' in retry
    assert float(sizes[2]) * 1e6 == pytest.approx(int(retry.split()[-2]), rel=0.4)


def test_leftovers_and_replaced_bags_count_as_room(on_small_disk, tmp_path):
    for name in 'abc':
        write_gid(tmp_path / 'set' / name, frames=5, size=(640, 480))  # 4.6 MB each
    script = 'mkdir -p disk/.a.partial/new; head -c 20000000 /dev/zero > disk/.a.partial/new/a; '
    script += 'record set -o disk; record set -o disk --overwrite --jobs 1'
    assert on_small_disk(script, 'size=22m').count('status 0') == 2


@pytest.mark.parametrize('storage', STORAGES)
def test_a_disk_that_fills_up_meanwhile_leaves_nothing(on_small_disk, storage):
    script = f'record demo -o disk/bag --scale 0.1 --storage {storage} & '
    script += 'until [ -d disk/.bag.partial/new/bag ]; do sleep 0.02; done; '
    script += 'cat /dev/zero > disk/filler 2> /dev/null; wait; ls -A disk'
    output = on_small_disk(script, 'size=32m')
    assert re.search(r'disk/bag cannot be written: .*(full|No space).*\nstatus 1\nfiller\n', output)


@pytest.mark.parametrize('storage', STORAGES)
def test_a_file_size_limit_leaves_nothing(synthnav, tmp_path, storage):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2**21, 2**21))

    write_gid(tmp_path / 'seq', size=(640, 480))
    words = ('record', 'seq', '-o', 'bag', '--storage', storage)
    assert 'bag cannot be written' in synthnav(*words, status=1, preexec_fn=limit).stderr
    assert [path.name for path in tmp_path.iterdir()] == ['seq']


def test_a_read_only_folder_gets_one_message(on_small_disk, tmp_path):
    write_gid(tmp_path / 'seq')
    output = on_small_disk('record seq -o disk/bag', 'size=8m,ro')
    assert re.search(r'error: disk/bag cannot be written: .*Read-only.*\nstatus 1\n', output)
