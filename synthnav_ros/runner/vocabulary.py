"""ORB vocabularies in DBoW2's text format: found, unpacked, checked, or generated."""

from __future__ import annotations

import logging
import os
import re
import shutil
import tarfile
import zlib
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.limits import MAX_VOCABULARY_BYTES
from synthnav_ros.runner.cache import cached

FINDING = (
    'The vocabulary was a small generated one, so loop closing and relocalisation may differ from '
    'published results. Give ORBvoc.txt with --vocabulary.'
)

_BRANCHES, _LEVELS = 10, 3
_NAMES = ('ORBvoc.txt', 'ORBvoc.txt.tar.gz')
_HEADER = re.compile(rb'\s*([2-9]|1\d|20) +([1-9]|10) +[0-5] +[0-3]\s*')
_NODE = re.compile(rb'\s*\d+ +[01]( +\d+){32} +\S+\s*')

log = logging.getLogger(__name__)


def find_vocabulary(folders: Iterable[Path]) -> Path | None:
    """The one that comes with a system, packed or not."""
    return next((f / name for f in folders for name in _NAMES if (f / name).is_file()), None)


def usable_vocabulary(path: Path) -> Path:
    """The text file itself. ORB-SLAM crashes on a bad one, or fills the memory."""
    text = cached(_NAMES[0], [path], lambda to: _unpack(path, to)) if _is_packed(path) else path
    with text.open('rb') as file:
        header, first = file.readline(100), file.readline(1000)
        file.seek(max(file.seek(0, os.SEEK_END) - 1000, 0))
        last = file.read().rstrip().rpartition(b'\n')[2]
    if not (_HEADER.fullmatch(header) and _NODE.fullmatch(first)):
        raise InputError(
            f'{path} is not an ORB vocabulary in text form. Give ORBvoc.txt or its .tar.gz with '
            '--vocabulary.'
        )
    if not _NODE.fullmatch(last):
        raise InputError(f'{path} is cut short. Unpack or download it again.')
    return text


def _is_packed(path: Path) -> bool:
    return path.name.endswith(('.tar.gz', '.tgz'))


def _unpack(archive: Path, target: Path) -> None:
    log.info('Unpacking %s. This happens once.', archive)
    try:
        with tarfile.open(archive, 'r|gz') as tar:
            for member in tar:
                if member.offset_data + member.size > MAX_VOCABULARY_BYTES:
                    raise InputError(
                        f'{archive}: over the limit of {MAX_VOCABULARY_BYTES:,} bytes.'
                    )
                wanted = member.isfile() and Path(member.name).match('[!.]*.txt')
                if wanted and (source := tar.extractfile(member)):
                    with target.open('wb') as file:
                        shutil.copyfileobj(source, file)
                    return
    except (tarfile.TarError, EOFError, zlib.error) as error:
        raise InputError(f'{archive} cannot be unpacked ({error}). Download it again.') from None
    raise InputError(f'{archive} holds no vocabulary. Give ORBvoc.txt with --vocabulary.')


def random_vocabulary_text() -> str:
    """A seeded random tree; it tracks as well as a clustered one."""
    nodes = sum(_BRANCHES**level for level in range(1, _LEVELS + 1))
    descriptors = np.random.default_rng(0).integers(0, 256, (nodes, 32)).tolist()
    lines = [f'{_BRANCHES} {_LEVELS} 0 0']
    for index, descriptor in enumerate(descriptors):
        leaf = int(index >= nodes - _BRANCHES**_LEVELS)
        lines.append(' '.join(map(str, [index // _BRANCHES, leaf, *descriptor, leaf])))
    return '\n'.join(lines)  # the loader takes an empty last line for one more node
