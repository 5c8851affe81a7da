"""Whole campaigns over real DDS."""

import json
import os
import signal

import psutil
import pytest
from support.cluster import descendants, living, start_cluster
from support.commands import SYNTHNAV, wait_until
from support.signals import each_way_to_stop

BENCH = ('bench', 'plan.yaml', '-o', 'out')


def test_crashed_and_lost_systems_are_rows_and_rank_below_a_coarse_one(synthnav, lab):
    lab.plan(
        lab.system('crashing', '--crash', 11),
        lab.system('lost', '--lose', 6),
        lab.system('coarse', '--error', 0.05),
        lab.system('fine', '--error', 0.01),
    )
    done = synthnav(*BENCH, '--jobs', 2)
    rows = {row['system']: row for row in lab.table()}
    assert float(rows['fine']['ate_median']) == pytest.approx(0.01, rel=0.05)
    assert float(rows['coarse']['ate_median']) == pytest.approx(0.05, rel=0.05)
    assert rows['fine']['unit'] == 'truth units'
    facts = [(r['failures'], r['ate_median'], r['coverage_percent']) for r in rows.values()]
    assert facts[:2] == [('1', 'inf', '0.0'), ('1', 'inf', '50.0')]
    assert lab.summary()['ranks'] == {'fine': 1, 'coarse': 2, 'crashing': None, 'lost': None}
    assert [line.split()[1] for line in done.stdout.splitlines()[1:3]] == ['fine', 'coarse']

    run = lab.folder / 'out/runs/seq/crashing/clean/1'
    assert 'frame 11' in (run / 'slam/slam.log').read_text()
    assert 'in slam/slam.log' in json.loads((run / 'result.json').read_text())['failure']
    assert not list((lab.folder / 'out').rglob('.*'))
    synthnav(*BENCH)
    assert len(lab.lines('starts')) == 4  # a failure is a result, not a reason to try again


@pytest.mark.alone
@pytest.mark.parametrize('limit', [{'timeout': 15}, {'options': {'hang_timeout': 2}}])
def test_a_hung_system_is_stopped_with_its_children_and_keeps_its_log(synthnav, start, lab, limit):
    lab.plan(lab.system('stuck', '--hang', 11), thresholds={'max_failures': 0}, **limit)
    bench = start(*SYNTHNAV, *BENCH)
    stuck = wait_until(lab.waiting)
    bench.ends(1)
    assert not living(stuck)
    assert 'max_failures is 0, and the result is 1' in bench.log
    assert [row['ate_median'] for row in lab.table()] == ['inf']
    assert 'frame 11' in (lab.folder / 'out/runs/seq/stuck/clean/1/slam/slam.log').read_text()
    assert 'Runs: 0 to do' in synthnav(*BENCH, status=1).stderr


def test_runs_side_by_side_hear_neither_each_other_nor_the_user(start, lab, probe):
    lab.plan(lab.system('one'), runs=2)
    (lab.folder / 'hold').write_text('0')
    bench = start(*SYNTHNAV, *BENCH, '--jobs', 2)
    wait_until(lambda: len(lab.lines('waiting')) == 2)
    domains = {domain for _, domain in lab.lines('starts')}
    assert len(domains | {int(os.environ['ROS_DOMAIN_ID'])}) == 3
    assert probe.node.count_publishers('/camera/image_raw') == 0
    (lab.folder / 'hold').unlink()
    bench.ends()
    frames = [json.loads(file.read_text())['frames'] for file in lab.results()]
    assert [(one['sent'], one['tracked']) for one in frames] == [(12, 12)] * 2


def test_a_sweep_degrades_each_run_differently_and_each_system_alike(synthnav, lab):
    lab.plan(lab.system('a'), lab.system('b'), runs=2, sweeps={'noise': [0, 0.5]})
    synthnav(*BENCH, '--jobs', 2)
    assert [row['condition'] for row in lab.table()] == ['clean'] * 2 + ['noise:0.5'] * 2
    seen = [(file.parent / 'slam/slam.log').read_text() for file in lab.results()]
    frames = [tuple(line for line in log.splitlines() if line.startswith('frame')) for log in seen]
    assert frames[:4] == frames[4:]
    assert frames[0] == frames[1] and len(set(frames)) == 3


