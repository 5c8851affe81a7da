"""What the machine allows: each stage alone.

usage: limits.py decode SEQ | transport SEQ | write FILE BYTES | parse FILE...
"""

import os
import sys
import time
from pathlib import Path

import numpy as np


def _sequence(location):
    from synthnav_ros.core.options.reading import SequenceOptions
    from synthnav_ros.stream.selection import load_sequence

    return load_sequence(location, SequenceOptions())


def decode(location):
    """Print the frames a second that all cores can decode."""
    from synthnav_ros.core.parallel import image_pool

    sequence = _sequence(location)

    def read(index):
        for channel in filter(None, (sequence.color, sequence.depth)):
            channel.read(index)

    started = time.monotonic()
    with image_pool(sequential=sequence.color.sequential) as pool:
        list(pool.map(read, range(len(sequence))))
    print(len(sequence) / (time.monotonic() - started))


def transport(location):
    """Publish two ready frames in turn, with the player's transport and flow control."""
    from synthnav_ros.core.options.playback import PlayOptions
    from synthnav_ros.nodes.publishers import Publishers, segment_bytes
    from synthnav_ros.nodes.session import open_node
    from synthnav_ros.stream.stream import Stream

    stream = Stream(_sequence(location), PlayOptions())
    topics = [t for t in stream.topics if t.name in ('camera/image_raw', 'camera/depth/image')]
    ready = [stream.batch(stream.jump(None, index), topics).messages for index in range(2)]
    with open_node('transport', PlayOptions(), segment_bytes=segment_bytes(topics)) as node:
        publishers = Publishers(node, topics)
        while len(publishers.wanted()) < len(topics):
            time.sleep(0.01)
        time.sleep(0.25)
        for index in range(len(stream.sequence)):
            publishers.make_room(lambda: False)
            for _, topic, data in ready[index % 2]:
                publishers.outlets[topic].send(data)
        publishers.drain(lambda: False)


def write(file, size):
    """Write this many bytes to a plain file, and see them onto the disk."""
    block = os.urandom(2**22)
    with Path(file).open('wb') as output:
        for _ in range(int(size) // len(block) + 1):
            output.write(block)
        os.fsync(output.fileno())


def parse(*files):
    """Start Python and NumPy, and read the numbers."""
    for file in files:
        np.loadtxt(file)


if __name__ == '__main__':
    {f.__name__: f for f in (decode, transport, write, parse)}[sys.argv[1]](*sys.argv[2:])
