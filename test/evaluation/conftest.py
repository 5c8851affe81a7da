import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support.flights import save, strict_json
from support.optional import require_evo


@pytest.fixture
def score(synthnav, tmp_path):
    """`synthnav eval --json` of rows, or of anything that it takes by name."""

    def run(truth, estimate, *flags, status=0):
        names = [
            save(tmp_path / name, value) if isinstance(value, np.ndarray) else value
            for name, value in (('true.txt', truth), ('estimated.txt', estimate))
        ]
        done = synthnav('eval', *names, '--json', *flags, status=status)
        assert not re.search(r'Warning', done.stderr), done.stderr
        return strict_json(done.stdout)

    return run


@pytest.fixture
def evo_rmse(tmp_path):
    """Runs the evo_ape command of a result in its folder."""
    require_evo()

    def run(result, folder):
        program, *words = shlex.split(result['evo_command'])
        command = [Path(sys.executable).with_name(program), *words, '--save_results', 'evo.zip']
        subprocess.run(command, cwd=folder, env={'HOME': tmp_path}, check=True, capture_output=True)
        with zipfile.ZipFile(folder / 'evo.zip') as saved:
            return strict_json(saved.read('stats.json'))['rmse']

    return run
