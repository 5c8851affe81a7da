"""`synthnav export`, held against its source and against readers that are not ours."""

import json
import resource
import signal
import tempfile
from pathlib import Path

import cv2
import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from support.bags import read_bag, stamp_ns
from support.commands import SYNTHNAV, wait_until
from support.folders import helix, picture, write_gid
from support.signals import each_way_to_stop
from transforms3d.quaternions import quat2mat

from synthnav_ros.core.camera import Camera
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.exporting import ExportOptions
from synthnav_ros.core.options.reading import ReadOptions, SequenceOptions
from synthnav_ros.core.sequence import Channel, Sequence
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.datasets import open_sequence
from synthnav_ros.stream.selection import load_sequence
from synthnav_ros.writers.export import Exporter

SMALL = ('--end', 0.1, '--scale', 0.1)
LENSES = [
    {},
    {'distortion': (-0.2, 0.05, 1e-5, 0.001, 0.01)},
    {'distortion': (-0.2, 0.05, 0, 0, 0, 0.01, 0, 0.002), 'model': 'rational_polynomial'},
    {'distortion': (0.01, 0.002, 0.0, 0.001), 'model': 'equidistant'},
]


class Images(Channel):
    def __init__(self, images):
        self.read = images.__getitem__


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob('*') if path.is_file()}


def read(folder):
    return load_sequence(str(folder), SequenceOptions())


def with_depths(depths_m):
    frames = len(depths_m)
    return Sequence(
        name='deep',
        stamps_ns=np.arange(frames) * 10**8,
        camera=Camera(8, 6, 8.0, 8.0, 3.5, 2.5),
        color=Images([picture(0, (8, 6))] * frames),
        depth=Images([np.full((6, 8), depth_m, np.float32) for depth_m in depths_m]),
    )


@st.composite
def sequences(draw):
    random = np.random.default_rng(draw(st.integers(0, 1000)))
    frames, width, height = (draw(st.integers(*span)) for span in ((1, 7), (4, 20), (4, 20)))
    start_ns = draw(st.sampled_from([0, 1305031102175304123]))
    steps_ns = draw(
        st.sampled_from([np.full(frames, 10**8), random.integers(10**7, 10**9, frames)])
    )
    stamps_ns = start_ns + np.cumsum(steps_ns) - steps_ns[0]
    grey = draw(st.booleans())
    colors = random.integers(0, 256, (frames, height, width, *[3] * (not grey)), np.uint8)
    depths_m = random.uniform(0.1, 1, (frames, height, width)).astype(np.float32)
    depths_m *= draw(st.sampled_from([5, 13.2, 900]))
    depths_m[random.random(depths_m.shape) < 0.2] = np.nan
    rotations = np.array([quat2mat(q) for q in random.normal(size=(frames, 4))])
    positions = random.normal(size=(frames, 3)) * 1e3
    truths = [None, *(Trajectory(stamps_ns, positions, r) for r in (rotations, None))]
    pinhole = (*random.uniform(0.8, 1.2, 2) * width, width / 2, height / 2)
    return Sequence(
        name='drawn',
        stamps_ns=stamps_ns,
        camera=Camera(width, height, *pinhole, **draw(st.sampled_from(LENSES))),
        color=Images(colors),
        grey=grey,
        depth=draw(st.sampled_from([None, Images(depths_m)])),
        truth=draw(st.sampled_from(truths)),
        metric=draw(st.booleans()),
        z_up=draw(st.booleans()),
    )


@settings(max_examples=80)
@given(sequences(), st.sampled_from(['gid', 'tum']), st.sampled_from(['stamp', 'index']))
def test_an_export_reads_back_as_the_same_sequence(source, layout, style):
    with tempfile.TemporaryDirectory() as scratch:
        out = Path(scratch) / 'out'
        Exporter(source, ExportOptions(output=out, layout=layout, names=style)).run()
        copy = read(out)
        assert copy.stamps_ns.tolist() == source.stamps_ns.tolist()
        assert (copy.camera, copy.grey, copy.z_up) == (source.camera, source.grey, source.z_up)
        assert copy.metric == source.metric
        assert bool(copy.depth) == bool(source.depth and layout == 'tum')
        for index in range(len(source)):
            np.testing.assert_array_equal(copy.color.read(index), source.color.read(index))
            if copy.depth:
                depths_m = (copy.depth.read(index), source.depth.read(index))
                np.testing.assert_allclose(*depths_m, rtol=1e-3, equal_nan=True)
    assert bool(copy.truth) == bool(source.truth)
    if source.truth:
        assert copy.truth.stamps_ns.tolist() == source.stamps_ns.tolist()
        assert copy.truth.positions.tolist() == source.truth.positions.tolist()
        assert (copy.truth.rotations is None) == (source.truth.rotations is None)
        np.testing.assert_allclose(copy.truth.matrices, source.truth.matrices, atol=1e-14)


