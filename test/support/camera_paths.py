"""What the tests of MineNav's three kinds of camera path share."""

import numpy as np

from support import minecraft as mc
from support.reading import opened
from synthnav_ros.core.errors import InputError

STATES = mc.flight()[:-1]
ENDS = mc.flight()[[0, -1]]

# States at some frames of a real path, as ReplayMod's own Java interpolator gives them.
REPLAYMOD_P1 = {
    17: [1591.9877, 117.983, 1437.4929, 344.3408, 34.2057, 0.0],
    123: [1780.7254, 85.8036, 1667.8678, 301.992, 21.6241, 0.0],
    199: [1566.9025, 106.3187, 1872.2407, 459.4017, 16.6225, 0.0],
}


def assert_at(truth, states_by_frame):
    mc.assert_follows(truth[np.array(list(states_by_frame))], list(states_by_frame.values()), 1e-3)


def table(columns, header='', separator=',', states=STATES, step=100, style='{!r}'):
    named = dict(zip(('x', 'y', 'z', 'yaw', 'pitch', 'roll'), states.T.tolist(), strict=True))
    named['time'] = [step * row for row in range(len(states))]
    named['up'] = [-pitch % 360 for pitch in named['pitch']]
    rows = zip(*(named[name] for name in columns.split()), strict=True)
    return header + ''.join(separator.join(map(style.format, row)) + '\n' for row in rows)


def assert_read_or_refused(folder, file=None):
    try:
        sequence = opened(folder, poses=file)
    except InputError:
        return
    assert len(sequence) == 20
    assert 0 <= sequence.stamps_ns[0] <= sequence.stamps_ns[-1] < 2**31 * 10**9
    assert sequence.truth is None or np.isfinite(sequence.truth.matrices).all()
