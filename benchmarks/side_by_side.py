"""Each row runs the product and its rival in turn, with the physical limit beside them."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.inputs import Inputs
from benchmarks.measure import SYNTHNAV, Finished, deliver, in_turn, run, script

HEADING = ('Work', 'synthnav', 'Rival', 'Ratio', 'Target', 'Limit')
FRAMES = 600
Rows = Iterator[tuple[str, ...]]

CONVENTIONAL, LIMITS = script('conventional'), script('limits')


def flat_out(inputs: Inputs, repeats: int) -> Rows:
    """Frames delivered a second, to a subscriber whose own queue cannot overflow."""
    for name, folder, kind in (
        ('JPEG 1436x996', inputs.gid(FRAMES), 'color'),
        ('PNG RGB-D 640x480', inputs.tum(FRAMES, (640, 480)), 'rgbd'),
        ('PNG RGB-D 800x600', inputs.tum(FRAMES, (800, 600)), 'rgbd'),
        ('H.264 1436x996', inputs.video(FRAMES), 'color'),
    ):
        *players, decoding = in_turn(
            repeats,
            partial(deliver, [*SYNTHNAV, 'play', folder, '--rate', 'inf'], kind, FRAMES),
            partial(deliver, [*CONVENTIONAL, 'play', folder, 'inf'], kind, FRAMES),
            partial(deliver, [*LIMITS, 'transport', folder], kind, FRAMES),
            partial(run, *LIMITS, 'decode', folder),
        )
        rates = [t.median(lambda d: d.rate_hz) for t in players]
        lost = [FRAMES - min(len(d.arrivals) for d in t.runs) for t in players]
        decoded = decoding.median(lambda done: float(done.output.split()[-1]))
        yield (
            f'Play flat out, {name}',
            *(f'{rates[i]:.0f} frames/s, {lost[i]} lost' for i in range(2)),
            f'{rates[0] / rates[1]:.1f}x',
            '2.5x',
            f'decoding {decoded:.0f}, transport {rates[2]:.0f}',
        )


def paced(inputs: Inputs, repeats: int) -> Rows:
    """Real time, to a subscriber with the usual queue of ten."""
    folder = inputs.gid(FRAMES)
    players = [*SYNTHNAV, 'play', folder], [*CONVENTIONAL, 'play', folder, 30]
    for kind in ('instant', 'stock'):
        both = in_turn(repeats, *(partial(deliver, one, 'color', 10, kind) for one in players))
        jitter = [t.median(lambda d: d.jitter_ms) for t in both]
        lost = [FRAMES - min(len(d.arrivals) for d in t.runs) for t in both]
        cells = (f'{ms:.1f} ms, {count} lost' for ms, count in zip(jitter, lost, strict=True))
        ratio = f'{jitter[1] / jitter[0]:.1f}x'
        yield f'Play at 30 Hz, jitter (p99), {kind} subscriber', *cells, ratio, '4x', ''
    cpu = [t.median(lambda d: 1000 * d.player.cpu_s / FRAMES) for t in both]
    cells = (f'{ms:.1f} ms' for ms in cpu)
    yield (
        'Play at 30 Hz, CPU a frame, stock subscriber',
        *cells,
        f'{cpu[1] / cpu[0]:.2f}x',
        '1x',
        '',
    )


def lockstep(inputs: Inputs, repeats: int) -> Rows:
    """Against the player's own flat-out rate."""
    play = [*SYNTHNAV, 'play', inputs.gid(FRAMES)]
    both = in_turn(
        repeats,
        partial(deliver, [*play, '--lockstep', 'answer'], 'color', 1, 'answer', 'instant'),
        partial(deliver, [*play, '--rate', 'inf'], 'color', FRAMES, 'instant'),
    )
    stepped, free = (t.median(lambda d: d.rate_hz) for t in both)
    cells = f'{stepped:.0f} frames/s', f'flat out: {free:.0f}', f'{stepped / free:.2f}x'
    yield 'Lock-step, instant consumer', *cells, '0.7x', ''


def start_up(inputs: Inputs, repeats: int) -> Rows:
    """From the start of the process to the first frame's arrival, and the whole run's memory."""
    for frames in (100, 10_000):
        play = [*SYNTHNAV, 'play', inputs.gid(frames), '--rate', 'inf']
        (ours,) = in_turn(repeats if frames < FRAMES else 1, partial(deliver, play, 'color', 10))
        seconds = ours.median(lambda d: d.arrivals[0] - d.player.started)
        yield f'First frame of {frames:,}', f'{seconds:.2f} s', '', '', '1 s', ''
        peak = ours.median(lambda d: d.player.peak_mb)
        yield f"Player's memory, {frames:,} frames", f'{peak:.0f} MB', '', '', '400 MB', ''


def writing(scratch: Path, *words: object) -> Finished:
    """Run a writer onto an idle disk, and remove what it wrote."""
    scratch.mkdir(exist_ok=True)
    os.sync()
    try:
        return run(*words)
    finally:
        shutil.rmtree(scratch)


