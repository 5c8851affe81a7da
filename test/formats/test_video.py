import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import psutil
import pytest
from support.folders import picture
from support.ground import save_video
from support.optional import lacking

from synthnav_ros.core.errors import DamagedFrameError, InputError
from synthnav_ros.formats.video import Video

FRAMES = 300
H264 = '-c:v libx264 -g 40 -bf 3 -b_strategy 0 -pix_fmt yuv420p'
UNEVEN = r'-vf select=lt(n\,100)+not(mod(n\,3))'  # Matroska keeps the gaps
# Each file is made from the first, by OpenCV or by these ffmpeg commands.
KINDS = {
    'opencv.mp4': [],
    'opencv.avi': [],
    'opencv.mkv': [],
    'b-frames.mp4': [f'-i IN {H264}'],
    'uneven.mp4': [f'-i IN {UNEVEN} {H264} -f matroska', '-i IN -c copy'],
    'trimmed.mp4': [f'-i IN {H264}', '-ss 0.51 -i IN -t 8 -c copy'],
    'fragments.mp4': [f'-i IN {H264} -movflags frag_keyframe+empty_moov'],
    'b-frames.mkv': [f'-i IN {H264}'],
}


def write(path):
    base = picture(0, (96, 64))
    return save_video(path, [np.roll(base, (n // 96 * 9, n), (0, 1)) for n in range(FRAMES)])


def decoded(path):
    capture, images = cv2.VideoCapture(str(path)), []
    while (image := capture.read()[1]) is not None:
        images.append(image[..., ::-1])
    return images


def made(folder, name):
    path = write(folder / ('source.mp4' if KINDS[name] else name))
    for step, words in enumerate(KINDS[name]):
        if not shutil.which('ffmpeg'):
            lacking('ffmpeg is not installed')
        words = [str(path) if word == 'IN' else word for word in words.split()]
        path = folder / f'{step}{name}'
        subprocess.run(['ffmpeg', '-v', 'error', '-nostdin', *words, path], check=True)
    return path


@pytest.mark.parametrize('name', KINDS)
def test_any_order_gives_the_frames_of_sequential_decoding(tmp_path, name):
    path = made(tmp_path, name)
    expected, video = decoded(path), Video(path)
    count = len(expected)
    assert len(video) == count > 160
    shuffled = np.random.default_rng(1).integers(0, count, 30).tolist()
    out = np.empty_like(expected[0], order='C')
    for order in (
        range(count),
        range(count - 1, -1, -7),
        range(3, count, 130),
        shuffled,
        [5, 5, 0],
    ):
        for index in order:
            assert video.read_into(index, out)
            np.testing.assert_array_equal(out, expected[index], f'frame {index}')


def test_an_uneven_video_keeps_its_own_times(tmp_path):
    kept = [n for n in range(FRAMES) if n < 100 or n % 3 == 0]
    times_ns = Video(made(tmp_path, 'uneven.mp4')).times_ns
    assert times_ns == pytest.approx([n * 10**9 / 30 for n in kept], abs=10**6)


def test_threads_each_get_their_frame(tmp_path):
    path = write(tmp_path / 'a.mp4')
    order = np.random.default_rng(2).integers(0, FRAMES, 60)
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(
            list(pool.map(Video(path).read, order)), np.array(decoded(path))[order]
        )


def test_files_are_open_only_while_they_are_in_use(tmp_path):
    def held():
        return sum(file.path == str(path) for file in psutil.Process().open_files())

    path = write(tmp_path / 'a.mp4')
    videos = [Video(path) for _ in range(10)]
    assert held() == 0
    images = [video.read(7) for video in videos]
    assert 0 < held() <= 4
    np.testing.assert_array_equal(videos[0].read(7), images[9])
    del videos
    assert held() == 0


def test_lost_frames_are_reported_and_shift_no_later_ones(tmp_path):
    path = write(tmp_path / 'a.mp4')
    expected, data = decoded(path), bytearray(path.read_bytes())
    start, length = len(data) // 3, len(data) // 30
    data[start : start + length] = bytes(length)
    path.write_bytes(data)
    video, damaged = Video(path), []
    for index in range(FRAMES):
        try:
            image = video.read(index)
        except DamagedFrameError:
            damaged.append(index)
        else:
            assert index < 150 or (image == expected[index]).all()
    assert 0 < len(damaged) < 20


def test_an_index_that_promises_billions_of_frames_is_refused(tmp_path):
    path = write(tmp_path / 'a.mp4')
    data = path.read_bytes()
    at = data.index(b'stts') + 12
    path.write_bytes(data[:at] + b'\x7f\xff\xff\xff' + data[at + 4 :])
    with pytest.raises(InputError, match='over the limit'):
        Video(path)


@pytest.mark.filterwarnings('error')
@pytest.mark.parametrize('suffix', ['mp4', 'mkv', 'avi'])
def test_a_spoilt_header_is_read_or_refused(tmp_path, suffix):
    path = save_video(tmp_path / f'a.{suffix}', [picture(n, (32, 32)) for n in range(8)])
    data, random, outcomes = path.read_bytes(), np.random.default_rng(3), set()
    for _ in range(100):
        spoilt = np.frombuffer(data, np.uint8).copy()
        spoilt[max(data.find(b'moov'), 0) + random.integers(0, 700, 4)] = random.choice([0, 255], 4)
        path.write_bytes(spoilt.tobytes())
        try:
            outcomes.add(Video(path).read(0).ndim)
        except InputError:
            outcomes.add('refused')
    assert outcomes == {3, 'refused'}
