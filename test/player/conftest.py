import json
import sys
from pathlib import Path

import pytest
from support import commands
from support.commands import SYNTHNAV, wait_until
from support.folders import write_gid


class Consumer:
    """test/support/consumer.py in a process of its own."""

    def __init__(self, process):
        self.process = process

    @property
    def frames(self):
        """(stamp, checksum, arrival) of each frame received."""
        lines = self.process.log.split('\n')[:-1]
        rows = [line.split()[1:] for line in lines if line.startswith('frame ')]
        return [(int(stamp), int(checksum), float(arrival)) for stamp, checksum, arrival in rows]

    def stamps(self, count):
        """The stamps received, once there are this many."""
        wait_until(lambda: len(self.frames) >= count)
        return [frame[0] for frame in self.frames]


@pytest.fixture
def consumer(ros, start):
    script = Path(commands.__file__).with_name('consumer.py')
    return lambda *words: Consumer(start(sys.executable, script, *words))


@pytest.fixture
def play(ros, start):
    return lambda *words, **details: start(*SYNTHNAV, 'play', *words, **details)


@pytest.fixture
def gid(tmp_path):
    """Writes the sequence `seq`, and gives its recorded stamps."""
    return lambda *sizes, **details: write_gid(tmp_path / 'seq', *sizes, **details)


@pytest.fixture
def status(probe):
    """The player's status messages, as they are heard."""
    from std_msgs.msg import String

    return probe.listen(String, 'playback/status', latched=True, keep=lambda m: json.loads(m.data))


@pytest.fixture
def tf_message(ros):
    """With the wheels, this type exists only after the first start."""
    from tf2_msgs.msg import TFMessage

    return TFMessage
