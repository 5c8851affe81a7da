"""How one dataclass field becomes a flag, a ROS parameter and a launch argument."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.paths import user_path

_BOOLEANS = {'true': True, 'yes': True, 'on': True, '1': True}
_BOOLEANS |= {'false': False, 'no': False, 'off': False, '0': False}
_MAX_NUMBER = 4e9  # seconds up to this still fit in 64-bit nanoseconds

T = TypeVar('T', bound='Options')


@dataclass(frozen=True)
class Option:
    """All that is known of one option."""

    name: str
    kind: str
    default: Any
    group: str
    help: str
    metavar: str = ''
    choices: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()  # other spellings
    positional: bool = False
    required: bool = False
    minimum: float = -math.inf
    positive: bool = False
    unbounded: bool = False  # `inf` is a valid value
    bare: str | None = None  # the value of the flag when none follows it

    @property
    def flag(self) -> str:
        """The command-line spelling."""
        return '--' + self.name.replace('_', '-')

    @property
    def many(self) -> bool:
        """Whether the value is a list."""
        return self.kind.startswith('tuple')

    def parse(self, text: str | Sequence[str]) -> Any:
        """Turn what a user typed into a checked value."""
        if self.many:
            items = [text] if isinstance(text, str) else text
            if self.positional or self.name == 'ros_args':
                return tuple(items)  # paths, whatever is in their names
            return tuple(re.findall(r'[^][\s,\'"]+', ' '.join(items)))  # also a,b and [a, b]
        if not isinstance(text, str):
            raise InputError(f'{self.flag} takes one value, not a list.')
        if self.choices and text not in self.choices:
            raise self._error(text, 'one of ' + ', '.join(self.choices))
        if self.kind == 'bool':
            if text.lower() not in _BOOLEANS:
                raise self._error(text, 'true or false')
            return _BOOLEANS[text.lower()]
        if self.kind in ('int', 'float'):
            return self._parse_number(text)
        return user_path(text) if self.kind == 'Path' else text

    def _parse_number(self, text: str) -> float:
        try:
            number = int(text) if self.kind == 'int' else float(text)
        except ValueError:
            raise self._error(
                text, 'a whole number' if self.kind == 'int' else 'a number'
            ) from None
        if not (abs(number) <= _MAX_NUMBER or (self.unbounded and number == math.inf)):
            raise self._error(text, f'a number no larger than {_MAX_NUMBER:g}')
        if self.positive and number <= 0:
            raise self._error(text, 'above 0')
        if number < self.minimum:
            raise self._error(text, f'at least {self.minimum:g}')
        return number

    def _error(self, text: str, expected: str) -> InputError:
        return InputError(f'{self.flag} must be {expected}, not {text!r}.')


def option(default: Any, help: str, **details: Any) -> Any:  # noqa: A002
    """Declare a field of an `Options` class; `details` are fields of `Option`.

    A bool is a switch, so its default is False.
    """
    return field(default=default, metadata={'help': help, **details})


@dataclass(frozen=True, kw_only=True)
class Options:
    """A set of options. A subclass's docstring is their heading in `--help`."""

    @classmethod
    def describe(cls) -> dict[str, Option]:
        """Every option by name."""
        headings = {
            name: (owner.__doc__ or '').rstrip('.')
            for owner in cls.__mro__
            for name in getattr(owner, '__annotations__', ())
        }
        return {
            item.name: Option(
                item.name,
                str(item.type).removesuffix(' | None'),
                item.default,
                headings[item.name],
                **item.metadata,
            )
            for item in fields(cls)
        }

    @classmethod
    def parse(cls: type[T], texts: Mapping[str, str | Sequence[str]]) -> T:
        """Check typed values; an empty one means the default."""
        known = cls.describe()
        for name in texts.keys() - known.keys():
            raise InputError(f'There is no option {name!r}. See --help for those that exist.')
        values = {name: known[name].parse(text) for name, text in texts.items() if text}
        for item in known.values():
            if (item.required or item.positional) and item.name not in values:
                spelling = (item.metavar or item.name) if item.positional else item.flag
                raise InputError(f'{spelling} is needed ({item.name}:=...): {item.help}')
        return cls(**values)

    def changed(self, among: type[Options] | None = None) -> dict[str, str | list[str]]:
        """The values that differ from their defaults, as `parse` reads them."""
        texts: dict[str, str | list[str]] = {}
        for item in (among or type(self)).describe().values():
            value = getattr(self, item.name)
            if value != item.default and value is not None:
                text = str(value).lower() if item.kind == 'bool' else str(value)
                texts[item.name] = list(value) if item.many else text
        return texts

    def arguments(self, among: type[Options] | None = None) -> list[str]:
        """A command line that gives these values."""
        known = (among or type(self)).describe()
        flags, positionals = [], []
        changed = self.changed(among)
        ros_args = changed.pop('ros_args', [])
        for name, text in changed.items():
            item, texts = known[name], [text] if isinstance(text, str) else text
            if item.positional:
                positionals += [f'./{one}' if one.startswith('-') else one for one in texts]
            elif item.kind == 'bool':
                flags.append(item.flag)
            else:
                flags += [f'{item.flag}={one}' for one in texts]
        return positionals + flags + (['--ros-args', *ros_args] if ros_args else [])

    def as_options(self, kind: type[T], **values: Any) -> T:
        """Options of another command: the values that both have, then `values`."""
        shared = self.describe().keys() & kind.describe().keys()
        return kind(**{name: getattr(self, name) for name in shared} | values)
