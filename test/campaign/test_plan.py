"""What a plan may say, and the mistakes that are caught before anything starts."""

import shlex
from pathlib import Path

import pytest

START = 'sequences: [seq]\nsystems: [a.yaml]\n'
MISTAKES = {
    'sequences: [seq\n': 'line 2: not valid YAML',
    'sequences: [seq]\n': 'lists no systems',
    'sequences: []\nsystems: [a.yaml]\n': 'line 1: the plan lists no sequences',
    START + 'run: 2\n': 'line 3: run cannot be set here. Did you mean runs?',
    START + 'runs: 0\n': 'line 3: runs must be above 0',
    START + 'runs: [1]\n': 'line 3: expected one value',
    START + 'runs: 1000000\n': 'over the limit of 100,000',
    START + 'min_coverage: 1\nmin-coverage: 0\n': 'line 4: min_coverage is on line 3 too',
    START + 'min_coverage: 80\n': 'line 3: min_coverage goes from 0 to 1',
    START + 'sweeps:\n  smog: [0.5]\n': 'line 4: --degrade smog:0.5',
    START + 'sweeps:\n  fog: [50]\n': 'strength goes from 0 to 1',
    START + 'sweeps:\n  fog:\n': 'line 4: give the strengths',
    START + 'sweeps: [fog]\n': 'line 3: expected lines of the form',
    START + 'options:\n  stride: 1.5\n': 'line 4: stride must be a whole number',
    START + 'options: {domain: 0}\n': 'line 3: domain cannot be set here',
    START + 'options: {start: 9}\n': 'select no frame',
    START + 'options: {degrade: [smog]}\n': '--degrade smog',
    START + 'options: {intrinsics: none.yaml}\n': 'none.yaml',
    START + 'thresholds: {max_ate: 1}\n': 'seq has no metric scale. Use max_percent',
    'sequences:\n- seq\n- gone\nsystems: [a.yaml]\n': 'line 3: ',
    'sequences: [seq, "x*"]\nsystems: [a.yaml]\n': 'x* matches no sequence',
    'sequences: [seq, ./seq]\nsystems: [a.yaml]\n': 'seq is on line 1 too',
    'sequences: [~old]\nsystems: [a.yaml]\n': '~old',
    'sequences: [seq]\nsystems: [~old/a.yaml]\n': '~old/a.yaml is neither a file',
    'sequences: [blind]\nsystems: [a.yaml]\n': 'has no ground truth',
    'sequences: ["a\\0b"]\nsystems: [a.yaml]\n': 'control character',
    'sequences: [seq]\nsystems: [orbslam9]\n': 'orbslam3-mono',
    'sequences: [seq]\nsystems: [orbslam3-rgbd]\n': 'needs depth',
    'sequences: [seq]\nsystems: [a.yaml, absent.yaml]\n': 'absent is not installed',
    'sequences: [seq]\nsystems: [{name: x}]\n': 'line 2: this entry needs "slam: ..."',
    'sequences: [seq]\nsystems: [{slam: a.yaml, end: 0.1}]\n': 'end cannot be set here',
    'sequences: [{sequence: seq, scale: 2}]\nsystems: [{slam: a.yaml, scale: 1}]\n': 'Keep one',
}


def planned(synthnav, plan='plan.yaml'):
    lines = synthnav('bench', plan, '-o', 'out', '--dry-run').stdout.splitlines()
    return [shlex.split(line)[2:] for line in lines]


@pytest.mark.parametrize('text', MISTAKES, ids=MISTAKES.values())
def test_a_mistake_is_reported_before_anything_starts(synthnav, lab, text):
    lab.system('a')
    lab.sequence('blind')
    (lab.folder / 'blind/Groundtruth-TUM.txt').unlink()
    (lab.folder / 'absent.yaml').write_text('command: [no-such-slam]\ntopic: pose\n')
    (lab.folder / 'plan.yaml').write_text(text)
    assert MISTAKES[text] in synthnav('bench', 'plan.yaml', '-o', 'out', status=2).stderr
    assert not (lab.folder / 'out').exists() and not lab.lines('starts')


def test_sequences_are_paths_globs_or_roots_counted_from_the_plan(synthnav, lab):
    for name in ('root/x/1', 'root/y/1', 'many/s10/easy', 'many/s2/easy', 'many/s2/hard', '[a]'):
        lab.sequence(name, frames=3)
    (lab.folder / 'many/s3/easy').mkdir(parents=True)
    (lab.folder / 'plans').mkdir()
    (lab.folder / 'plans/p.yaml').write_text(
        'sequences: [../root, "../many/*/easy", "../[a]", demo:2, {sequence: ../seq, end: 0.1}]\n'
        f'systems: ../{lab.system("a")}\nruns: 1\noptions: {{end: 1, free-running: yes}}\n'
    )
    runs = planned(synthnav, 'plans/p.yaml')
    names = ['root/x/1', 'root/y/1', 'many/s2/easy', 'many/s10/easy', '[a]', 'demo:2', 'seq']
    assert [run[0].removeprefix(f'{lab.folder}/') for run in runs] == names
    assert ['--end=1.0' in run for run in runs] == [True] * 6 + [False]
    assert all('--free-running' in run for run in runs)


def test_a_plan_saved_on_windows_means_the_same(synthnav, lab):
    lab.plan(lab.system('a'), sweeps={'fog@0.1-0.2': [0.5, '.25']}, options={'degrade': ['dark']})
    expected = planned(synthnav)
    assert [[word[10:] for word in run if word.startswith('--degrade')] for run in expected] == [
        ['dark'],
        ['dark', 'fog:0.25@0.1-0.2'],
        ['dark', 'fog:0.5@0.1-0.2'],
    ]
    file = lab.folder / 'plan.yaml'
    file.write_text(file.read_text().replace('  ', '\t'), encoding='utf-8-sig', newline='\r\n')
    assert planned(synthnav) == expected


def test_a_plan_may_come_through_a_pipe_and_end_with_a_document_mark(synthnav, lab):
    text = f'sequences: [demo]\nsystems: [{lab.folder / lab.system("a")}]\nruns: 2\n---\n'
    done = synthnav('bench', '/dev/stdin', '-o', 'out', '--dry-run', input=text)
    assert len(done.stdout.splitlines()) == 2


def test_a_folder_of_other_files_is_left_alone(synthnav, lab):
    lab.plan(lab.system('a'))
    assert 'holds other files' in synthnav('bench', 'plan.yaml', '-o', 'seq', status=2).stderr


def test_the_example_in_the_docs_is_a_valid_plan(synthnav, orbslam3):
    assert len(planned(synthnav, Path(__file__).parents[2] / 'docs/examples/fog.yaml')) == 54