def test_only_runs_whose_settings_changed_are_done_again(synthnav, lab):
    def due():
        return synthnav(*BENCH, '--dry-run').stdout.splitlines()

    a, b = lab.system('a'), lab.system('b')
    lab.plan(a, b)
    synthnav(*BENCH, '--jobs', 2)
    lab.plan(b, a, min_coverage=0.5, timeout=900, thresholds={'max_percent': 1})
    assert due() == []
    lab.plan(a, b, runs=3)
    assert len(due()) == 4
    lab.plan(a, {'slam': b, 'scale': 0.5})
    assert ['b.yaml' in line and '--scale=0.5' in line for line in due()] == [True]
    lab.plan(a, lab.system('b', '--error', 0.02))
    synthnav(*BENCH)
    assert len(lab.lines('starts')) == 3
    assert float(lab.table()[1]['ate_median']) == pytest.approx(0.02, rel=0.05)

    (lab.folder / 'out/runs/seq/a/clean/1/run.json').write_text('')
    assert ['a.yaml' in line for line in due()] == [True]
    truth = lab.folder / 'seq/Groundtruth-TUM.txt'
    truth.write_text(truth.read_text().replace(' 1.0 ', ' 1.1 '))
    assert len(due()) == 2


def test_a_plan_beats_a_preset_even_with_a_default_value(synthnav, lab):
    preset = lab.folder / lab.system('a')
    preset.write_text(preset.read_text() + 'stride: 2\n')
    lab.plan('a.yaml', options={'stride': 1})
    synthnav(*BENCH)
    assert json.loads(lab.results()[0].read_text())['frames']['sent'] == 12


def test_a_run_that_could_not_be_done_counts_as_failed_and_is_retried(synthnav, lab):
    lab.plan(lab.system('a'))
    frame = max((lab.folder / 'seq/Frames-Sparse').iterdir())
    whole = frame.read_bytes()
    frame.write_bytes(whole[:900])
    assert 'Runs that could not be done: 1' in synthnav(*BENCH, status=1).stderr
    assert lab.table()[0]['failures'] == '1'
    assert frame.name in (lab.folder / 'out/runs/seq/a/clean/1/run.log').read_text()
    words = ('bench', 'plan.yaml', '-o', 'next', '--baseline', 'out')
    assert 'unfinished' in synthnav(*words, status=2).stderr
    frame.write_bytes(whole)
    synthnav(*BENCH)
    assert lab.table()[0]['failures'] == '0'


def test_a_run_whose_player_was_killed_is_not_held_against_the_system(start, synthnav, lab):
    lab.plan(lab.system('a'))
    (lab.folder / 'hold').write_text('0')
    bench = start(*SYNTHNAV, *BENCH)
    wait_until(lab.waiting)
    next(p for p in descendants(bench) if p.cmdline()[2:4] == ['synthnav_ros', 'play']).kill()
    (lab.folder / 'hold').unlink()
    bench.ends(1)
    assert 'Runs that could not be done: 1' in bench.log
    assert json.loads(lab.results()[0].read_text())['coverage'] is None
    assert 'Runs: 1 to do' in synthnav(*BENCH, '--dry-run').stderr


def test_a_rebuilt_orbslam2_is_run_again(synthnav, lab):
    library = lab.folder / 'orb/lib/libORB_SLAM2.so'
    library.parent.mkdir(parents=True)
    library.write_text('one build')
    lab.plan(lab.system('a'), options={'orbslam2_root': 'orb'})
    synthnav(*BENCH)
    assert 'Runs: 0 to do' in synthnav(*BENCH, '--dry-run').stderr
    library.write_text('the next')
    assert 'Runs: 1 to do' in synthnav(*BENCH, '--dry-run').stderr


def test_a_baseline_makes_a_regression_gate(synthnav, lab):
    def against(output, status, **plan):
        lab.plan('a.yaml', **plan)
        return synthnav('bench', 'plan.yaml', '-o', output, '--baseline', 'out', status=status)

    lab.plan(lab.system('a', '--error', 0.01))
    synthnav(*BENCH)
    lab.system('a', '--error', 0.02)
    assert 'a on seq (clean): median ATE' in against('new', 1).stderr
    against('new', 0, thresholds={'tolerance': 1.5})
    assert (
        'max_percent' in against('new', 1, thresholds={'tolerance': 2, 'max_percent': 0.1}).stderr
    )
    assert 'Make a new baseline' in against('new', 2, options={'end': 0.2}).stderr
    assert 'shares no' in against('new', 2, sequences=[{'sequence': 'seq', 'name': 'x'}]).stderr
    assert 'same folder' in against('out', 2).stderr
    for change, message in (({'format': 2}, 'not in format 1'), ({'rows': [{}]}, 'damaged')):
        summary = lab.summary() | {'format': 1} | change
        (lab.folder / 'out/campaign.json').write_text(json.dumps(summary))
        assert message in against('new', 2).stderr


