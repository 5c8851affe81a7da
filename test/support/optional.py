"""What a test does when something optional is absent."""

import os
import platform
import sys
from importlib.util import find_spec

import pytest

ORACLES = {'mcap': 'mcap', 'rosbags.image': 'rosbags-image', 'transforms3d': 'transforms3d'}


def lacking(reason, *, installable=True):
    """Skip, except in CI on the architecture that has the ROS wheels."""
    if installable and os.environ.get('CI') and platform.machine() == 'x86_64':
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def require_evo():
    if find_spec('evo') is None:
        lacking('evo is not installed', installable=sys.version_info >= (3, 11))


class Oracles:
    """As the last finder of modules, it skips whatever imports an oracle that is not installed."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name in ORACLES:
            lacking(f'{ORACLES[name]} is not installed')
