"""A reliable rclpy subscriber with stock transport settings, which notes when frames arrive.

usage: subscriber.py color|rgbd QUEUE [answer] [instant|stock].
An instant one keeps its freed memory; a stock one with a short queue spends 8 ms a frame on page
faults. When its input closes, it prints the times.
"""

import json
import select
import sys
import time
from collections import Counter

import rclpy
from rclpy.executors import SingleThreadedExecutor
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from synthnav_ros.core.allocator import reuse_freed_memory

if 'instant' in sys.argv:
    reuse_freed_memory()
rclpy.init()
node = rclpy.create_node('subscriber')
answers = node.create_publisher(Header, 'answer', 10) if 'answer' in sys.argv else None
topics = ['camera/image_raw', 'camera/depth/image'][: 1 + (sys.argv[1] == 'rgbd')]
parts, arrivals = Counter(), []


def on_image(image):
    """A frame has arrived when all its images have."""
    key = (image.header.stamp.sec, image.header.stamp.nanosec)
    parts[key] += 1
    if parts[key] % len(topics) == 0:
        arrivals.append(time.monotonic())
        if answers:
            answers.publish(image.header)


for topic in topics:
    node.create_subscription(Image, topic, on_image, int(sys.argv[2]))
executor = SingleThreadedExecutor()
executor.add_node(node)
print('ready', flush=True)
heard = None
while heard != (len(parts), len(arrivals)) or not select.select([sys.stdin], [], [], 0)[0]:
    heard = (len(parts), len(arrivals))
    executor.spin_once(0.1)
print(json.dumps(arrivals))
node.destroy_node()
rclpy.shutdown()
