"""A stock subscriber that stands where a SLAM system would, and prints what it receives."""

import argparse
import time
import zlib
from random import Random

import rclpy
from geometry_msgs.msg import PoseStamped, TransformStamped
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rclpy.time import Time
from sensor_msgs.msg import Image, Imu
from tf2_msgs.msg import TFMessage

parser = argparse.ArgumentParser()
parser.add_argument('--name', default='consumer')
parser.add_argument('--best-effort', action='store_true')
parser.add_argument('--queue', type=int, default=1)
parser.add_argument('--work', type=float, nargs=2, default=(0, 0), help='seconds a frame')
parser.add_argument('--load', type=float, default=0, help='seconds in the first callback')
parser.add_argument('--silent', type=int, nargs='*', default=(), help='frames left unanswered')
parser.add_argument('--slow', type=float, nargs=2, default=(-1, 0), help='a frame and its seconds')
parser.add_argument('--shift', type=float, default=0, help="seconds added to an answer's stamp")
parser.add_argument('--wall-clock', action='store_true')
parser.add_argument('--repeat', action='store_true', help='repeat the last answer on a timer')
parser.add_argument('--tf', action='store_true', help='answer on TF')
parser.add_argument('--image', action='store_true', help='answer with a debug image')
parser.add_argument('--imu', action='store_true', help='answer only after a later IMU sample')
parser.add_argument('--quit-after', type=int, default=-1)
options = parser.parse_args()


class Consumer:
    def __init__(self):
        self.node = node = rclpy.create_node(options.name)
        self.random = Random(0)
        self.count, self.imu_ns, self.held, self.last = 0, 0, None, None
        self.pose = node.create_publisher(
            Image if options.image else PoseStamped,
            'pose',
            qos_profile_sensor_data if options.best_effort else 10,
        )
        self.tf = node.create_publisher(TFMessage, '/tf', 100)
        qos = qos_profile_sensor_data if options.best_effort else QoSProfile(depth=options.queue)
        node.create_subscription(Image, 'camera/image_raw', self.on_image, qos)
        if options.imu:
            node.create_subscription(Imu, 'imu/data', self.on_imu, 1000)
        if options.repeat:
            node.create_timer(0.01, lambda: self.last and self.publish(self.last))

    def on_image(self, image):
        stamp_ns = Time.from_msg(image.header.stamp).nanoseconds
        print('frame', stamp_ns, zlib.adler32(image.data), time.monotonic(), flush=True)
        time.sleep(self.random.uniform(*options.work) + options.load * (self.count == 0))
        time.sleep(options.slow[1] * (self.count == options.slow[0]))
        if self.count == options.quit_after:
            raise SystemExit
        if self.count not in options.silent:
            self.held = stamp_ns
            self.answer()
        self.count += 1

    def on_imu(self, sample):
        self.imu_ns = Time.from_msg(sample.header.stamp).nanoseconds
        self.answer()

    def answer(self):
        if self.held and (not options.imu or self.imu_ns > self.held):
            stamp_ns = time.time_ns() if options.wall_clock else self.held
            self.held, self.last = None, stamp_ns + round(options.shift * 1e9)
            self.publish(self.last)

    def publish(self, stamp_ns):
        message = TransformStamped(child_frame_id='camera_link') if options.tf else PoseStamped()
        if options.image:
            message = Image(width=4, height=1, step=4, encoding='mono8', data=[0, 1, 2, 3])
        message.header.stamp = Time(nanoseconds=stamp_ns).to_msg()
        message.header.frame_id = 'map'
        if options.tf:
            self.tf.publish(TFMessage(transforms=[message]))
        else:
            self.pose.publish(message)


rclpy.init()
consumer = Consumer()
try:
    rclpy.spin(consumer.node)
except (KeyboardInterrupt, rclpy.executors.ExternalShutdownException):
    pass
finally:
    consumer.node.destroy_node()
    rclpy.try_shutdown()