def test_real_tum_keeps_its_files_depth_and_poses(synthnav, data, tmp_path):
    source, out = data / 'tum_fr1_rpy', tmp_path / 'out'
    synthnav('export', source, '-o', out, '--orbslam-settings')
    assert names(out / 'rgb') == names(source / 'rgb')
    rows = [line.split() for line in (out / 'associations.txt').read_text().splitlines()]
    assert len(rows) == 24
    depth_files = sorted((source / 'depth').iterdir())
    for stamp, color, _, depth in rows:
        assert (out / color).read_bytes() == (source / color).read_bytes()
        nearest = min(depth_files, key=lambda path: abs(float(path.stem) - float(stamp)))
        np.testing.assert_array_equal(*(cv2.imread(str(p), -1) for p in (out / depth, nearest)))
    assert [line[0] for line in (out / 'rgb.txt').read_text().splitlines()[:4]] == list('###1')

    recorded, written = (np.loadtxt(folder / 'groundtruth.txt') for folder in (source, out))
    assert written[0, 0] <= float(rows[0][0]) and float(rows[-1][0]) <= written[-1, 0]
    np.testing.assert_array_equal(
        recorded[np.isin(recorded[:, 0], written[:, 0]), :4], written[:, :4]
    )
    for name, keys in (
        ('ORB-SLAM2.yaml', ('Camera.fx', 'DepthMapFactor', 'Camera.RGB')),
        ('ORB-SLAM3.yaml', ('Camera1.fx', 'RGBD.DepthMapFactor', 'Camera.RGB')),
    ):
        storage = cv2.FileStorage(str(out / name), cv2.FILE_STORAGE_READ)
        assert [storage.getNode(key).real() for key in keys] == [517.306408, 5000, 0]


def test_a_colmap_model_gives_tum_and_euroc_truth(synthnav, tmp_path):
    files = pytest.importorskip('evo.tools.file_interface')
    model = tmp_path / 'model'
    (model / 'images').mkdir(parents=True)
    (model / 'cameras.txt').write_text('1 PINHOLE 64 48 60 60 32 24\n')
    lines = []
    for index in range(3):
        cv2.imwrite(str(model / 'images' / f'{index:04d}.png'), picture(index, (64, 48)))
        # World to camera: a quarter turn about z. The centre, -R^T t, is (-2, index, -3).
        lines.append(f'{3 - index} {0.5**0.5} 0 0 {0.5**0.5} {index} 2 3 1 {index:04d}.png\n\n')
    (model / 'images.txt').write_text(''.join(lines))
    synthnav('export', model, '-o', 'out', '--layout', 'gid', '--fps', 10)
    for truth in (
        files.read_tum_trajectory_file(tmp_path / 'out/Groundtruth-TUM.txt'),
        files.read_euroc_csv_trajectory(tmp_path / 'out/Groundtruth-EuRoC.txt'),
    ):
        np.testing.assert_allclose(truth.timestamps, [0, 0.1, 0.2])
        for index, pose in enumerate(truth.poses_se3):
            expected = [[0, 1, 0, -2], [-1, 0, 0, index], [0, 0, 1, -3], [0, 0, 0, 1]]
            np.testing.assert_allclose(pose, expected, atol=1e-12)


def test_clipping_thinning_and_scaling_carry_calibration_and_truth(synthnav, tmp_path):
    stamps_ns = write_gid(tmp_path / 'seq', size=(1436, 996))
    words = ('--start', 0.09, '--end', 0.25, '--stride', 2, '--scale', 0.25, '--layout', 'gid')
    synthnav('export', 'seq', '-o', 'out', *words)
    out = tmp_path / 'out'
    assert names(out / 'Frames-Sparse') == [f'{stamp:012d}.png' for stamp in stamps_ns[3:8:2]]
    calibration = yaml.safe_load((out / 'Intrinsics.yaml').read_text())
    assert (calibration['image_width'], calibration['image_height']) == (359, 249)
    assert calibration['camera_matrix']['data'] == [260, 0, 179, 0, 260, 124, 0, 0, 1]
    np.testing.assert_array_equal(np.loadtxt(out / 'Groundtruth-TUM.txt')[:, 1:4], helix(10)[3:8])


