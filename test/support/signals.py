"""The ways in which people stop a job."""

import os
import signal

import pytest

# Ctrl-C reaches the whole process group, and `kill` one process.
each_way_to_stop = pytest.mark.parametrize(
    ('send', 'number'),
    [
        (os.killpg, signal.SIGINT),
        (os.kill, signal.SIGTERM),
        (os.kill, signal.SIGKILL),
        (os.killpg, signal.SIGKILL),
    ],
)
