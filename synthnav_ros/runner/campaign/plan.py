"""What a plan file asks for."""

from __future__ import annotations

import glob
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

from synthnav_ros.core.degradation import parse_degradation
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.limits import MAX_YAML_BYTES
from synthnav_ros.core.options.benching import Rules, Thresholds
from synthnav_ros.core.options.reading import ReadOptions
from synthnav_ros.core.options.running import RunOptions
from synthnav_ros.core.paths import user_path
from synthnav_ros.datasets import find_sequences, is_demo
from synthnav_ros.formats.folders import natural_key
from synthnav_ros.formats.table import read_text
from synthnav_ros.runner.campaign.comparison import CLEAN, Condition
from synthnav_ros.runner.campaign.entries import Entry, Texts, option_texts
from synthnav_ros.runner.preset import load_preset, shipped_presets

MAX_RUNS = 100_000

_KEYS = ('sequences', 'systems', 'sweeps', 'options', 'thresholds', *Rules.describe())
# The campaign sets these itself, or they would break a run's isolation or keep it from ending.
_RESERVED = {'sequence', 'slam', 'output', 'json', 'plot', 'max_ate', 'min_coverage'}
_RESERVED |= {'domain', 'ros_args', 'loop', 'start_paused'}
_OPTIONS = [name for name in RunOptions.describe() if name not in _RESERVED]
# Every system has to face the same test.
_NOT_FOR_ONE_SYSTEM = ('start', 'end', 'poses', 'degrade', 'seed')


@dataclass(frozen=True)
class Member:
    """A sequence or a system, and the options of `run` that it sets."""

    name: str
    texts: Texts
    entry: Entry


@dataclass(frozen=True)
class Plan:
    """Every system is to run on every sequence under every condition."""

    sequences: list[Member]
    systems: list[Member]
    conditions: list[Condition]
    options: Texts
    rules: Rules
    thresholds: Thresholds
    text: str

    @property
    def count(self) -> int:
        """How many runs that makes."""
        return len(self.sequences) * len(self.systems) * len(self.conditions) * self.rules.runs


def read_plan(file: Path) -> Plan:
    """Read a plan, and find its sequences and presets."""
    text = read_text(file, MAX_YAML_BYTES)  # once: it may be a pipe
    whole = Entry.parse(text, file)
    fields = whole.fields(_KEYS)
    for name in ('sequences', 'systems'):
        if name not in fields or not fields[name].items():
            raise fields.get(name, whole).error(f'the plan lists no {name}. Add "{name}: [...]".')

    def section(name: str, known: list[str] | None) -> dict[str, Entry]:
        return fields[name].fields(known) if name in fields else {}

    rules = Rules.parse(option_texts(fields, Rules))
    if rules.min_coverage > 1:
        raise fields['min_coverage'].error('min_coverage goes from 0 to 1.')
    thresholds = option_texts(section('thresholds', list(Thresholds.describe())), Thresholds)
    options = option_texts(section('options', _OPTIONS), RunOptions)
    plan = Plan(
        _distinct([one for item in fields['sequences'].items() for one in _found(item, options)]),
        _distinct([_system(item) for item in fields['systems'].items()]),
        _conditions(section('sweeps', None)),
        options,
        rules,
        Thresholds.parse(thresholds),
        text,
    )
    if plan.count > MAX_RUNS:
        raise InputError(f'{file}: {plan.count:,} runs is over the limit of {MAX_RUNS:,}.')
    return plan


def _unpack(entry: Entry, key: str, allowed: list[str]) -> tuple[str, str, Texts]:
    """A bare value, or a mapping with that value under `key`, a name and options."""
    if not entry.is_mapping:
        return entry.text(), '', {}
    fields = entry.fields([key, 'name', *allowed])
    if key not in fields:
        raise entry.error(f'this entry needs "{key}: ...".')
    value, name = fields.pop(key).text(), fields['name'].text() if 'name' in fields else ''
    return value, name, option_texts(fields, RunOptions)


def _system(entry: Entry) -> Member:
    allowed = [name for name in _OPTIONS if name not in _NOT_FOR_ONE_SYSTEM]
    slam, name, texts = _unpack(entry, 'slam', allowed)
    if slam not in shipped_presets():
        slam = str((entry.file.parent / user_path(slam)).resolve())
    with entry.blamed():
        preset = load_preset(slam)
    return Member(name or preset.name, texts | {'slam': slam}, entry)


def _found(entry: Entry, shared: Texts) -> list[Member]:
    location, name, texts = _unpack(entry, 'sequence', _OPTIONS)
    if is_demo(location):
        return [Member(name or location, texts | {'sequence': location}, entry)]
    given = shared | texts
    reading = ReadOptions.parse({key: given[key] for key in given.keys() & ReadOptions.describe()})
    with entry.blamed():
        root, paths = _search(entry.file.parent, user_path(location), reading)
    return [
        Member(
            str(Path(name or root.resolve().name) / path.relative_to(root)),
            texts | {'sequence': str(path.resolve())},
            entry,
        )
        for path in paths
    ]


def _search(folder: Path, pattern: Path, options: ReadOptions) -> tuple[Path, list[Path]]:
    """The sequences at or below a path or a glob's matches, and the folder that names them."""
    if (folder / pattern).exists() or glob.escape(str(pattern)) == str(pattern):
        root = (folder / pattern).absolute()
        return root, [path for _, path in find_sequences(str(root), options)]
    fixed = takewhile(lambda part: glob.escape(part) == part, pattern.parts)
    paths: list[Path] = []
    matches = glob.glob(str(pattern), root_dir=folder, recursive=True)  # noqa: PTH207
    for match in sorted(matches, key=natural_key):
        try:
            paths += [path for _, path in find_sequences(str(folder.absolute() / match), options)]
        except InputError:  # a glob also matches the notes and archives beside the sequences
            continue
    if not paths:
        raise InputError(f'{pattern} matches no sequence, starting from {folder.resolve()}.')
    return folder.absolute().joinpath(*fixed), list(dict.fromkeys(paths))


def _distinct(members: list[Member]) -> list[Member]:
    lines: dict[str, int] = {}
    for member in members:
        if member.name in lines:
            raise member.entry.error(
                f'{member.name} is on line {lines[member.name]} too. Remove one, or give it a name.'
            )
        lines[member.name] = member.entry.line
    return members


def _conditions(sweeps: dict[str, Entry]) -> list[Condition]:
    conditions = [CLEAN]
    for sweep, entry in sweeps.items():
        kind, at, window = sweep.partition('@')
        if not entry.items():
            raise entry.error(f'give the strengths of this sweep, like "{sweep}: [0.3, 0.6]".')
        texts = [item.text() for item in entry.items()]
        with entry.blamed():
            strengths = {parse_degradation(f'{kind}:{text}{at}{window}').strength for text in texts}
        conditions += [Condition(sweep, strength) for strength in sorted(strengths - {0})]
    return conditions
