"""Every encoding that is sent, decoded by the libraries that users decode it with."""

import pickle
import struct
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import pytest
from rosbags.image import message_to_cvimage
from support.commands import SYNTHNAV
from support.folders import picture
from support.optional import lacking
from support.seen import recorded

SIZE = (33, 21)  # odd, so that a padded row would show
BGR = picture(0, SIZE)
JPEG = cv2.imencode('.jpg', BGR)[1]
GREY = np.rint(BGR @ [0.114, 0.587, 0.299]).astype(np.uint8)
DEPTH_M = np.geomspace(0.3, 700, 21 * 33, dtype=np.float32).reshape(21, 33)
DEPTH_M[5] = np.nan
DEPTH_MM = np.where(DEPTH_M < 65.535, np.rint(DEPTH_M * 1000.0), 0).astype(np.uint16)
NORMALS = np.tile(np.array([2, -3, -6], np.float32) / 7, (21, 33, 1))
NORMALS[0] = np.nan
IDS = BGR[..., 0].astype(np.uint16)

COLOR, PACKED = 'camera/image_raw', 'camera/image_raw/compressed'
PACKED_DEPTH = 'camera/depth/image/compressedDepth'
RECORDINGS = {
    'usual': 'flight/p1',
    'bgr': 'flight/p1 --encoding bgr8 --depth-encoding 16UC1',
    'mono': 'flight/p1 --encoding mono8',
    'masks': 'clip',
    'png': 'flight/p1 --images compressed',
    'png bgr': 'flight/p1 --images compressed --encoding bgr8',
    'metres': f'flight/p1 --topics {PACKED_DEPTH}',
    'millimetres': f'flight/p1 --topics {PACKED_DEPTH} --depth-encoding 16UC1',
    'png mono': 'flight/p1 --images compressed --encoding mono8',
    'jpeg': 'flight/p1 --images compressed --lighting jpeg',
    'jpeg mono': 'flight/p1 --images compressed --encoding mono8 --jpeg-quality 100',
}


class Case(NamedTuple):
    recording: str
    topic: str
    label: str  # the message's encoding or format
    asked: str | None  # what the consumer converts it to
    expected: np.ndarray
    tolerance: float = 0


CASES = [
    Case('usual', COLOR, 'rgb8', None, BGR[..., ::-1]),
    Case('usual', COLOR, 'rgb8', 'bgr8', BGR),
    Case('usual', COLOR, 'rgb8', 'mono8', GREY, 1),
    Case('bgr', COLOR, 'bgr8', None, BGR),
    Case('bgr', COLOR, 'bgr8', 'rgb8', BGR[..., ::-1]),
    Case('mono', COLOR, 'mono8', None, GREY, 1),
    Case('mono', COLOR, 'mono8', 'bgr8', np.dstack([GREY] * 3), 1),
    Case('usual', 'camera/depth/image', '32FC1', None, DEPTH_M),
    Case('bgr', 'camera/depth/image', '16UC1', None, DEPTH_MM),
    Case('usual', 'camera/normals/image', '32FC3', None, NORMALS, 0.002),
    Case('masks', 'camera/masks/image', '16UC1', None, IDS),
    Case('png', PACKED, 'rgb8; png compressed bgr8', 'bgr8', BGR),
    Case('png', PACKED, 'rgb8; png compressed bgr8', 'rgb8', BGR[..., ::-1]),
    Case('png bgr', PACKED, 'bgr8; png compressed bgr8', 'bgr8', BGR),
    Case('png mono', PACKED, 'mono8; png compressed mono8', None, GREY, 1),
    Case('jpeg', PACKED, 'rgb8; jpeg compressed bgr8', 'bgr8', cv2.imdecode(JPEG, 1), 2),
    Case('jpeg mono', PACKED, 'mono8; jpeg compressed mono8', None, GREY, 2),
]


