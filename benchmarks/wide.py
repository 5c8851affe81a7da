"""Every command on a small input and on one ten times larger, as whole processes."""

import json
import shlex
from collections.abc import Callable
from pathlib import Path

from benchmarks import layouts
from benchmarks.inputs import Inputs
from benchmarks.measure import SYNTHNAV, script
from benchmarks.side_by_side import Rows, writing
from synthnav_ros.core.degradation import KINDS

HEADING = ('Work', 'Sizes', 'Small', 'Large', 'Each further item', 'Memory, large')
FRAMES = (60, 600)
_VGA = (640, 480)


def _row(inputs: Inputs, name: str, words: Callable, sizes: tuple[int, int] = FRAMES) -> tuple:
    scratch = inputs.folder / 'scratch'
    small, large = (writing(scratch, *SYNTHNAV, *words(size, scratch / 'out')) for size in sizes)
    each_ms = 1000 * max(large.seconds - small.seconds, 0) / (sizes[1] - sizes[0])
    cells = f'{small.seconds:.2f} s', f'{large.seconds:.2f} s', f'{each_ms:.3f} ms'
    return name, f'{sizes[0]:,}, {sizes[1]:,}', *cells, f'{large.peak_mb:.0f} MB'


def readers(inputs: Inputs, repeats: int) -> Rows:
    """Every stream of each layout, decoded into a bag."""
    sources = {'tum': lambda n: inputs.tum(n, _VGA), 'gid': lambda n: inputs.gid(n, _VGA)}
    sources |= {w.__name__: lambda n, w=w: layouts.sequence(inputs, w, n) for w in layouts.WRITERS}
    for name, source in sources.items():
        yield _row(inputs, f'record {name}', lambda n, out, s=source: ('record', s(n), '-o', out))
    yield _row(
        inputs,
        'record demo',
        lambda n, out: ('record', 'demo', '--end', n / 30, '-o', out),
        (29, 290),
    )


def commands(inputs: Inputs, repeats: int) -> Rows:
    """The commands that need no ROS."""
    for name, words in {
        'info': lambda n, out: ('info', inputs.tum(n, _VGA)),
        'check, with depth': lambda n, out: ('check', inputs.tum(n, _VGA)),
        'check, without': lambda n, out: ('check', inputs.gid(n, _VGA)),
        'export': lambda n, out: ('export', inputs.tum(n, _VGA), '-o', out),
        'export, scaled': lambda n, out: ('export', inputs.tum(n, _VGA), '-o', out, '--scale', 0.5),
    }.items():
        yield _row(inputs, name, words)
    yield _row(
        inputs,
        'eval with the report',
        lambda n, out: ('eval', *inputs.trajectories(n), '-o', out),
        (10_000, 100_000),
    )
    yield _row(
        inputs,
        'seek in video, one frame',
        lambda n, out: ('record', inputs.video(600), '--start', n / 30, '--stride', 600, '-o', out),
        (59, 590),
    )


def degradations(inputs: Inputs, repeats: int) -> Rows:
    """Each on top of `record tum`."""
    for kind in KINDS:
        yield _row(
            inputs,
            f'--degrade {kind}',
            lambda n, out, k=kind: ('record', inputs.tum(n, _VGA), '-o', out, '--degrade', k),
        )


def nodes(inputs: Inputs, repeats: int) -> Rows:
    """Lock-step with a system that answers at once, and whose poses are the truth's."""
    system = f'sleep infinity | {shlex.join(script("subscriber"))} color 1 answer instant'
    keys = {'command': ['sh', '-c', system], 'topic': 'groundtruth/pose', 'answers': 'answer'}
    preset = inputs.folder / 'instant.yaml'
    inputs.gid(FRAMES[0], _VGA)  # which makes the folder
    preset.write_text(json.dumps(keys))

    def plan(runs: int) -> Path:
        listed = {'sequences': [str(inputs.gid(FRAMES[0], _VGA))], 'systems': [str(preset)]}
        file = inputs.folder / 'plan.yaml'
        file.write_text(json.dumps(listed | {'runs': runs}))
        return file

    yield _row(
        inputs,
        'run: player, evaluator, report',
        lambda n, out: ('run', inputs.gid(n, _VGA), '--slam', preset, '-o', out),
    )
    yield _row(
        inputs, 'bench, runs of 60 frames', lambda n, out: ('bench', plan(n), '-o', out), (1, 10)
    )


GROUPS = (readers, commands, nodes, degradations)