def record(inputs: Inputs, repeats: int) -> Rows:
    """Whole processes. The rival writes raw images in every row."""
    folder, scratch = inputs.gid(FRAMES), inputs.folder / 'scratch'
    write, bag = partial(writing, scratch), scratch / 'bag'
    jpeg_bytes = sum(file.stat().st_size for file in folder.glob('*/*.jpg'))
    for storage, target in (('sqlite3', '2x'), ('mcap', '2.5x')):
        ours = [*SYNTHNAV, 'record', folder, '-o', bag, '--storage', storage]
        trials = in_turn(
            repeats,
            partial(write, *ours),
            partial(write, *ours, '--images', 'compressed'),
            partial(write, *CONVENTIONAL, 'record', folder, bag, storage),
            partial(write, *LIMITS, 'write', bag, FRAMES * 1436 * 996 * 3),
            partial(write, *LIMITS, 'write', bag, jpeg_bytes),
        )
        raw, small, rival, *disk = (FRAMES / t.median(lambda done: done.seconds) for t in trials)
        peak = trials[0].median(lambda done: done.peak_mb)
        cells = f'{raw:.0f} frames/s, {peak:.0f} MB', f'{rival:.0f} frames/s', f'{raw / rival:.1f}x'
        yield f'Record raw, {storage}', *cells, target, f'a plain file {disk[0]:.0f}'
        cells = f'{small:.0f} frames/s', f'{rival:.0f} frames/s', f'{small / rival:.1f}x'
        yield f'Record compressed, {storage}', *cells, '8x', f'a plain file {disk[1]:.0f}'
        hour = inputs.gid(108_000, (160, 120))
        peak = write(
            *SYNTHNAV, 'record', hour, '-o', bag, '--storage', storage, '--scale', 0.25
        ).peak_mb
        yield (
            f"Recorder's memory for an hour of data, {storage}",
            f'{peak:.0f} MB',
            '',
            '',
            '400 MB',
            '',
        )


def score(inputs: Inputs, repeats: int) -> Rows:
    """Against evo_ape, which computes only the ATE."""
    cases = [('100,000 poses', inputs.trajectories(100_000), '5x')]
    if data := os.environ.get('SYNTHNAV_TEST_DATA'):
        names = ('fr2_desk_groundtruth.txt', 'fr2_desk_ORB.txt')
        cases.insert(0, ('fr2_desk', [Path(data, 'trajectories', n) for n in names], '2.5x'))
    else:
        yield 'Score fr2_desk', 'needs SYNTHNAV_TEST_DATA', '', '', '2.5x', ''
    evo = ['env', f'HOME={inputs.folder}', Path(sys.executable).with_name('evo_ape'), 'tum']
    for name, files, target in cases:
        trials = in_turn(
            2 * repeats + 1,
            partial(run, *SYNTHNAV, 'eval', *files),
            partial(run, *evo, *files, '--align'),
            partial(run, *LIMITS, 'parse', *files),
        )
        ours, rival, limit = (t.median(lambda done: done.seconds) for t in trials)
        peaks = [t.median(lambda done: done.peak_mb) for t in trials]
        cells = f'{ours:.2f} s, {peaks[0]:.0f} MB', f'{rival:.2f} s, {peaks[1]:.0f} MB'
        yield f'Score {name}', *cells, f'{rival / ours:.1f}x', target, f'loadtxt {limit:.2f} s'


def batch(inputs: Inputs, repeats: int) -> Rows:
    """A dataset of videos, each of which one thread must decode in order."""
    scratch, root = inputs.folder / 'scratch', inputs.folder / 'videos'
    for name in 'abcd':
        shutil.copytree(inputs.video(FRAMES), root / name / 'Seq-001', dirs_exist_ok=True)
    words = [*SYNTHNAV, 'record', root, '-o', scratch / 'bags', '--scale', 0.25]
    both = in_turn(
        1, partial(writing, scratch, *words), partial(writing, scratch, *words, '--jobs', 1)
    )
    seconds = [t.median(lambda done: done.seconds) for t in both]
    cores = both[0].median(lambda done: done.cpu_s / done.seconds)
    cells = f'{seconds[0]:.1f} s, {cores:.1f} cores busy', f'--jobs 1: {seconds[1]:.1f} s'
    yield 'Record four videos, scaled', *cells, f'{seconds[1] / seconds[0]:.1f}x', 'every core', ''


def live(inputs: Inputs, repeats: int) -> Rows:
    """The evaluator's CPU for each of 1,000 poses a second, early and late, and its memory."""
    matched, samples = json.loads(run(*script('live'), inputs.folder).output)
    cpu_s, player_mb, evaluator_mb = zip(*samples, strict=True)
    early, late = (cpu_s[2] - cpu_s[0]) / 10, (cpu_s[-1] - cpu_s[-3]) / 10  # s a 1,000 poses
    cells = f'{late:.2f} ms a pose, {108_000 - matched} lost', f'at first: {early:.2f} ms'
    yield 'Live scoring after 100,000 poses', *cells, f'{late / early:.1f}x', '1x', ''
    for name, sizes in (('Player', player_mb), ('Evaluator', evaluator_mb)):
        cells = f'{sizes[-1]} MB', f'at first: {sizes[0]} MB'
        yield f"{name}'s memory after an hour of data", *cells, '', '', ''


GROUPS = (flat_out, paced, lockstep, start_up, record, batch, score, live)
