"""MineNav's camera paths from Aperture's profiles."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import minecraft as mc
from support.camera_paths import ENDS, STATES, assert_at, assert_read_or_refused
from support.mutation import mutated
from support.reading import opened

from synthnav_ros.core.errors import InputError

pytestmark = pytest.mark.filterwarnings('error::RuntimeWarning')

# States at some frames of the real paths, as Aperture's own Java interpolators give them.
APERTURE = {
    'mcrandom_0000': {
        7: [-371.6615, 125.314, -168.8352, -75.4366, 18.6371, 0.0],
        213: [-304.2804, 107.4333, -293.8825, -235.1116, 36.24, 0.0],
        399: [-410.0619, 107.5155, -548.1315, -173.3541, 37.5208, 5.0012],
    },
    'mcv2jsons_0000': {
        113: [-639.4576, 150.0, -509.0333, 113.4, 45.0, 0.0],
        199: [-601.5569, 150.0, -699.4001, 269.0294, 45.0, 0.0],
    },
    'mcv3jsons_0001': {
        53: [-216.9705, 150.0, -307.0294, 190.8, 45.0, 0.0],
        99: [-205.6568, 150.0, -497.6569, 356.4, 45.0, 0.0],
    },
}


@pytest.fixture
def folder(tmp_path):
    return mc.write_blank(tmp_path / '0807' / 'p1', 20)


@pytest.mark.parametrize('name', APERTURE)
def test_real_aperture_paths(data, tmp_path, name):
    folder = mc.write_blank(tmp_path / '0000', max(APERTURE[name]) + 1)
    sequence = opened(folder, poses=data / f'minenav/aperture_paths/{name}.json')
    assert sequence.caveats == ()
    assert_at(sequence.truth, APERTURE[name])


def test_a_real_combined_profile_is_split_by_folder(data, tmp_path):
    file = data / 'minenav/aperture_paths/combined_mcv3_1.json'
    sequence = opened(mc.write_blank(tmp_path / '0002', 400), poses=file)
    assert_at(sequence.truth, {0: [0, 150, -300, 0, 45, 0], 50: [70.711, 150, -270.711, 45, 45, 0]})
    assert 'Fixture 2 of combined_mcv3_1.json' in sequence.caveats[0]


def test_fixtures_by_heading_by_number_and_all_in_turn(tmp_path):
    flights = [ENDS + np.array([0, 0, 0, 90 * index, 0, 0]) for index in range(4)]
    profile = {'fixtures': [mc.fixture(flight, 5) for flight in flights]}
    file = mc.write_json(tmp_path / '0001.json', profile)
    north = mc.write_blank(tmp_path / '0001n', 5)
    assert_at(opened(north).truth, {0: flights[2][0]})
    assert_at(opened(north, camera_path='3').truth, {0: flights[3][0]})
    whole = opened(mc.write_blank(tmp_path / '0009', 20), poses=file)
    assert_at(whole.truth, {0: flights[0][0], 4: STATES[16], 5: flights[1][0], 15: flights[3][0]})
    assert 'has 4 fixtures' in opened(mc.write_blank(tmp_path / '0001', 5)).caveats[0]


def test_aperture_rate_lens_and_single_point(folder):
    def profile(*fixture, **more):
        return mc.write_json(folder / 'a.json', {'fixtures': [mc.fixture(*fixture, **more)]})

    mc.assert_follows(opened(folder, poses=profile(ENDS, 40), ticks_per_frame=2).truth, STATES)
    assert '--ticks-per-frame' in opened(folder, poses=profile(ENDS, 40)).caveats[0]
    assert opened(folder, poses=profile(ENDS, 20, fov=90)).camera.fy == pytest.approx(1.5)
    mc.assert_follows(opened(folder, poses=profile(ENDS[:1], 20, 'hermite')).truth, [ENDS[0]] * 20)


@pytest.mark.parametrize(
    ('change', 'message'),
    [
        (lambda f: f.update(useSpeed=True), 'useSpeed'),
        (lambda f: f.update(type='keyframe'), 'of type keyframe'),
        (lambda f: f.update(modifiers=[{'type': 'shake'}]), 'modifiers'),
        (lambda f: f.update(interpolation='circular'), 'not circular'),
        (lambda f: f['points'][1]['angle'].update(fov=30), 'zooms from 30 to 70'),
    ],
)
def test_aperture_features_that_would_move_the_camera_are_refused(folder, change, message):
    fixture = mc.fixture(ENDS, 20)
    change(fixture)
    with pytest.raises(InputError, match=message):
        opened(folder, poses=mc.write_json(folder / 'a.json', {'fixtures': [fixture]}))


@given(draws=st.data())
def test_any_changed_profile_is_read_or_refused(folder, draws):
    document = {'fixtures': [mc.fixture(ENDS, 10, kind) for kind in ('linear', 'hermite')]}
    assert_read_or_refused(folder, mc.write_json(folder / 'a.json', mutated(document, draws)))
