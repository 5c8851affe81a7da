"""Options given as ROS parameters.

They are read here as text, because ROS would read `001` as the number 1, and the recorder
has no ROS to ask.
"""

from __future__ import annotations

from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from synthnav_ros.core.errors import InputError
from synthnav_ros.formats.documents import is_plain_text, read_yaml

_ROS_OWN = ('use_sim_time', 'qos_overrides', 'start_type_description_service')
_WITH_VALUE = ('-p', '--param', '--params-file', '-r', '--remap')


def read_ros_arguments(words: list[str], node: str, known: Collection[str]) -> dict[str, Any]:
    """The options that these arguments set, with the rest as `ros_args` if the command has it."""
    pairs = list(_pairs(words))
    rules = dict(value.partition(':=')[::2] for flag, value in pairs if flag in ('-r', '--remap'))
    name = rules.get('__node', rules.get('__name', node))
    texts: dict[str, Any] = {}
    rest: list[str] = []
    for flag, value in pairs:
        key, _, text = value.partition(':=')
        if flag in ('-p', '--param') and not key.startswith(_ROS_OWN):
            quoted = len(text) > 1 and text[0] == text[-1] and text[0] in '\'"'
            texts[key] = text[1:-1] if quoted else text
            continue
        if flag == '--params-file':
            namespace = rules.get('__ns', texts.get('namespace', '')).strip('/')
            texts |= _read_parameter_file(Path(value), f'/{namespace}/{name}', known)
            continue
        rest += [flag, value] if value else [flag]
    return texts | ({'ros_args': rest} if 'ros_args' in known else {})


def _pairs(words: list[str]) -> Iterator[tuple[str, str]]:
    remaining = iter(words)
    for word in remaining:
        if word not in ('--ros-args', '--'):
            yield word, next(remaining, '') if word in _WITH_VALUE else ''


def _read_parameter_file(path: Path, node: str, known: Collection[str]) -> dict[str, Any]:
    texts: dict[str, Any] = {}
    sections = list(_sections(read_yaml(path), ''))
    if not sections:
        raise InputError(f'{path}: expected a node name, and "ros__parameters:" below it.')
    for pattern, parameters in sections:
        if not any(fnmatchcase('/' + node.lstrip('/'), p) for p in _spellings(pattern)):
            continue
        for key, value in parameters.items():
            if key in known and not isinstance(value, dict):
                if not is_plain_text(value):
                    raise InputError(f'{path}: {key} must be one plain value, or a list of them.')
                texts[key] = value
            elif not (pattern.endswith('*') or key.startswith(_ROS_OWN)):
                raise InputError(f'{path}: {pattern} has no parameter {key!r}.')
    return texts


def _spellings(pattern: str) -> tuple[str, str]:
    return pattern, pattern.replace('/**/', '/')  # ** also stands for no namespace at all


def _sections(mapping: dict[str, Any], prefix: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in mapping.items():
        if key == 'ros__parameters':
            yield prefix, value if isinstance(value, dict) else {}
        elif isinstance(value, dict):
            yield from _sections(value, f'{prefix}/{key.strip("/")}')
