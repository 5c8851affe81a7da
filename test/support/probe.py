"""An rclpy node, with which tests listen and call as users' nodes do."""

import rclpy
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions

from support.commands import wait_until
from synthnav_ros.nodes.session import close_node
from synthnav_ros.nodes.transport import tuned_transport


def stamp_ns(stamp):
    return stamp.sec * 10**9 + stamp.nanosec


def stamps(messages):
    return [stamp_ns(message.header.stamp) for message in messages]


class Probe:
    def __init__(self, name='probe'):
        self._context = Context()
        rclpy.init(args=[], context=self._context, signal_handler_options=SignalHandlerOptions.NO)
        with tuned_transport():  # so that a starting player learns of it at once
            self.node = rclpy.create_node(name, context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.node)
        self._clients = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        close_node(self.node)
        self._context.try_shutdown()

    def listen(self, kind, topic, *, latched=False, qos=None, keep=lambda message: message):
        """A list that grows whenever this probe spins."""
        received = []
        durability = DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE
        qos = qos or QoSProfile(depth=2000, durability=durability)
        self.node.create_subscription(kind, topic, lambda m: received.append(keep(m)), qos)
        return received

    def spin_until(self, condition):
        return wait_until(condition, lambda: self._executor.spin_once(0.02))

    def spin_to_end_of(self, process, status=0):
        """Spin until the process has ended and all that it sent has been taken."""
        self.spin_until(lambda: process.poll() is not None)
        process.ends(status)
        self.drain()

    def drain(self):
        """Take every message that has arrived."""
        for subscription in self.node.subscriptions:
            with subscription.handle:
                while taken := subscription.handle.take_message(subscription.msg_type, False):
                    subscription.callback(taken[0])

    def call(self, kind, name, **fields):
        if name not in self._clients:
            self._clients[name] = self.node.create_client(kind, name)
        client = self._clients[name]
        self.spin_until(client.service_is_ready)
        future = client.call_async(kind.Request(**fields))
        self.spin_until(future.done)
        return future.result()
