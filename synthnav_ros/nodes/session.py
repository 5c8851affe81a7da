"""The life of one node: start-up, parameters, signals and shutdown."""

from __future__ import annotations

import importlib
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rclpy
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from rclpy.signals import SignalHandlerOptions

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.base import Options
from synthnav_ros.core.options.node import NodeOptions
from synthnav_ros.nodes.segments import clear_abandoned_segments
from synthnav_ros.nodes.transport import tuned_transport

_BACKLOG_S = 0.05  # then the other subscriptions get their turn
_PARTING_S = 0.08  # for a heartbeat and its acknowledgement, on a busy machine


@contextmanager
def open_node(
    name: str, options: NodeOptions, *, remaps: Sequence[str] = (), segment_bytes: int = 0
) -> Iterator[Node]:
    """A node in a context of its own.

    ROS does not get the signals, so that after Ctrl-C a node can still send its last messages.
    """
    arguments = ['--ros-args', *options.ros_args, *(x for rule in remaps for x in ('-r', rule))]
    clear_abandoned_segments()
    context = Context()
    try:
        with tuned_transport(segment_bytes), ros_errors('ROS cannot start'):
            no_signals = SignalHandlerOptions.NO
            rclpy.init(args=arguments, context=context, signal_handler_options=no_signals)
            node = Node(name, namespace=options.namespace, context=context)
        try:
            yield node
        finally:
            close_node(node)
    finally:
        context.try_shutdown()


def close_node(node: Node) -> None:
    """Let each writer fall quiet before it goes.

    A Fast DDS reader can deadlock its process if a writer goes while it is being acknowledged.
    """
    time.sleep(_PARTING_S)
    with node.handle:  # keeps the graph's own writer, which tells of each of the others going
        node.destroy_node()
        time.sleep(_PARTING_S)


@contextmanager
def ros_errors(doing: str) -> Iterator[None]:
    """ROS refuses a bad name or argument with exceptions that differ between releases."""
    try:
        yield
    except Exception as error:
        raise InputError(f'{doing}: {str(error).strip().splitlines()[0]}') from None


def executor_for(node: Node) -> SingleThreadedExecutor:
    """Runs the node's callbacks on the thread that spins it."""
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    return executor


def declare_options(node: Node, options: Options, *, writable: Sequence[str] = ()) -> None:
    """Show every option as a described parameter, with the value in force."""
    for item in options.describe().values():
        value = getattr(options, item.name)
        if item.many:
            value = list(value) or ''
        elif not isinstance(value, bool | int | float):
            value = str(value or '')
        read_only = item.name not in writable
        described = ParameterDescriptor(
            description=item.help, read_only=read_only, dynamic_typing=True
        )
        node.declare_parameter(item.name, value, described, ignore_override=True)


def qos(depth: int, *, latched: bool = False, reliable: bool = True) -> QoSProfile:
    """Keep-last QoS."""
    return QoSProfile(
        depth=depth,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if latched else DurabilityPolicy.VOLATILE,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
    )


def message_class(msgtype: str) -> Any:
    """The class of a type such as `nav_msgs/msg/Path`."""
    package, _, name = msgtype.rpartition('/')
    try:
        return getattr(importlib.import_module(package.replace('/', '.')), name)
    except (ImportError, AttributeError):
        raise InputError(f'The type {msgtype} is not installed. Source its workspace.') from None


def discover(node: Node, topic: str, depth: int) -> tuple[str, QoSProfile] | None:
    """A topic's type, and a QoS that hears all its publishers; None until it has one."""
    publishers = node.get_publishers_info_by_topic(topic)
    if not publishers:
        return None
    reliable = all(p.qos_profile.reliability == ReliabilityPolicy.RELIABLE for p in publishers)
    return publishers[0].topic_type, qos(depth, reliable=reliable)


def can_take_raw(kind: Any) -> bool:
    """Lyrical's middleware can send byte arrays on a side topic, which a raw subscriber misses."""
    return 'sequence<uint8>' not in kind.get_fields_and_field_types().values()


def serialized(message: Any) -> bytes:
    """The bytes of a message, whether it was taken raw or not."""
    return message if isinstance(message, bytes) else serialize_message(message)


def take_backlog(subscription: Any, take: Callable[[Any], None]) -> None:
    """Hand over what is waiting. A turn of the executor costs ten times as much as a pose."""
    deadline = time.monotonic() + _BACKLOG_S
    with subscription.handle:
        while time.monotonic() < deadline:
            taken = subscription.handle.take_message(subscription.msg_type, subscription.raw)
            if taken is None:
                return
            take(taken[0])
