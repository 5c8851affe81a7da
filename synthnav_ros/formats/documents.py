"""YAML and JSON documents, read within limits and without running code."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.limits import MAX_DOCUMENT_BYTES, MAX_NESTING, MAX_YAML_BYTES
from synthnav_ros.formats.table import read_text

_MAX_YAML_VALUES = 1_000_000
_NOT_IN_A_PATH = re.compile(r'[\0\ud800-\udc7f\udd00-\udfff]')


class _Loader(yaml.BaseLoader):
    """Refuses a name with two values, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        for key, value in node.value:
            if mapping[key.value] != self.construct_object(value, deep):
                problem = f'{key.value[:40]!r} is given again, with another value'
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
        return mapping


def read_yaml(path: Path) -> dict[str, Any]:
    """A mapping whose values are all text, lists or mappings, so that `001` stays `001`."""
    return parse_yaml(read_text(path, MAX_YAML_BYTES), path)


def plain_yaml(text: str) -> str:
    """The same lines, without what people's files have and YAML does not allow."""
    # OpenCV starts its files with a line that is not YAML, and `ros2 topic echo` ends with one.
    text = re.sub(r'^%YAML.*', '', text, flags=re.MULTILINE).rstrip().removesuffix('\n---')
    return text.replace('\t', '  ') + '\n'


def parse_yaml(text: str, path: Path) -> dict[str, Any]:
    """Parse YAML that came from `path`."""
    text = plain_yaml(text)
    try:
        _check_yaml_size(path, text)
        document = yaml.load(text, Loader=_Loader)
    except (yaml.YAMLError, OverflowError, ValueError) as error:  # the last two from \U escapes
        mark = getattr(error, 'problem_mark', None)
        where = f', line {mark.line + 1}' if mark else ''
        cause = getattr(error, 'problem', 'it must be UTF-8 text')
        raise InputError(f'{path}{where}: not valid YAML ({cause}).') from None
    if not isinstance(document, dict):
        raise InputError(f'{path}: expected lines of the form "name: value".')
    return document


def is_plain_text(value: object) -> bool:
    """Whether a YAML value is text, or a list of texts, that a path or an argument can hold."""
    words = value if isinstance(value, list) else [value]
    return all(isinstance(word, str) and not _NOT_IN_A_PATH.search(word) for word in words)


def _check_yaml_size(path: Path, text: str) -> None:
    """Count values as aliases would expand them, which a few lines can make billions."""
    total = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in yaml.parse(text, Loader=yaml.BaseLoader):
        total += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, total))
            sizes[event.anchor] = _MAX_YAML_VALUES  # an alias inside its own anchor never ends
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = total - before
        if len(opened) > MAX_NESTING or total > _MAX_YAML_VALUES:
            raise InputError(
                f'{path}: over the limit of {MAX_NESTING} levels or {_MAX_YAML_VALUES:,} values.'
            )


def parse_json(text: str, source: object) -> Any:
    """Parse JSON that came from `source`."""
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f'{source}, line {error.lineno}: not valid JSON ({error.msg}).') from None
    except (RecursionError, ValueError):
        raise InputError(f'{source}: nested too deeply, or a number is too long.') from None


def read_json(path: Path) -> Any:
    """Read a JSON file."""
    return parse_json(read_text(path, MAX_DOCUMENT_BYTES), path)
