import fcntl
import os
import subprocess
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent))  # Humble's pytest has no `pythonpath` setting

import pytest
from hypothesis import HealthCheck, settings
from support.commands import SYNTHNAV, Process
from support.optional import Oracles, lacking

from synthnav_ros.nodes.runtime import require_ros
from synthnav_ros.runner.isolation import private_environment

settings.register_profile(
    'seeded', derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
)
settings.load_profile('seeded')
sys.meta_path.append(Oracles)


@pytest.fixture(autouse=True)
def turn(request, tmp_path_factory):
    """Tests run side by side, except those marked `alone`, which need the cores in real time."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if 'PYTEST_XDIST_WORKER' in os.environ else folder
    with (folder / 'room.lock').open('w') as room:
        with (folder / 'door.lock').open('w') as door:
            fcntl.flock(door, fcntl.LOCK_EX)  # nobody slips past a test that is waiting
            alone = request.node.get_closest_marker('alone')
            fcntl.flock(room, fcntl.LOCK_EX if alone else fcntl.LOCK_SH)
        yield


@pytest.fixture(scope='session')
def data():
    """The folder of real sample files."""
    folder = os.environ.get('SYNTHNAV_TEST_DATA')
    if not folder or not Path(folder).is_dir():
        lacking('SYNTHNAV_TEST_DATA does not name the folder of real sample files')
    return Path(folder).resolve()


@pytest.fixture(scope='session')
def ros_installed():
    if find_spec('rclpy') is None:
        lacking('rclpy is not installed')
    require_ros()


@pytest.fixture
def ros(ros_installed, monkeypatch):
    """Confines this test, and all that it starts, to loopback and a domain of its own."""
    with private_environment() as environment:
        for name in os.environ.keys() - environment.keys():
            monkeypatch.delenv(name)
        for name in environment:
            if name.startswith('ROS_'):
                monkeypatch.setenv(name, environment[name])
        monkeypatch.setenv('ROS_PYTHON_CHECK_FIELDS', '1')
        yield


@pytest.fixture
def orbslam3(ros):
    if find_spec('pyorbslam3') is None:
        reason = 'pyorbslam3 is not installed (it has wheels for Python 3.10 to 3.13)'
        lacking(reason, installable=sys.version_info < (3, 14))


@pytest.fixture
def probe(ros):
    """An rclpy node in the test's own process."""
    from support.probe import Probe

    with Probe() as node:
        yield node


@pytest.fixture
def start(tmp_path):
    """Starts a process that is ended with the test: start(*SYNTHNAV, 'play', ...)."""
    with ExitStack() as stack:
        yield lambda *words, **details: stack.enter_context(Process(words, tmp_path, **details))


@pytest.fixture
def private_mount():
    """Words that run a command with a small tmpfs on a folder, seen by that command alone."""

    def words(folder, size):
        script = 'mount -t tmpfs -o "size=$1" tmpfs "$0" && shift && exec "$@"'
        prefix = ['unshare', '--map-root-user', '--mount', 'sh', '-c', script, str(folder), size]
        if subprocess.run([*prefix, 'true'], capture_output=True).returncode:
            pytest.skip('this machine does not allow private mounts')
        return prefix

    return words


@pytest.fixture
def synthnav(tmp_path):
    """Runs the command to its end in a scratch folder, and checks its exit status."""

    def run(*words, status=0, **details):
        command = [*SYNTHNAV, *map(str, words)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, **details)
        assert 'Traceback' not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run
