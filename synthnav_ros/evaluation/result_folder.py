"""The folder of a result, in which nothing is replaced but an earlier result."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from synthnav_ros.core.errors import InputError
from synthnav_ros.formats.staging import require_writable, staged

RESULT, REPORT = 'result.json', 'report.html'
_TRAJECTORIES = ('groundtruth', 'estimate', 'final', 'paired_truth', 'paired_estimate')
_COMPANIONS = (REPORT, *(f'{name}.tum' for name in _TRAJECTORIES))


def check_folder(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a folder that cannot take a result, or where one would cost the user a file."""
    require_writable(folder / RESULT)
    resolved = {path.resolve() for path in inputs}
    present = [path for name in (RESULT, *_COMPANIONS) if os.path.lexists(path := folder / name)]
    for path in present:
        if path.resolve() in resolved:
            raise InputError(f'The results would replace {path}. Change -o.')
    if present and not _is_result(folder / RESULT):
        raise InputError(
            f'The results would replace {present[0]}, which is no part of an earlier result. '
            'Move it away, or change -o.'
        )


def remove_result(folder: Path) -> None:
    """Remove an earlier result."""
    for path in _earlier_files(folder):
        path.unlink(missing_ok=True)


def replace_result(folder: Path, texts: dict[str, str]) -> None:
    """The earlier result stays whole until all these files are on the disk."""
    earlier = _earlier_files(folder)
    for link in filter(Path.is_symlink, earlier):  # what it points to is not ours
        link.unlink()
    with ExitStack() as stack:  # which gives them their names in reverse: result.json first
        for name in sorted(texts, key=RESULT.__eq__):
            stack.enter_context(staged(folder / name)).write_text(texts[name], encoding='utf-8')
        for path in earlier[:-1]:
            path.unlink(missing_ok=True)


def _earlier_files(folder: Path) -> list[Path]:
    """result.json is the last, because it is what marks the others as ours."""
    return [folder / name for name in (*_COMPANIONS, RESULT)] if _is_result(folder / RESULT) else []


def _is_result(path: Path) -> bool:
    from synthnav_ros.formats.documents import read_json  # brings YAML, which slows a short `eval`

    with suppress(InputError, OSError):
        result = read_json(path)
        return isinstance(result, dict) and result.keys() >= {'format', 'ate', 'findings'}
    return False
