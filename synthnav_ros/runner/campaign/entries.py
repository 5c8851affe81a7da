"""The values of a plan file, each of which knows its line."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import yaml

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.base import Options
from synthnav_ros.formats.documents import parse_yaml, plain_yaml

Texts = dict[str, str | list[str]]


@dataclass(frozen=True)
class Entry:
    """Text, a list or a mapping."""

    file: Path
    line: int
    node: Any

    @classmethod
    def parse(cls, text: str, file: Path) -> Entry:
        """The whole file."""
        parse_yaml(text, file)  # holds it to the syntax and the limits
        return cls(file, 1, yaml.compose(plain_yaml(text), Loader=yaml.BaseLoader))

    @property
    def is_mapping(self) -> bool:
        """Whether it has names."""
        return isinstance(self.node, yaml.MappingNode)

    def error(self, cause: object) -> InputError:
        """An error that names the file and the line."""
        return InputError(f'{self.file}, line {self.line}: {cause}')

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Put the file and the line before what goes wrong in the block."""
        try:
            yield
        except (InputError, OSError) as error:
            raise self.error(error) from None

    def text(self) -> str:
        """One value."""
        if not isinstance(self.node, yaml.ScalarNode) or not self.node.value:
            raise self.error('expected one value here.')
        if not self.node.value.replace('\xa0', ' ').isprintable():
            raise self.error(f'{self.node.value!r} holds a control character. Remove it.')
        return str(self.node.value)

    def items(self) -> list[Entry]:
        """A list; a lone value is a list of one."""
        if not isinstance(self.node, yaml.SequenceNode):
            return [self] if self.node.value else []
        return [Entry(self.file, node.start_mark.line + 1, node) for node in self.node.value]

    def fields(self, known: Collection[str] | None = None) -> dict[str, Entry]:
        """A mapping, whose names may be spelt like flags: `free-running` is `free_running`."""
        if self.node.value and not self.is_mapping:
            raise self.error('expected lines of the form "name: value".')
        fields: dict[str, Entry] = {}
        for key, node in self.node.value:
            entry = Entry(self.file, key.start_mark.line + 1, node)
            name = Entry(self.file, entry.line, key).text()
            if known is not None:
                name = name.lstrip('-').replace('-', '_')
                if name not in known:
                    raise entry.error(_unknown(name, known))
            if name in fields:
                raise entry.error(f'{name} is on line {fields[name].line} too. Keep one.')
            fields[name] = entry
        return fields


def option_texts(fields: dict[str, Entry], kind: type[Options]) -> Texts:
    """Those of the fields that are options of a kind, checked. Paths start at the plan's folder."""
    texts: Texts = {}
    for name, item in kind.describe().items():
        if entry := fields.get(name):
            typed = [one.text() for one in entry.items()] if item.many else entry.text()
            try:
                value = item.parse(typed)
            except InputError as error:
                raise entry.error(str(error).replace(item.flag, name, 1)) from None
            is_path = isinstance(value, Path)
            texts[name] = str((entry.file.parent / value).resolve()) if is_path else typed
    return texts


def _unknown(name: str, known: Collection[str]) -> str:
    for close in get_close_matches(name, known, 1, 0.75):
        return f'{name} cannot be set here. Did you mean {close}?'
    listing = ', '.join(known) if len(known) < 12 else 'the options of `synthnav run --help`'
    return f'{name} cannot be set here. These can: {listing}.'
