"""The process between a supervisor and one command, which leaves nothing of the command behind.

Orphans become its children, so it finds, ends and measures even those that left their session.
It passes signals on, ends as the command did, and ends everything when its socket to the
supervisor closes, which even a SIGKILL of the supervisor brings about.
"""

from __future__ import annotations

import ctypes
import json
import os
import resource
import signal
import socket
import sys
import threading
import time
from contextlib import suppress

import psutil

COMMAND_VARIABLE = 'SYNTHNAV_KEPT_COMMAND'  # not in argv, where `pgrep -f` would find it twice

_PR_SET_CHILD_SUBREAPER = 36
_PASSED_ON = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGUSR1)
_DISMISSED = signal.SIGALRM
_AWAITED = (*_PASSED_ON, _DISMISSED, signal.SIGCHLD)
_SAMPLE_S = 0.5
_TERM_S = 2.0


class Keeper:
    """Starts the command as the leader of a process group."""

    def __init__(self, command: list[str]) -> None:
        normal = (signal.SIGINT, signal.SIGTERM, signal.SIGPIPE, signal.SIGXFSZ)
        self._pid = os.posix_spawnp(
            command[0], command, os.environ, setpgroup=0, setsigmask=(), setsigdef=normal
        )
        self.status: int | None = None
        self.dismissed = False
        self._peak_bytes = 0

    def keep(self) -> None:
        """Wait for the command. Once asked to stop, a wrapper may end before its children have."""
        asked, give_up_at = False, float('inf')
        while self.status is None or (asked and self._signal_group(0)):
            event = signal.sigtimedwait(_AWAITED, _SAMPLE_S)
            if event is None:
                self._sample_memory()
            elif event.si_signo == _DISMISSED:
                asked, self.dismissed, give_up_at = True, True, time.monotonic() + _TERM_S
                self._signal_group(signal.SIGTERM)
                self._signal_group(signal.SIGCONT)
            elif event.si_signo in _PASSED_ON:
                asked |= event.si_signo != signal.SIGUSR1
                self._signal_group(event.si_signo)
            self._reap()
            if time.monotonic() > give_up_at:
                return

    def kill_the_rest(self) -> None:
        """Until no descendant is left."""
        while self._reap():
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
            signal.sigtimedwait([signal.SIGCHLD], 0.05)

    def resources(self) -> dict[str, float]:
        """The kernel knows the largest single process; samples add up those that ran together."""
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return {
            'cpu_s': round(usage.ru_utime + usage.ru_stime, 3),
            'peak_memory_bytes': max(self._peak_bytes, usage.ru_maxrss * 1024),
        }

    def _reap(self) -> bool:
        """Collect those that have ended, and say whether any other is left."""
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._pid:
                    self.status = os.waitstatus_to_exitcode(ended[1])
            return True
        return False

    def _signal_group(self, number: int) -> bool:
        with suppress(OSError):
            os.killpg(self._pid, number)
            return True
        return False

    def _sample_memory(self) -> None:
        with suppress(psutil.Error):
            tree = psutil.Process().children(recursive=True)
            self._peak_bytes = max(self._peak_bytes, sum(p.memory_info().rss for p in tree))


def _clear_segments_of_the_killed() -> None:
    """Remove the shared memory that DDS had no chance to."""
    from synthnav_ros.nodes.segments import clear_abandoned_segments

    time.sleep(1.1)  # younger segments are left alone
    clear_abandoned_segments()


def _await_dismissal(line: socket.socket) -> None:
    with suppress(OSError):
        line.recv(1)
    os.kill(os.getpid(), _DISMISSED)


def _end_as(status: int) -> None:
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):  # SIGKILL has no handler to reset
            signal.signal(-status, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, [-status])
        signal.raise_signal(-status)
    os._exit(status)


def main() -> None:
    """The one argument is the descriptor of the socket to the supervisor."""
    signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    line = socket.socket(fileno=int(sys.argv[1]))
    line.set_inheritable(False)
    command = json.loads(os.environ.pop(COMMAND_VARIABLE))
    try:
        keeper = Keeper(command)
    except OSError as error:
        print(f'{command[0]} cannot be started: {error.strerror}.', file=sys.stderr)
        sys.exit(127)
    threading.Thread(target=_await_dismissal, args=[line], daemon=True).start()
    keeper.keep()
    keeper.kill_the_rest()
    with suppress(OSError):
        line.sendall(json.dumps(keeper.resources()).encode())
    if keeper.dismissed:
        _clear_segments_of_the_killed()
    _end_as(keeper.status or 0)


if __name__ == '__main__':
    main()
