"""What a test does when something optional is absent."""

import os
import platform

import pytest

ORACLES = {'mcap': 'mcap', 'rosbags.image': 'rosbags-image', 'transforms3d': 'transforms3d'}


def lacking(reason):
    """Skip, except in CI on the architecture that has the ROS wheels."""
    if os.environ.get('CI') and platform.machine() == 'x86_64':
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


class Oracles:
    """As the last finder of modules, it skips whatever imports an oracle that is not installed."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name in ORACLES:
            lacking(f'{ORACLES[name]} is not installed')
