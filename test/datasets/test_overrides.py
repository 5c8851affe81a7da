"""Each reader's assumptions, and the options and files that replace them."""

import shutil

import numpy as np
import pytest
from support import ground
from support.ground import lines, save
from support.reading import edit, opened, refusal

every_dataset = pytest.mark.parametrize('name', ground.WRITERS)
POSES = np.array([ground.pose(frame) for frame in range(ground.FRAMES)])


def pose_file(path, stamps, poses, layout='tum'):
    rows = {
        'tum': lambda ns, pose: f'{ns // 10**9}.{ns % 10**9:09d} {ground.xyz_xyzw(pose)}',
        'euroc': lambda ns, pose: f'{ns},{ground.xyz_wxyz(pose)}',
        'kitti': lambda _, pose: ground.cells(*pose[:3].ravel()),
        'w first': lambda ns, pose: f'{ns}e-9 {ground.xyz_wxyz(pose).replace(",", " ")}',
    }
    return save(path, lines(map(rows[layout], stamps, poses)))


@every_dataset
@pytest.mark.parametrize('layout', ['tum', 'euroc', 'kitti'])
def test_poses_in_any_format(tmp_path, name, layout):
    folder, stamps = ground.write(name, tmp_path)
    file = pose_file(tmp_path / 'given.txt', stamps, POSES, layout)
    order = {'tum': 'xyzw', 'euroc': 'wxyz', 'kitti': 'wxyz'}[layout]
    options = {'camera_axes': 'optical'} if name == 'euroc' else {'quaternion_order': order}
    truth = opened(folder, poses=file, **options).truth
    assert truth.stamps_ns.tolist() == stamps
    np.testing.assert_allclose(truth.matrices, POSES, atol=1e-9)


@every_dataset
def test_poses_that_have_no_metric_scale_are_never_taken_for_metres(tmp_path, name):
    folder, stamps = ground.write(name, tmp_path)
    file = pose_file(tmp_path / 'given.txt', stamps, POSES)
    file.write_text('# no metric scale\n' + file.read_text())
    assert not opened(folder, poses=file).metric


@every_dataset
def test_every_convention_of_the_poses_has_an_override(tmp_path, name):
    folder, stamps = ground.write(name, tmp_path)
    opengl = np.linalg.inv(POSES @ np.diag([1, -1, -1, 1]))
    file = pose_file(tmp_path / 'given.txt', stamps, opengl, 'w first')
    options = {'invert_poses': True, 'quaternion_order': 'wxyz', 'camera_axes': 'opengl'}
    sequence = opened(folder, poses=file, **options)
    np.testing.assert_allclose(sequence.truth.matrices, POSES, atol=1e-9)
    assert 'world-to-camera (--invert-poses), quaternions wxyz' in ' '.join(sequence.assumptions)


@every_dataset
@pytest.mark.parametrize('option', [{'invert_poses': True}, {'camera_axes': 'body'}], ids=str)
def test_overrides_also_reach_a_datasets_own_poses(tmp_path, name, option):
    folder, _ = ground.write(name, tmp_path)
    assert not np.allclose(opened(folder, **option).truth.matrices, opened(folder).truth.matrices)


@every_dataset
def test_intrinsics_and_focal_scale(tmp_path, name):
    folder, _ = ground.write(name, tmp_path)
    own = opened(folder)
    file = save(tmp_path / 'given.yaml', ground.intrinsics((320, 240, 300, 310, 159.5, 119.5)))
    sequence = opened(folder, intrinsics=file, focal_scale=2.0)
    assert sequence.camera.fx == pytest.approx(2 * 300 * own.camera.width / 320)
    assert f'Calibration: {file} (--intrinsics).' in sequence.assumptions
    for flag in ('--intrinsics', '--poses', '--invert-poses', '--camera-axes'):
        assert flag in ' '.join(own.assumptions)


