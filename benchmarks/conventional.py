"""The rivals: the player and the converter that people write for themselves.

One thread reads with OpenCV and fills messages as cv_bridge does. To be fair to them, they skip
the swap to RGB, decode before their absolute deadlines, wait for their subscriber and publish
fewer topics.

usage: conventional.py play SEQ HZ | conventional.py record SEQ OUT sqlite3|mcap
"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np


def frames(folder):
    """Stamp, pose, and the images by topic."""
    truth = np.loadtxt(next(folder.glob('[Gg]roundtruth*.txt')))
    if videos := list(folder.glob('*.mp4')):
        capture = cv2.VideoCapture(str(videos[0]))
    files = [*folder.glob('Frames-Sparse/*'), *folder.glob('rgb/*')]
    colors = sorted(files, key=lambda path: float(path.stem))
    for index, (seconds, *pose) in enumerate(truth.tolist()):
        color = capture.read()[1] if videos else cv2.imread(str(colors[index]))
        images = {'/camera/image_raw': ('bgr8', color)}
        if not videos and (file := folder / 'depth' / colors[index].name).exists():
            depth_m = cv2.imread(str(file), cv2.IMREAD_UNCHANGED).astype(np.float32) / 5000
            depth_m[depth_m == 0] = np.nan
            images['/camera/depth/image'] = ('32FC1', depth_m)
        yield round(seconds * 1e9), pose, images


def play(folder, rate_hz):
    """Publish with stock settings."""
    import rclpy
    from geometry_msgs.msg import TransformStamped
    from rclpy.time import Time
    from sensor_msgs.msg import CameraInfo, Image
    from tf2_msgs.msg import TFMessage

    rclpy.init()
    node = rclpy.create_node('conventional')
    topics = ('/camera/image_raw', '/camera/depth/image')
    publishers = {topic: node.create_publisher(Image, topic, 10) for topic in topics}
    info = node.create_publisher(CameraInfo, '/camera/camera_info', 10)
    tf = node.create_publisher(TFMessage, '/tf', 100)
    while not publishers[topics[0]].get_subscription_count():
        time.sleep(0.01)
    time.sleep(0.25)
    started = time.monotonic()
    for index, (stamp_ns, pose, images) in enumerate(frames(folder)):
        time.sleep(max(started + (index + 1) / rate_hz - time.monotonic(), 0))
        link = TransformStamped(child_frame_id='camera')
        link.header.stamp, link.header.frame_id = Time(nanoseconds=stamp_ns).to_msg(), 'world'
        t, q = link.transform.translation, link.transform.rotation
        t.x, t.y, t.z, q.x, q.y, q.z, q.w = pose
        tf.publish(TFMessage(transforms=[link]))
        info.publish(CameraInfo(header=link.header))
        for topic, (encoding, pixels) in images.items():
            image = Image(header=link.header, encoding=encoding, step=pixels.strides[0])
            image.height, image.width = pixels.shape[:2]
            image.data.frombytes(pixels.tobytes())
            publishers[topic].publish(image)
    time.sleep(1)  # for its last frames
    node.destroy_node()
    rclpy.shutdown()


def record(folder, bag, storage):
    """A plain rosbags loop."""
    from rosbags.rosbag2 import StoragePlugin, Writer
    from rosbags.typesys import Stores, get_typestore

    store = get_typestore(Stores.ROS2_HUMBLE)

    def make(kind, *values):
        return store.types[kind.replace('/', '/msg/')](*values)

    with Writer(bag, version=8, storage_plugin=StoragePlugin[storage.upper()]) as writer:
        connections = {}

        def write(topic, stamp_ns, message):
            kind = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], stamp_ns, store.serialize_cdr(message, kind))

        for stamp_ns, pose, images in frames(folder):
            stamp = make('builtin_interfaces/Time', *divmod(stamp_ns, 10**9))
            header = make('std_msgs/Header', stamp, 'camera')
            place = make('geometry_msgs/Vector3', *pose[:3])
            turn = make('geometry_msgs/Quaternion', *pose[3:])
            motion = make('geometry_msgs/Transform', place, turn)
            link = make('geometry_msgs/TransformStamped', header, 'body', motion)
            write('/tf', stamp_ns, make('tf2_msgs/TFMessage', [link]))
            for topic, (encoding, pixels) in images.items():
                layout = (*pixels.shape[:2], encoding, 0, pixels.strides[0])
                data = pixels.view(np.uint8).ravel()
                write(topic, stamp_ns, make('sensor_msgs/Image', header, *layout, data))


if __name__ == '__main__':
    if sys.argv[1] == 'play':
        play(Path(sys.argv[2]), float(sys.argv[3]))
    else:
        record(Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4])