@pytest.mark.parametrize(
    ('words', 'start', 'untouched'),
    [
        ((), b'\xff\xd8', True),
        (('--image-type', 'jpg'), b'\xff\xd8', True),
        (('--image-type', 'jpg', '--jpeg-quality', 20), b'\xff\xd8', False),
        (('--image-type', 'png'), b'\x89PNG', False),
        (('--encoding', 'mono8'), b'\x89PNG', False),
    ],
)
def test_image_types(synthnav, tmp_path, words, start, untouched):
    write_gid(tmp_path / 'seq', frames=1)
    synthnav('export', 'seq', '-o', 'out', *words)
    [source], [copy] = (contents(tmp_path / f).values() for f in ('seq/Frames-Sparse', 'out/rgb'))
    assert copy.startswith(start) and (copy == source) == untouched


def test_gid_index_names_count_video_frames_from_one(synthnav, tmp_path):
    write_gid(tmp_path / 'seq', frames=21)
    synthnav('export', 'seq', '-o', 'out', '--layout', 'gid', '--names', 'index', '--stride', 10)
    assert names(tmp_path / 'out/Frames-Sparse') == ['0001.jpg', '0011.jpg', '0021.jpg']


def test_a_video_is_split_into_its_frames(synthnav, tmp_path):
    video = str(tmp_path / 'Seq-001.mp4')
    writer = cv2.VideoWriter(video, cv2.VideoWriter_fourcc(*'mp4v'), 30, (144, 100))
    for index in range(25):
        writer.write(picture(index, (144, 100)))
    writer.release()
    synthnav('export', video, '-o', 'out', '--layout', 'gid', '--stride', 10)
    capture = cv2.VideoCapture(video)
    frames = [capture.read()[1] for _ in range(25)]
    files = sorted((tmp_path / 'out/Frames-Sparse').iterdir())
    for file, frame in zip(files, frames[::10], strict=True):
        np.testing.assert_array_equal(cv2.imread(str(file)), frame)


def test_a_degraded_export_equals_the_live_run(synthnav, tmp_path):
    write_gid(tmp_path / 'seq')
    words = ('--degrade', 'noise', 'drop:0.3')
    synthnav('export', 'seq', '-o', 'out', *words)
    synthnav('record', 'seq', '-o', 'live', *words)
    synthnav('record', 'out', '-o', 'copy')
    live, copy = (read_bag(tmp_path / name)['/camera/image_raw'] for name in ('live', 'copy'))
    assert 0 < len(live) < 10
    for one, other in zip(live, copy, strict=True):
        assert (stamp_ns(one), one.data.tobytes()) == (stamp_ns(other), other.data.tobytes())


@pytest.mark.parametrize(('deepest_m', 'units'), [(13.107, 5000), (13.11, 2000), (700, 50)])
def test_one_deep_frame_keeps_its_depth(tmp_path, caplog, deepest_m, units):
    depths_m = [2, deepest_m, *[2] * 18]
    Exporter(with_depths(depths_m), ExportOptions(output=tmp_path / 'out', names='index')).run()
    files = sorted((tmp_path / 'out/depth').iterdir())
    assert [cv2.imread(str(f), -1)[0, 0] for f in files] == [round(d * units) for d in depths_m]
    notes = yaml.safe_load((tmp_path / 'out/synthnav.yaml').read_text())
    assert notes['depth_units_per_metre'] == units
    assert (f'{units} units per metre' in caplog.text) == (units != 5000)


def test_depth_lost_to_chosen_units_is_counted(tmp_path, caplog):
    options = ExportOptions(output=tmp_path / 'out', depth_units=1000)
    Exporter(with_depths([2, 70]), options).run()
    assert '48 depth pixels' in caplog.text
    assert np.isnan(read(tmp_path / 'out').depth.read(1)).all()


@pytest.mark.parametrize('layout', ['gid', 'tum'])
def test_a_damaged_frame_stops_the_export_unless_skipped(synthnav, tmp_path, layout):
    stamps_ns = write_gid(tmp_path / 'seq')
    file = sorted((tmp_path / 'seq/Frames-Sparse').iterdir())[1]
    file.write_bytes(file.read_bytes()[:700] + b'\xff\xd9')  # its header and its end look right
    words = ('export', 'seq', '-o', 'out', '--layout', layout, '--names', 'index')
    message = synthnav(*words, status=2).stderr
    assert file.name in message and '--skip-damaged' in message
    assert names(tmp_path) == ['seq']
    assert file.name in synthnav(*words, '--skip-damaged').stderr
    assert read(tmp_path / 'out').stamps_ns.tolist() == stamps_ns[:1] + stamps_ns[2:]


