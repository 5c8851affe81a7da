"""Compiling our shim against the ORB-SLAM2 that the user has built."""

from __future__ import annotations

import logging
import os
import re
import shlex
import shutil
import subprocess
import tempfile
from itertools import chain
from pathlib import Path

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.interrupts import wait_for_exit
from synthnav_ros.runner.cache import cached
from synthnav_ros.runner.processes import supervised

_SOURCE = Path(__file__).parents[1] / 'nodes' / 'orbslam2_shim.cpp'
_LIBRARY = 'libORB_SLAM2.so'
# A fork's System.h may need the headers that the shim leaves out, and those need their libraries.
_WITH_ALL_HEADERS = ['-DALL_HEADERS', '-Wl,--copy-dt-needed-entries']

log = logging.getLogger(__name__)


def shim_for(root: Path | None) -> Path:
    """The executable; it is compiled again when the library has changed."""
    if root is None:
        raise InputError(
            'Say where you built ORB-SLAM2: --orbslam2-root DIR, or orbslam2_root:=DIR.'
        )
    root = root.resolve()
    header = root / 'include' / 'System.h'
    library = library_in(root)
    if not header.is_file():
        raise InputError(f"{root} has no include/System.h. Give ORB-SLAM2's own top folder.")
    if library is None:
        raise InputError(f'{root} has no lib/{_LIBRARY}. Build ORB-SLAM2 as its README says.')
    libraries = [library, *sorted(root.glob('Thirdparty/*/lib/*.so'))]
    loaded = _loaded_libraries(libraries)
    # The very OpenCV that it loads, which need not be the system's or Python's.
    opencv = [path for path in loaded if re.match('libopencv_(core|world)', path.name)][:1]
    command = _compile_command(root, libraries, opencv)
    for folder in dict.fromkeys(path.parent for path in (*libraries, *loaded)):
        command += ['-Xlinker', f'-rpath={folder}']
    sources: list[Path | str] = [_SOURCE.read_text(), header, library, *opencv, *command]
    return cached('orbslam2_shim', sources, lambda target: _compile(command, target, root))


def library_in(root: Path) -> Path | None:
    """ORB-SLAM2 itself, wherever the build has put it."""
    return next(chain(root.glob(f'lib/{_LIBRARY}'), root.glob(f'*/{_LIBRARY}')), None)


def _loaded_libraries(libraries: list[Path]) -> list[Path]:
    folders = [str(path.parent) for path in libraries] + [os.environ.get('LD_LIBRARY_PATH', '')]
    environment = os.environ | {'LD_LIBRARY_PATH': os.pathsep.join(filter(None, folders))}
    listing = subprocess.run(['ldd', libraries[0]], env=environment, capture_output=True, text=True)
    if listing.returncode:
        raise InputError(f'{libraries[0]} is not a library for this machine. Build it again.')
    if missing := sorted(set(re.findall(r'(\S+) => not found', listing.stdout))):
        raise InputError(
            f'{libraries[0]} needs {", ".join(missing)}, which cannot be found. Add the folder to '
            'LD_LIBRARY_PATH, or run `sudo ldconfig` if it was just installed.'
        )
    return list(map(Path, re.findall(r' => (.+) \(0x', listing.stdout)))


def _compile_command(root: Path, libraries: list[Path], opencv: list[Path]) -> list[str]:
    """With the compiler and flags that CMake noted, if its build folder is still there."""
    notes = sorted(root.glob('*/CMakeFiles/ORB_SLAM2.dir/flags.make'))
    text = notes[0].read_text(errors='replace') if notes else ''
    noted = re.findall(r'compile CXX with (.+)', text)
    compiler = next(filter(shutil.which, [*noted, os.environ.get('CXX', 'c++'), 'c++']), None)
    if compiler is None:
        raise InputError('A C++ compiler is needed once. Run: sudo apt install g++')
    flags = shlex.split(' '.join(re.findall(r'^CXX_\w+ = (.*)', text, re.MULTILINE)))
    beside_opencv = [
        folder
        for library in opencv
        for prefix in library.resolve().parents
        for folder in (prefix / 'include' / 'opencv4', prefix / 'include')
        if (folder / 'opencv2').is_dir()
    ]
    includes = [f'-I{folder}' for folder in (root, root / 'include', *beside_opencv[:1])]
    links = map(str, (*libraries, *opencv))
    # Linked directly, the libraries are found even if the folder has moved since it was built.
    linking = ['-pthread', '-Wl,--no-as-needed,--allow-shlib-undefined', *links]
    return [compiler, *includes, *flags, '-w', str(_SOURCE), *linking]


def _compile(command: list[str], target: Path, root: Path) -> None:
    log.info('Compiling the shim for %s. This happens once.', root)
    for extra in ([], _WITH_ALL_HEADERS):
        with tempfile.TemporaryFile('w+', errors='replace') as output:
            words = [command[0], *extra, *command[1:], '-o', str(target)]
            with supervised(words, stdout=output, stderr=output) as compiler:
                if not wait_for_exit(compiler.poll):
                    return
            output.seek(0)
            errors = [line for line in output if re.search('error|undefined', line)]
    raise InputError(
        f'The shim does not compile against {root}. It needs the System class as upstream has '
        f'it, and the headers of its OpenCV.\n{shlex.join(command)}\n{"".join(errors[:5])}'.rstrip()
    )
