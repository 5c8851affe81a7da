"""The services and keys of `ros2 bag play`, stepping by whole frames."""

from __future__ import annotations

import math
import os
import re
import select
import sys
import termios
import time
import tty
from collections.abc import Callable
from typing import Any, Protocol

from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from rosbag2_interfaces import srv

from synthnav_ros.core.stamps import stamp_ns_of
from synthnav_ros.nodes.session import executor_for

_KEY = re.compile(rb' |\x1b[\[O][ABC]')
_RATE_STEP = 0.1
# A caller drops the response of a node that has left, and rclpy cannot tell when it has arrived.
_RESPONSE_S = 1.0


class Controllable(Protocol):
    """What the controls act on."""

    paused: bool

    @property
    def rate(self) -> float: ...
    def set_paused(self, paused: bool) -> None: ...
    def set_rate(self, rate: float) -> bool: ...
    def step(self, frames: int) -> int: ...
    def seek(self, stamp_ns: int) -> None: ...
    def stop(self) -> None: ...


class Controls:
    """Runs every control on the thread that calls `serve`, so the player needs no locks."""

    def __init__(self, node: Node, player: Controllable) -> None:
        self._node, self._player = node, player
        self._executor = executor_for(node)
        self._responded_at = -math.inf
        self._serve('pause', 'Pause', lambda _: player.set_paused(True))
        self._serve('resume', 'Resume', lambda _: player.set_paused(False))
        self._serve('toggle_paused', 'TogglePaused', lambda _: player.set_paused(not player.paused))
        self._serve('is_paused', 'IsPaused', lambda _: player.paused, 'paused')
        self._serve('get_rate', 'GetRate', lambda _: player.rate, 'rate')
        self._serve('set_rate', 'SetRate', lambda asked: self._set_rate(asked.rate), 'success')
        self._serve('play_next', 'PlayNext', lambda _: player.step(1) == 1, 'success')
        self._serve('burst', 'Burst', lambda n: player.step(n.num_messages), 'actually_burst')
        self._serve('seek', 'Seek', self._seek, 'success')
        if hasattr(srv, 'Stop'):  # not in Humble
            self._serve('stop', 'Stop', lambda _: player.stop())
        node.add_on_set_parameters_callback(self._on_parameters)
        self._terminal: list[Any] | None = None
        # Touching the terminal from the background would suspend the process.
        if sys.stdin and sys.stdin.isatty() and _in_foreground():
            self._terminal = termios.tcgetattr(sys.stdin)
            tty.setcbreak(sys.stdin)

    @property
    def has_keys(self) -> bool:
        """Whether keys are being read."""
        return self._terminal is not None

    def close(self) -> None:
        """Leave the terminal as it was found, and let the last response reach its caller."""
        if self._terminal and _in_foreground():
            termios.tcsetattr(sys.stdin, termios.TCSADRAIN, self._terminal)
        time.sleep(max(self._responded_at + _RESPONSE_S - time.monotonic(), 0))

    def serve(self, seconds: float) -> None:
        """Act on one request, if it comes in this time, and on any keys."""
        self._executor.spin_once(seconds)
        if self._terminal and select.select([sys.stdin], [], [], 0)[0] and _in_foreground():
            for key in _KEY.findall(os.read(sys.stdin.fileno(), 256)):
                self._press(key[-1:])

    def _press(self, key: bytes) -> None:
        player = self._player
        if key == b' ':
            player.set_paused(not player.paused)
        elif key == b'C':
            player.step(1)
        elif math.isfinite(player.rate):
            self._set_rate(round(player.rate + (_RATE_STEP if key == b'A' else -_RATE_STEP), 6))

    def _set_rate(self, rate: float) -> bool:
        """Through the parameter, so that it shows the rate in force."""
        return bool(self._node.set_parameters([Parameter('rate', value=rate)])[0].successful)

    def _serve(self, name: str, kind: str, act: Callable[[Any], Any], field: str = '') -> None:
        def respond(request: Any, response: Any) -> Any:
            outcome = act(request)
            if field:
                setattr(response, field, outcome)
            self._responded_at = time.monotonic()
            return response

        self._node.create_service(getattr(srv, kind), f'~/{name}', respond)

    def _seek(self, request: Any) -> bool:
        self._player.seek(stamp_ns_of(request.time))
        return True  # as rosbag2 answers, even past the end

    def _on_parameters(self, parameters: list[Any]) -> Any:
        for rate in (parameter.value for parameter in parameters if parameter.name == 'rate'):
            if not (isinstance(rate, int | float) and self._player.set_rate(float(rate))):
                return SetParametersResult(successful=False, reason='The rate must be above 0.')
        return SetParametersResult(successful=True)


def _in_foreground() -> bool:
    try:
        return os.tcgetpgrp(sys.stdin.fileno()) == os.getpgrp()
    except OSError:  # not this process's controlling terminal
        return False