@pytest.mark.parametrize('name', ['tartanair', 'colmap', 'kitti'])
def test_fps_restamps_frames_and_poses_together(tmp_path, name):
    folder, _ = ground.write(name, tmp_path)
    (folder / 'times.txt').unlink(missing_ok=True)
    sequence = opened(folder, fps=4.0)
    expected = [frame * 250_000_000 for frame in range(5)]
    assert sequence.stamps_ns.tolist() == sequence.truth.stamps_ns.tolist() == expected
    assert 'at 4 Hz (--fps)' in ' '.join(sequence.assumptions)
    assert 'later than a ROS stamp' in refusal(folder, fps=1e-300)


@every_dataset
def test_asking_for_a_video_that_is_not_there(tmp_path, name):
    assert '--source' in refusal(ground.write(name, tmp_path)[0], source='video')


def test_poses_without_times_must_match_the_frames(tmp_path):
    folder, stamps = ground.write('tum', tmp_path)
    file = pose_file(tmp_path / 'given.txt', stamps[:4], POSES, 'kitti')
    assert 'has 4 poses without times, for 5 frames' in refusal(folder, poses=file)


def test_tum_reads_what_an_export_says_of_itself(tmp_path):
    folder, _ = ground.write('tum', tmp_path)
    usual = opened(folder)
    save(folder / 'Intrinsics.yaml', ground.intrinsics((640, 480, 500, 500, 320, 240)))
    facts = 'metric: false\nz_up: False\ndepth_units_per_metre: 100\norientations: false\n'
    save(folder / 'synthnav.yaml', facts)
    sequence = opened(folder)
    assert (usual.metric, usual.z_up, usual.camera.fx) == (True, True, 535.4)
    assert (sequence.metric, sequence.z_up, sequence.camera.fx) == (False, False, 500)
    assert sequence.truth.rotations is None
    np.testing.assert_allclose(sequence.depth.read(0), 50 * usual.depth.read(0), rtol=1e-6)
    for fault in ('metric: maybe', 'depth_units_per_metre: 0', 'depth_units_per_metre: [1]'):
        save(folder / 'synthnav.yaml', fault)
        assert f'synthnav.yaml: {fault.split(":")[0]} must be' in refusal(folder)


def test_tum_calibration_follows_from_the_folders_name_or_is_asked_for(tmp_path):
    folder, _ = ground.write('tum', tmp_path)
    edit(folder / 'rgb.txt', lambda rows: rows[3:])
    assert '--intrinsics FILE' in refusal(folder)
    assert opened(folder.rename(tmp_path / 'FR2_desk')).camera.fx == pytest.approx(
        520.909, abs=1e-3
    )


@pytest.mark.parametrize(('name', 'index'), [('tum', 'depth.txt'), ('euroc', 'mav0/cam1/data.csv')])
def test_a_second_stream_is_paired_by_time(tmp_path, name, index):
    folder, _ = ground.write(name, tmp_path)
    whole = opened(folder)
    edit(folder / index, lambda rows: rows[:-3] + rows[-2:])
    sequence = opened(folder)
    before, after = (s.depth or s.right.color for s in (whole, sequence))
    assert after.read(2) is None
    np.testing.assert_array_equal(after.read(3), before.read(3))
    assert '1 of 5 frames have no' in ' '.join(sequence.assumptions)


def test_kitti_poses_unpacked_beside_the_images_and_frames_resized(tmp_path):
    folder, _ = ground.write('kitti', tmp_path / 'data_odometry_gray')
    (tmp_path / 'data_odometry_poses/dataset').mkdir(parents=True)
    shutil.move(folder.parent.parent / 'poses', tmp_path / 'data_odometry_poses/dataset')
    row = '718.856 0 607.1928 {} 0 718.856 185.2157 0 0 0 1 0'
    save(folder / 'calib.txt', f'P0: {row.format(0)}\nP1: {row.format(-386.1448)}\n')
    sequence = opened(folder)
    assert len(sequence.truth) == 5
    assert sequence.camera.fx == pytest.approx(718.856 * 160 / 1241)
    assert sequence.right.left_from_right[0, 3] == pytest.approx(0.537166, abs=1e-6)


