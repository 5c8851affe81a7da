"""What a reader tells the user, and what an exported folder tells a reader."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from synthnav_ros.core.errors import InputError
from synthnav_ros.formats.documents import read_yaml
from synthnav_ros.formats.folders import find


@dataclass
class Notes:
    """Collects a `Sequence`'s assumptions, each with its override, and its caveats."""

    assumptions: tuple[str, ...] = ()
    caveats: tuple[str, ...] = ()
    metric: bool = True  # until a pose file says otherwise

    def assume(self, sentence: str) -> None:
        """Something that `info` lists."""
        self.assumptions += (sentence,)

    def warn(self, sentence: str) -> None:
        """Something that can make a score misleading."""
        self.caveats += (sentence,)


@dataclass(frozen=True, kw_only=True)
class FolderFacts:
    """What a GID or TUM layout cannot say of itself, from `synthnav.yaml` in the folder."""

    z_up: bool
    metric: bool = True
    orientations: bool = True
    depth_units_per_metre: float = 5000.0

    @classmethod
    def read(cls, folder: Path, notes: Notes, *, z_up: bool, metric: bool = True) -> FolderFacts:
        """The file's values, where there is one; the keywords are what the layout usually has."""
        values: dict[str, Any] = {'z_up': z_up, 'metric': metric}
        if path := find(folder, 'synthnav.yaml'):
            document = read_yaml(path)
            given = {f.name: str(document[f.name]) for f in fields(cls) if f.name in document}
            values |= {name: _value(path, name, text) for name, text in given.items()}
            listing = ', '.join(f'{name} {text}' for name, text in given.items())
            notes.assume(f'From {path.name}: {listing or "nothing"} (edit that file).')
        return cls(**values)


def _value(path: Path, name: str, text: str) -> bool | float:
    if name != 'depth_units_per_metre':
        if text.lower() not in ('true', 'false'):
            raise InputError(f'{path}: {name} must be true or false, not {text[:40]!r}.')
        return text.lower() == 'true'
    try:
        units = float(text)
    except ValueError:
        units = math.nan
    if not 1e-9 < units < 1e12:
        raise InputError(f'{path}: {name} must be a number above 0, not {text[:40]!r}.')
    return units
