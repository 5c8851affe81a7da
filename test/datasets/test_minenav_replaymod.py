"""MineNav's camera paths from ReplayMod: timelines, loose or inside a replay."""

import io
import json
import shutil
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import minecraft as mc
from support.camera_paths import (
    REPLAYMOD_P1,
    STATES,
    assert_at,
    assert_read_or_refused,
    table,
)
from support.mutation import mutated
from support.reading import opened

from synthnav_ros.core.errors import InputError

pytestmark = pytest.mark.filterwarnings('error::RuntimeWarning')

CATMULL_ROM = {'type': 'catmull-rom-spline', 'alpha': 0.5}


def replay(entries, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, 'w', method) as archive:
        for name, text in entries.items():
            archive.writestr(zipfile.ZipInfo(name), text, method)
    return buffer.getvalue()


@pytest.fixture
def folder(tmp_path):
    return mc.write_blank(tmp_path / '0807' / 'p1', 20)


def test_real_timeline_follows_replaymods_spline_and_not_the_authors(data, tmp_path):
    folder = mc.write_blank(tmp_path / '0807' / 'p1', 200)
    shutil.copy(data / 'minenav/author_pose_text/timelines_p1_.txt', folder / 'camera-state.txt')
    authors = opened(folder).truth
    shutil.copy(data / 'minenav/replaymod_timelines/0807.json', tmp_path)
    sequence = opened(folder)
    assert sequence.caveats == ()
    assert_at(sequence.truth, REPLAYMOD_P1)
    apart_m = np.linalg.norm(sequence.truth.positions - authors.positions, axis=1)
    assert apart_m.max() == pytest.approx(16.3, abs=0.05)


def test_every_real_timeline_passes_through_its_keyframes(data, tmp_path):
    folder = mc.write_blank(tmp_path / '0000', 200)
    files = sorted((data / 'minenav/replaymod_timelines').iterdir())
    assert len(files) == 14
    for file in files:
        timelines = json.loads(file.read_text())
        for name in timelines.keys() - {''} or {''}:
            keyframes = {
                frame['time'] // 100: frame['properties']['camera:position']
                + frame['properties']['camera:rotation']
                for frame in timelines[name][1]['keyframes'][:4]
            }
            assert_at(opened(folder, poses=file, camera_path=name).truth, keyframes)


def test_replaymod_turns_the_short_way_and_aperture_does_not(folder):
    turn = [[0, 0, 0, 350, 0, 0], [0, 0, 0, 10, 0, 0]]
    profile = mc.write_json(folder.parent / 'own.json', {'fixtures': [mc.fixture(turn, 20)]})
    mc.write_json(folder / 'timelines.json', {'p1': mc.timeline(turn, [0, 2000], CATMULL_ROM)})
    assert_at(opened(folder).truth, {10: [0, 0, 0, 0, 0, 0]})
    assert_at(opened(folder, poses=profile).truth, {10: [0, 0, 0, 180, 0, 0]})


def test_each_interpolator_sees_only_its_own_keyframes(folder):
    path = mc.timeline([[x, 0, 0, 0, 0, 0] for x in (0, 100, 132, 0, 0)], [0, 400, 800, 1200, 2000])
    path[1]['interpolators'].append({'type': CATMULL_ROM})
    path[1]['segments'] = [0, 1, None, 0]
    mc.write_json(folder / 'timelines.json', {'p1': path})
    truth = opened(folder).truth
    # A quarter of the way between two points, with tangents of half the step: 13/64 of it.
    assert truth.positions[[1, 5], 1] == pytest.approx([25, 106.5])
    assert set(range(20)) - set(truth.stamps_ns // 10**8) == {9, 10, 11}


def test_timelines_inside_a_replay_come_before_a_table(folder):
    (folder / 'camera-state.txt').write_text(table('time pitch yaw roll x y z', states=STATES + 1))
    entries = {'recording.tmcpr': 'x' * 999, 'timelines.json': json.dumps(mc.timelines())}
    (folder.parent / '2019_10_26.MCPR').write_bytes(replay(entries))
    mc.assert_follows(opened(folder).truth, STATES)


def test_another_folders_timeline_is_never_taken(folder):
    mc.write_json(folder.parent / 'timelines.json', {'p2': mc.timelines()['p2'], '': []})
    sequence = opened(folder)
    assert sequence.truth is None
    assert 'has no timeline p1. Choose one with --camera-path: p2' in sequence.caveats[0]
    with pytest.raises(InputError, match='has no timeline p9'):
        opened(folder, camera_path='p9')


@pytest.mark.parametrize(
    ('content', 'message'),
    [
        (lambda: b'PK', 'not a usable replay'),
        (lambda: replay({'metaData.json': '{}'}), 'holds no timelines.json'),
        (lambda: replay({'timelines.json': '{'}), 'timelines.json, line 1: not valid JSON'),
        (lambda: replay({'timelines.json': ' ' * (2**26 + 1)}), 'over the limit'),
        (lambda: replay({'timelines.json': '{}'}, zipfile.ZIP_BZIP2), 'compression method'),
    ],
)
def test_bad_replays(folder, content, message):
    (folder / 'a.mcpr').write_bytes(content())
    with pytest.raises(InputError, match=message):
        opened(folder, poses=folder / 'a.mcpr')


def test_a_replay_over_the_size_limit_is_refused(folder):
    with (folder / 'a.mcpr').open('wb') as sparse:
        sparse.truncate(4 * 2**30 + 1)
    with pytest.raises(InputError, match='over the limit of 4,294,967,296'):
        opened(folder, poses=folder / 'a.mcpr')


@given(draws=st.data())
def test_any_changed_timeline_is_read_or_refused(folder, draws):
    document = {'p1': mc.timeline(mc.flight(2), [0, 1000, 2000], dict(CATMULL_ROM))}
    assert_read_or_refused(folder, mc.write_json(folder / 'a.json', mutated(document, draws)))


@given(changes=st.dictionaries(st.integers(-120, 60), st.integers(0, 255), max_size=3))
def test_any_changed_replay_is_read_or_refused(folder, changes):
    content = bytearray(replay({'timelines.json': json.dumps(mc.timelines())}))
    for place, byte in changes.items():
        content[place] = byte
    (folder / 'a.mcpr').write_bytes(content)
    assert_read_or_refused(folder, folder / 'a.mcpr')
