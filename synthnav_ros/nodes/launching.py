"""What the launch files share: every option as a launch argument."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch_ros.actions import Node

from synthnav_ros.core.options.base import Options
from synthnav_ros.core.options.streaming import FrameNameOptions
from synthnav_ros.core.topic_names import VIEWER_NODE, VIEWER_TF_TOPIC

_PACKAGE = 'synthnav_ros'
_DEPTH_INFO = 'camera/depth/camera_info'
_SHUTDOWN_S = '45'  # launch's own 5 s would cut short the saving of a map or a result


def describe(
    options: type[Options],
    *,
    node: str = '',
    command: str = '',
    parameter_file: str = '',
    rviz: bool = False,
    defaults: dict[str, str] | None = None,
) -> LaunchDescription:
    """Launch a node of this package, or a `synthnav` command."""
    names = [name for name in options.describe() if name != 'ros_args']
    helps = {
        name: item.help + (f' [{item.default}]' if item.default else '')
        for name, item in options.describe().items()
        if name in names
    }
    helps['params_file'] = 'A parameter file; launch arguments override it.'
    if rviz:
        helps['rviz'] = 'true opens RViz.'
    values = {'params_file': parameter_file and _config(parameter_file), **(defaults or {})}
    arguments = [
        DeclareLaunchArgument(name, default_value=values.get(name, ''), description=text)
        for name, text in helps.items()
    ]
    start = OpaqueFunction(function=partial(_start, names, node, command, rviz))
    return LaunchDescription([*arguments, start])


def _start(names: list[str], node: str, command: str, rviz: bool, context: Any) -> list[Any]:
    typed = dict(context.launch_configurations)
    viewers = []
    if rviz and typed['rviz'].lower() in ('true', '1'):
        domain = os.environ.get('ROS_DOMAIN_ID') or '0'
        if 'domain' in names:  # in a private domain, RViz would see nothing
            domain = typed['domain'] = typed['domain'] or domain
        viewers.append(_rviz(typed, domain))
    words = ['--ros-args', *(['--params-file', typed['params_file']] * bool(typed['params_file']))]
    # Values go on as the text that was typed. As YAML, 001 and 2 would have the wrong types.
    words += [word for name in names if typed[name] for word in ('-p', f'{name}:={typed[name]}')]
    shared = {'output': 'screen', 'sigterm_timeout': _SHUTDOWN_S, 'on_exit': _on_exit}
    if node:
        return [Node(package=_PACKAGE, executable=node, arguments=words, **shared), *viewers]
    return [ExecuteProcess(cmd=['synthnav', command, *words], name=command, **shared), *viewers]


def _rviz(typed: dict[str, str], domain: str) -> Node:
    names = FrameNameOptions(frame_prefix=typed['frame_prefix'])
    world = names.frame(typed['world_frame'] or names.world_frame)
    return Node(
        package='rviz2',
        executable='rviz2',
        name=VIEWER_NODE,
        namespace=typed['namespace'] or None,
        arguments=['-d', _config('synthnav.rviz'), '-f', world],
        additional_env={'ROS_DOMAIN_ID': domain},
        # RViz makes the camera info's name absolute, which would lose the namespace.
        remappings=[('/tf_static', VIEWER_TF_TOPIC), (f'/{_DEPTH_INFO}', _DEPTH_INFO)],
    )


def _config(name: str) -> str:
    return str(Path(get_package_share_directory(_PACKAGE), 'config', name))


def _on_exit(event: Any, context: Any) -> None:
    """`ros2 launch` exits with 0 whatever its processes do, unless something raises."""
    if event.returncode and not context.is_shutdown:
        raise RuntimeError(f'{event.process_name} ended with status {event.returncode}.')