@each_way_to_stop
def test_a_killed_campaign_loses_no_run_and_leaves_no_process(synthnav, start, lab, send, number):
    lab.plan(lab.system('a'), runs=2)
    (lab.folder / 'hold').write_text('1')
    bench = start(*SYNTHNAV, *BENCH)
    family = wait_until(lab.waiting) + descendants(bench)
    (first,) = lab.results()
    identity = (first.stat().st_ino, first.stat().st_mtime_ns)
    assert 'another process' in synthnav(*BENCH, status=2).stderr
    send(bench.pid, number)
    if number == signal.SIGKILL:
        bench.ends(-number)
        wait_until(lambda: not living(family))
    else:
        bench.ends(128 + number)
        assert not living(family)
    assert lab.results() == [first] and not (lab.folder / 'out/report.html').exists()

    (lab.folder / 'hold').unlink()
    assert '1 to do, 1 finished already' in synthnav(*BENCH).stderr
    assert (first.stat().st_ino, first.stat().st_mtime_ns) == identity
    assert [(row['runs'], row['failures']) for row in lab.table()] == [('2', '0')]
    assert not list((lab.folder / 'out').rglob('.*'))


def test_the_run_of_a_lost_worker_is_done_again_and_counted_once(start, lab):
    scratch = lab.folder / 'scratch'
    scratch.mkdir()
    address, _, workers = start_cluster(start, lab.folder, prefix=('env', f'TMPDIR={scratch}'))
    lab.plan(lab.system('a', '--error', 0.01), lab.system('b', '--error', 0.02), runs=2)
    (lab.folder / 'hold').write_text('0')
    bench = start(*SYNTHNAV, *BENCH, '--scheduler', address)
    wait_until(lambda: len(lab.lines('waiting')) == 2)
    orphans = descendants(workers[0])
    assert set(orphans) & set(lab.waiting())
    assert len(list(scratch.glob('synthnav-run-*'))) == 2  # neither works in the output folder
    workers[0].kill()
    wait_until(lambda: not living(orphans))
    (lab.folder / 'hold').unlink()
    bench.ends()
    assert len(lab.lines('starts')) == 5
    for system, error in (('a', 0.01), ('b', 0.02)):
        for number in (1, 2):
            assert bench.log.count(f'{system} on seq (clean), run {number}: ATE') == 1
            file = lab.folder / f'out/runs/seq/{system}/clean/{number}/result.json'
            assert json.loads(file.read_text())['ate']['rmse'] == pytest.approx(error, rel=0.05)
    assert len(lab.results()) == 4
    assert [(row['runs'], row['failures']) for row in lab.table()] == [('2', '0')] * 2


@pytest.mark.parametrize('victim', ['bench', 'scheduler'])
def test_the_runs_on_a_cluster_stop_with_the_campaign(start, lab, victim):
    address, scheduler, _ = start_cluster(start, lab.folder, workers=1)
    lab.plan(lab.system('a'))
    (lab.folder / 'hold').write_text('0')
    bench = start(*SYNTHNAV, *BENCH, '--scheduler', address)
    waiting = wait_until(lab.waiting)
    psutil.Process((bench if victim == 'bench' else scheduler).pid).kill()
    bench.ends(-signal.SIGKILL if victim == 'bench' else 1)
    assert victim == 'bench' or 'scheduler has gone' in bench.log
    wait_until(lambda: not living(waiting))


def test_real_orbslam3_runs_in_a_campaign(synthnav, lab, orbslam3):
    lab.plan('orbslam3-rgbd', sequences=['demo:1'], options={'end': 0.5}, thresholds={'max_ate': 1})
    synthnav(*BENCH)
    (row,) = lab.table()
    assert (row['unit'], row['alignment'], row['failures']) == ('m', 'se3', '0')