@pytest.fixture(scope='module')
def bags(tmp_path_factory):
    root = tmp_path_factory.mktemp('encodings')
    shaded = np.tile(np.array([219, 109, 73], np.uint8), (21, 33, 1))
    shaded[0] = 255, 216, 192  # sky
    files = {
        'flight/p1/12k/0000.png': BGR,
        'flight/p1/jpeg/0000.jpg': BGR,
        'flight/p1/normal/0000.png': shaded,
        'clip/scene/scene_001.png': BGR,
        'clip/masks/masks_001.png': BGR[..., 0],
    }
    for name, image in files.items():
        (root / name).parent.mkdir(parents=True)
        cv2.imwrite(str(root / name), image)
    (root / 'flight/p1/depth').mkdir()
    np.save(root / 'flight/p1/depth/0000.npy', DEPTH_M)

    def synthnav(*words):
        subprocess.run([*SYNTHNAV, *words], cwd=root, check=True)

    return {name: recorded(synthnav, root, *line.split()) for name, line in RECORDINGS.items()}


def with_cv_bridge(python, messages, absent):
    def run(*words, **details):
        return subprocess.run([*python, *words], capture_output=True, **details)

    check = 'import cv_bridge.boost.cv_bridge_boost, cv2, sensor_msgs.msg'
    if not Path(python[0]).exists() or run('-c', check).returncode:
        absent(f'{python[0]} cannot import cv_bridge')
    names = ('format', 'height', 'width', 'encoding', 'is_bigendian', 'step')
    jobs = [
        (
            {name: getattr(m, name) for name in names if hasattr(m, name)}
            | {'data': m.data.tobytes()},
            case.asked or 'passthrough',
        )
        for case, m in zip(CASES, messages, strict=True)
    ]
    done = run(Path(__file__).with_name('bridge.py'), input=pickle.dumps(jobs, protocol=4))
    assert done.returncode == 0, done.stderr.decode()
    images = pickle.loads(done.stdout)
    return [np.frombuffer(data, dtype).reshape(shape) for dtype, shape, data in images]


@pytest.fixture(scope='module', params=['rosbags-image', 'own cv_bridge', 'system cv_bridge'])
def decoded(request, bags):
    messages = [bags[case.recording][case.topic][0] for case in CASES]
    if request.param == 'own cv_bridge':
        return with_cv_bridge([sys.executable], messages, pytest.skip)
    if request.param == 'system cv_bridge':
        return with_cv_bridge(['/usr/bin/python3', '-I'], messages, lacking)
    return [message_to_cvimage(m, case.asked) for case, m in zip(CASES, messages, strict=True)]


def test_every_encoding_decodes_to_the_source(bags, decoded):
    for case, image in zip(CASES, decoded, strict=True):
        message = bags[case.recording][case.topic][0]
        assert (message.format if case.topic == PACKED else message.encoding) == case.label
        assert (image.dtype, image.shape) == (case.expected.dtype, case.expected.shape), case[:4]
        np.testing.assert_allclose(
            image.astype(float), case.expected, rtol=0, atol=case.tolerance, err_msg=str(case[:4])
        )


def as_image_transport_decodes(message):
    """The rule of compressed_depth_image_transport: 12 bytes of header, then a 16-bit PNG."""
    encoding, _, transport = message.format.partition(';')
    assert 'compressedDepth png' in transport
    kind, a, b = struct.unpack_from('<iff', message.data)
    assert kind == 0  # inverse depth
    values = cv2.imdecode(message.data[12:], cv2.IMREAD_UNCHANGED)
    assert values.dtype == np.uint16
    if encoding == '16UC1':
        return values
    assert encoding == '32FC1'
    return np.where(values, np.float32(a) / (values.astype(np.float32) - np.float32(b)), np.nan)


def test_compressed_depth(bags):
    metres, millimetres = (
        as_image_transport_decodes(bags[name][PACKED_DEPTH][0])
        for name in ('metres', 'millimetres')
    )
    np.testing.assert_array_equal(millimetres, DEPTH_MM)
    # Sixteen bits of inverse depth must hold 0.3 m and beyond, to within one level.
    np.testing.assert_allclose(1 / metres, 1 / DEPTH_M, rtol=0, atol=1 / 0.3 / 2**16)
