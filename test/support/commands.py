"""Processes that a test starts, and waiting on conditions."""

import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

SYNTHNAV = (sys.executable, '-m', 'synthnav_ros')
PATIENCE_S = 90


def wait_until(condition, step=lambda: time.sleep(0.02), seconds=PATIENCE_S):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, 'the condition never came true'
        step()
    return value


def opened_by_a_reader(fifo):
    """The writing end of a named pipe, once somebody waits at the other."""
    with suppress(OSError):
        return os.open(fifo, os.O_WRONLY | os.O_NONBLOCK)


class Process(subprocess.Popen):
    """A child in a process group of its own, with its output in `log`."""

    def __init__(self, words, folder, **details):
        handle, name = tempfile.mkstemp(suffix='.log', dir=folder)
        self.folder, self._log = folder, Path(name)
        defaults = {'stdin': subprocess.DEVNULL, 'stdout': handle, 'stderr': handle, 'cwd': folder}
        super().__init__(list(map(str, words)), start_new_session=True, **(defaults | details))
        os.close(handle)

    @property
    def log(self):
        return self._log.read_text(errors='replace')

    def says(self, text):
        """Wait for some text in the output."""
        wait_until(lambda: self.poll() is not None or text in self.log)
        assert text in self.log, self.log

    def ends(self, status=0):
        self.wait(PATIENCE_S)
        assert 'Traceback' not in self.log, self.log
        assert self.returncode == status, self.log

    def __exit__(self, *_):
        for number in (signal.SIGCONT, signal.SIGINT):
            with suppress(ProcessLookupError):
                os.killpg(self.pid, number)
        with suppress(subprocess.TimeoutExpired):
            self.wait(10)
        with suppress(ProcessLookupError):
            os.killpg(self.pid, signal.SIGKILL)
        self.wait()
        print(self.log)