def test_only_an_export_is_replaced_and_only_when_asked(synthnav, tmp_path):
    words = ('export', 'demo', *SMALL, '-o', 'out')
    synthnav(*words, '--orbslam-settings')
    assert '--overwrite' in synthnav(*words, status=2).stderr
    synthnav(*words, '--overwrite', '--layout', 'gid')
    assert json.loads(synthnav('info', 'out', '--json').stdout)['dataset'] == 'gid'
    assert not (tmp_path / 'out/rgb').exists()

    (tmp_path / 'out/results.txt').write_text('mine')
    write_gid(tmp_path / 'seq')
    (tmp_path / 'seq/synthnav.yaml').write_text('z_up: true\n')
    before = contents(tmp_path)
    assert 'results.txt' in synthnav(*words, '--overwrite', status=2).stderr
    for name in ('seq', 'seq/Timestamps.txt'):
        assert 'not an export' in synthnav(*words[:-1], name, '--overwrite', status=2).stderr
    assert contents(tmp_path) == before


def test_the_source_is_never_replaced(synthnav, tmp_path):
    synthnav('export', 'demo', *SMALL, '-o', 'set/a')
    (tmp_path / 'link').symlink_to('set/a')
    before = contents(tmp_path)
    for source, output in (('set/a', 'set/a'), ('set', 'link'), ('link', 'set')):
        done = synthnav('export', source, '-o', output, '--overwrite', status=2)
        assert 'the source' in done.stderr
    assert contents(tmp_path) == before


def test_a_full_disk_is_foreseen(tmp_path, monkeypatch):
    write_gid(tmp_path / 'seq', frames=40, size=(640, 480))
    size = sum(map(len, contents(tmp_path / 'seq').values()))
    exporter = Exporter(read(tmp_path / 'seq'), ExportOptions(output=tmp_path / 'out'))
    monkeypatch.setattr('synthnav_ros.writers.export.free_bytes', lambda _: 0.95 * size)
    with pytest.raises(InputError, match='does not fit'):
        exporter.run()
    assert names(tmp_path) == ['seq']
    monkeypatch.setattr('synthnav_ros.writers.export.free_bytes', lambda _: 1.3 * size)
    exporter.run()
    assert names(tmp_path) == ['out', 'seq']


def test_a_failed_export_leaves_the_old_one(synthnav, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    synthnav('export', 'demo', *SMALL, '-o', 'set/out')
    before = contents(tmp_path / 'set')
    words = ('export', 'demo', '-o', 'set/out', '--overwrite')
    assert 'cannot be written' in synthnav(*words, *SMALL, status=1, preexec_fn=limit).stderr
    assert contents(tmp_path / 'set') == before and names(tmp_path / 'set') == ['out']


@each_way_to_stop
def test_an_interrupted_export_leaves_the_old_one(synthnav, start, tmp_path, send, number):
    write_gid(tmp_path / 'seq', frames=2)
    short = ('export', 'seq', '-o', 'set/out', '--overwrite')
    synthnav(*short)
    before = contents(tmp_path / 'set/out')
    process = start(*SYNTHNAV, 'export', 'demo', *short[2:], '--scale', 0.1)
    wait_until(lambda: list(tmp_path.glob('set/.out.partial/**/*.png')))
    send(process.pid, number)
    process.ends(-number if number == signal.SIGKILL else 128 + number)
    assert contents(tmp_path / 'set/out') == before
    if number == signal.SIGKILL:
        synthnav(*short)
    assert names(tmp_path / 'set') == ['out']


@pytest.mark.parametrize('name', ['groundtruth.txt', 'groundtruth-euroc.txt'])
def test_a_truth_file_used_by_itself_still_says_what_it_lacks(synthnav, tmp_path, name):
    write_gid(tmp_path / 'seq', frames=3, rate_hz=10)
    rows = (f'{index / 10} {index} 0 0 0 0 0 0.1\n' for index in range(3))
    (tmp_path / 'seq/Groundtruth-TUM.txt').write_text(''.join(rows))
    synthnav('export', 'seq', '-o', 'out')
    (tmp_path / 'out/synthnav.yaml').unlink()
    sequence = open_sequence(str(tmp_path / 'out'), ReadOptions(poses=tmp_path / 'out' / name))
    assert not sequence.metric and sequence.truth.rotations is None
