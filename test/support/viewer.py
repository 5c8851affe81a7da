"""Stands in for RViz: subscribes as its source does for a configuration, and says what it saw."""

import argparse
import json
import os
import signal
from functools import partial
from pathlib import Path

import rclpy
import yaml
from nav_msgs.msg import Path as PathMessage
from rclpy.signals import SignalHandlerOptions
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from synthnav_ros.nodes.session import qos


def subscriptions(displays):
    for display in displays:
        kind, topic = display['Class'].rpartition('/')[2], display.get('Topic')
        if kind in ('Image', 'Path'):
            latched = topic.get('Durability Policy') == 'Transient Local'
            reliable = topic['Reliability Policy'] == 'Reliable'
            profile = qos(topic['Depth'], latched=latched, reliable=reliable)
            yield Image if kind == 'Image' else PathMessage, topic['Value'], profile
        elif kind == 'DepthCloud':
            depth, profile = display['Depth Map Topic'], qos(5, reliable=False)
            yield Image, depth, profile
            yield Image, display['Color Image Topic'], profile
            yield CameraInfo, f'/{depth.rpartition("/")[0]}/camera_info', profile


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument('-d', type=Path)
    parser.add_argument('-f')
    given = parser.parse_known_args()[0]
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    print(f'Viewing domain {os.environ["ROS_DOMAIN_ID"]}.', flush=True)
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    node, frames, parents = rclpy.create_node('rviz'), {}, {}

    def on_tf(message):
        parents.update({link.child_frame_id: link.header.frame_id for link in message.transforms})

    def on_message(topic, message):
        frames[topic] = message.header.frame_id

    def root(frame):
        return root(parents[frame]) if frame in parents else frame

    node.create_subscription(TFMessage, '/tf', on_tf, qos(100))
    node.create_subscription(TFMessage, '/tf_static', on_tf, qos(100, latched=True))
    displays = yaml.safe_load(given.d.read_text())['Visualization Manager']['Displays']
    for kind, topic, profile in subscriptions(displays):
        frames[topic] = None
        node.create_subscription(kind, topic, partial(on_message, topic), profile)
    while {root(frame) for frame in frames.values()} != {given.f}:
        rclpy.spin_once(node)
    print('Drawn:', json.dumps(sorted(frames)), flush=True)
