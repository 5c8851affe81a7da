"""Runs a command many times, and sends it a signal at a different line of Python each time.

usage: interrupter.py SIGNAL FILES_REGEX COUNT WORDS...

Each trial starts from a copy of the folder `disk`, and leaves its own as `trials/N`.
"""

import json
import os
import random
import re
import shutil
import signal
import sys
from collections import Counter
from pathlib import Path

from synthnav_ros.cli.main import main

PATIENCE_S = 90


def trial(folder, on_line):
    """Give the exit status of the command, run in a child with a hook on its main thread."""

    def trace(frame, event, _):
        if event == 'line':
            on_line(f'{frame.f_code.co_filename}:{frame.f_lineno}')
        return trace if files.search(frame.f_code.co_filename) else None

    shutil.copytree('disk', folder / 'disk')
    if child := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    os.chdir(folder)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.dup2(os.open('log', os.O_WRONLY | os.O_CREAT), 2)
    signal.alarm(PATIENCE_S)
    sys.settrace(trace)
    status = main(words)
    sys.settrace(None)
    sys.exit(status)


def every_moment():
    """The first and the last time that each line runs."""
    with Path('lines').open('w', buffering=1) as lines:
        assert trial(Path('trials/whole'), lambda line: print(line, file=lines)) == 0
    counts = Counter(Path('lines').read_text().splitlines())
    return sorted({(line, time) for line, count in counts.items() for time in (1, count)})


def interrupt(folder, moment):
    counts = Counter()

    def on_line(line):
        counts[line] += 1
        if (line, counts[line]) == moment and signal.getsignal(number) != signal.SIG_IGN:
            Path('sent').touch()
            signal.raise_signal(number)

    status = trial(folder, on_line)
    sent = (folder / 'sent').exists()  # with threads, not every line runs every time
    return {'folder': str(folder), 'moment': moment, 'status': status, 'sent': sent}


number, files, count = int(sys.argv[1]), re.compile(sys.argv[2]), int(sys.argv[3])
words = sys.argv[4:]
# Once here, so that each trial starts with the modules loaded. It leaves signals ignored, so that
# a trial gets none before the command can take it, nor once it has its exit status.
shutil.copytree('disk', 'trials/first/disk')
os.chdir('trials/first')
assert main(words) == 0
os.chdir('../..')
moments = every_moment()
chosen = random.Random(0).sample(moments, min(count, len(moments)))
print(json.dumps([interrupt(Path(f'trials/{n}'), moment) for n, moment in enumerate(chosen)]))