@pytest.mark.parametrize(('name', 'left'), [('kitti', 'image_0'), ('tartanair', 'image_left')])
def test_an_excerpt_keeps_its_stamps_and_poses(tmp_path, name, left):
    folder, stamps = ground.write(name, tmp_path)
    whole, files = opened(folder), sorted((folder / left).iterdir())
    files[0].unlink()
    files[4].unlink()
    sequence = opened(folder)
    assert sequence.stamps_ns.tolist() == sequence.truth.stamps_ns.tolist() == stamps[1:4]
    np.testing.assert_array_equal(sequence.truth.matrices, whole.truth.matrices[1:4])
    assert sequence.caveats == ('Only frames 1 to 3 of 5 are present.',)


def test_colmap_images_without_a_pose_are_frames_too(tmp_path):
    folder, stamps = ground.write('colmap', tmp_path, names='a, b #{frame}.png')
    edit(folder / 'sparse/0/images.txt', lambda rows: rows[:3] + rows[5:])
    for sequence in map(opened, (folder, folder / 'sparse/0')):
        assert (sequence.name, sequence.metric) == ('floor', False)
        assert sequence.stamps_ns.tolist() == stamps
        assert sequence.truth.stamps_ns.tolist() == stamps[:3] + stamps[4:]


@pytest.mark.filterwarnings('error::RuntimeWarning')
@pytest.mark.parametrize('value', ['1e308', 'inf'])
def test_a_colmap_pose_with_an_absurd_value_is_left_out(tmp_path, value):
    folder, stamps = ground.write('colmap', tmp_path)
    absurd = f'1 0.9 0.3 0.3 0.1 {value} {value} {value} 3 frame_12.png'
    edit(folder / 'sparse/0/images.txt', lambda rows: [rows[0], absurd, *rows[2:]])
    assert opened(folder).truth.stamps_ns.tolist() == stamps[:-1]


def test_colmap_with_a_camera_for_each_image(tmp_path):
    folder, _ = ground.write('colmap', tmp_path)
    focals = (100, 140, 110, 111, 109)
    rows = (f'{i} SIMPLE_RADIAL 160 120 {f} 80 60 0.01' for i, f in enumerate(focals, 1))
    save(folder / 'sparse/0/cameras.txt', lines(rows))
    edit(
        folder / 'sparse/0/images.txt',
        lambda rows: [r.replace(' 3 f', f' {r[:1]} f') for r in rows],
    )
    sequence = opened(folder)
    assert (sequence.camera.fy, sequence.camera.cx, sequence.camera.distortion[0]) == (
        110,
        79.5,
        0.01,
    )
    assert 'from 100 to 140' in sequence.caveats[0]


def test_colmap_without_images_or_in_binary_says_what_to_do(tmp_path):
    folder, _ = ground.write('colmap', tmp_path)
    shutil.rmtree(folder / 'images')
    assert 'in a folder named images' in refusal(folder)
    for file in (folder / 'sparse/0').iterdir():
        file.rename(file.with_suffix('.bin'))
    assert 'colmap model_converter' in refusal(folder)


@pytest.mark.parametrize(
    ('stems', 'stamps'),
    [
        (['1.25', '1.5', '10.0'], [1_250_000_000, 1_500_000_000, 10**10]),
        (['000000000000', '000333333333'], [0, 333_333_333]),
        (
            ['1403715273262142976', '1403715273312143104'],
            [1403715273262142976, 1403715273312143104],
        ),
        (['1403715273262', '1403715273312'], [1403715273262 * 10**6, 1403715273312 * 10**6]),
        (['cam0_9', 'cam0_12', 'cam0_15'], [0, 10**8, 2 * 10**8]),
        (['000000000007', '000000000010'], [0, 10**8]),
        (['IMG_20240101_235959', 'IMG_20240102_000001'], [0, 33_333_333]),
        (['IMG_20240101_120059', 'IMG_20240101_120100'], [0, 33_333_333]),
        (['a', 'B', 'c'], [0, 33_333_333, 66_666_667]),
    ],
)
def test_a_plain_folders_names_are_times_numbers_or_just_an_order(tmp_path, stems, stamps):
    files = [save(tmp_path / f'{stem}.png', ground.photo(POSES[0])) for stem in stems]
    save(tmp_path / 'calib.txt', '110 112 81 58.5\n')
    sequence = opened(tmp_path)
    assert sequence.stamps_ns.tolist() == stamps
    assert [sequence.color.file(index) for index in range(len(files))] == files
