"""Preset files: how to start a SLAM system and talk to it."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.limits import MAX_YAML_BYTES
from synthnav_ros.core.options.base import Option
from synthnav_ros.core.options.running import RunOptions
from synthnav_ros.core.paths import user_path
from synthnav_ros.core.topic_names import split_tf_pair
from synthnav_ros.formats.documents import is_plain_text, parse_yaml
from synthnav_ros.formats.table import read_text

# `{name}` is filled in and `{{name}}` gives `{name}`. Other braces, and `${name}`, are plain text.
PLACEHOLDER = re.compile(r'\{(\{[a-z_]\w*\})\}|(?<!\$)\{([a-z_]\w*)\}')
PLACEHOLDERS = ('python', 'settings', 'vocabulary', 'orbslam2_shim', 'namespace', 'camera_frame',
                'fps', 'features', 'rgb', 'depth_units', 'baseline_fx',
                'close_baselines')  # fmt: skip

_FOLDER = Path(__file__).with_name('presets')
_NOT_FOR_PRESETS = ('sequence', 'slam', 'output', 'json', 'ros_args')


@dataclass(frozen=True)
class Preset:
    """One preset file; docs/slam.md describes the keys. `options` are defaults for the run."""

    path: Path
    command: tuple[str, ...]
    options: dict[str, str | list[str]]
    topic: str = ''
    answers: str = ''
    final: str = ''
    settings_format: str = field(
        default='', metadata={'choices': ('orbslam2', 'orbslam3', 'stella')}
    )
    vocabulary_format: str = field(default='', metadata={'choices': ('orb',)})
    module: str = ''
    package: str = ''
    install: str = ''
    opens_window: bool = False
    whole_second_stamps: bool = False

    @property
    def name(self) -> str:
        """As results call the system."""
        return self.path.stem

    @property
    def needs_depth(self) -> bool:
        """Whether it waits for a depth topic."""
        return 'camera/depth' in str(self.options.get('wait_for'))

    @property
    def placeholders(self) -> list[str]:
        """The names that the command asks for."""
        return [name for word in self.command for _, name in PLACEHOLDER.findall(word) if name]


_OWN_KEYS = {
    item.name: Option(item.name, str(item.type), item.default, '', '', **item.metadata)
    for item in fields(Preset)
    if item.type in ('str', 'bool')
}


def shipped_presets() -> dict[str, Path]:
    """This package's presets by name."""
    return {path.stem: path for path in sorted(_FOLDER.glob('*.yaml'))}


def load_preset(name: str) -> Preset:
    """A preset of this package by name, or the user's own file, checked in full."""
    shipped = shipped_presets()
    path = shipped.get(name) or user_path(name).absolute()
    if not path.is_file():
        raise InputError(f'--slam: {name} is neither a file nor one of {", ".join(shipped)}.')
    return _Reader(path).preset()


class _Reader:
    def __init__(self, path: Path) -> None:
        self._path = path
        text = read_text(path, MAX_YAML_BYTES)
        self._values, self._lines = parse_yaml(text, path), text.splitlines()

    def preset(self) -> Preset:
        known = {k: v for k, v in RunOptions.describe().items() if k not in _NOT_FOR_PRESETS}
        own: dict[str, Any] = {}
        options: dict[str, str | list[str]] = {}
        for key, value in self._values.items():
            self._check_entry(key, value, ['command', *_OWN_KEYS, *known])
            if key in _OWN_KEYS and value:
                own[key] = self._parse(_OWN_KEYS[key], value)
            elif key in known and value:
                parsed = self._parse(known[key], value)
                options[key] = (
                    str(self._path.parent / parsed) if isinstance(parsed, Path) else value
                )
        if 'lockstep' not in self._values and (source := own.get('answers') or own.get('topic')):
            options['lockstep'] = source
        preset = Preset(self._path, self._command(), options, **own)
        self._check_whole(preset)
        return preset

    def _check_entry(self, key: str, value: object, keys: list[str]) -> None:
        if key not in keys:
            raise self._error(key, f'a preset has no key {key!r}.{_suggestion(key, keys)}')
        if not is_plain_text(value):
            raise self._error(key, f"{key} must hold plain text. Put braces in quotes: '{{name}}'.")

    def _parse(self, item: Option, value: str | list[str]) -> Any:
        try:
            parsed = item.parse(value)
            if item.name in ('topic', 'answers', 'lockstep'):
                split_tf_pair(parsed)
        except InputError as error:
            raise self._error(item.name, str(error).replace(item.flag, item.name)) from None
        return parsed

    def _command(self) -> tuple[str, ...]:
        value = self._values.get('command', '')
        try:
            words = shlex.split(value) if isinstance(value, str) else value
        except ValueError:
            raise self._error('command', 'a quote in the command is not closed.') from None
        if not (words and words[0]):
            raise self._error('command', 'a preset needs `command: [PROGRAM, ARGUMENT, ...]`.')
        return tuple(words)

    def _check_whole(self, preset: Preset) -> None:
        for name in preset.placeholders:
            if name not in PLACEHOLDERS:
                remedy = _suggestion(name, PLACEHOLDERS) or f' For plain text write {{{{{name}}}}}.'
                raise self._error('command', f'there is no placeholder {{{name}}}.{remedy}')
        if not (preset.topic or preset.final or 'final_topic' in preset.options):
            raise self._error('topic', 'nothing could be scored. Give `topic`, `final` or both.')
        final = Path(preset.final)
        if preset.final and (final.is_absolute() or '..' in final.parts or not final.name):
            raise self._error('final', "final must be a file inside the system's working folder.")
        if preset.whole_second_stamps and (preset.topic or preset.answers):
            raise self._error('whole_second_stamps', 'this works only with `final` alone.')

    def _lines_of(self, key: str) -> list[int]:
        return [
            n for n, line in enumerate(self._lines, 1) if line.partition(':')[0].rstrip() == key
        ]

    def _error(self, key: str, cause: str) -> InputError:
        where = ''.join(f', line {number}' for number in self._lines_of(key)[-1:])
        return InputError(f'{self._path}{where}: {cause}')


def _suggestion(word: str, known: Collection[str]) -> str:
    return ''.join(f' Did you mean {match}?' for match in get_close_matches(word, known, 1))
