"""Fast DDS set up so that nothing is lost. Subscribers need no settings of their own.

- The stock 512 KiB shared-memory segment loses most large frames.
- The stock heartbeat asks for acknowledgements only every 3 s.
- A process that is starting can miss the one greeting that others send it, and then does not
  know of them until their next announcement, also 3 s away.
"""

import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path

from synthnav_ros.core.progress import format_bytes
from synthnav_ros.nodes.segments import SHM

_PROFILE_VARIABLES = ('FASTDDS_DEFAULT_PROFILES_FILE', 'FASTRTPS_DEFAULT_PROFILES_FILE')
_PROFILE_FILES = ('DEFAULT_FASTDDS_PROFILES.xml', 'DEFAULT_FASTRTPS_PROFILES.xml')
_SMALLEST_SEGMENT_BYTES = 2**20
_HUMBLE, _JAZZY = 3, 7  # major versions of rclpy
_PROFILE = """<?xml version="1.0" encoding="UTF-8"?>
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shm</transport_id><type>SHM</type><segment_size>{segment_bytes}</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id><type>UDPv4</type>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>loopback</transport_id><type>UDPv4</type>
      <interfaceWhiteList><address>127.0.0.1</address></interfaceWhiteList>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="synthnav" is_default_profile="true">
    <rtps>
      <userTransports>{transports}</userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <builtin><discovery_config>
        <leaseAnnouncement><sec>0</sec><nanosec>150000000</nanosec></leaseAnnouncement>
      </discovery_config></builtin>
    </rtps>
  </participant>
  <publisher profile_name="synthnav_writer" is_default_profile="true">
    <times><{heartbeat}><sec>0</sec><nanosec>10000000</nanosec></{heartbeat}></times>
  </publisher>
</profiles>
"""

log = logging.getLogger(__name__)


@contextmanager
def tuned_transport(segment_bytes: int = 0) -> Iterator[None]:
    """A participant created in this block has our profile, unless the user configures Fast DDS."""
    own_settings = (*_PROFILE_VARIABLES, 'FASTDDS_BUILTIN_TRANSPORTS')
    if any(map(os.environ.get, own_settings)) or any(Path(f).exists() for f in _PROFILE_FILES):
        if segment_bytes:
            log.info('Using your Fast DDS settings; images need a large shared-memory segment.')
        yield
        return
    release = int(version('rclpy').partition('.')[0])
    transports = ''.join(f'<transport_id>{name}</transport_id>' for name in _transports(release))
    with tempfile.NamedTemporaryFile('w', prefix='synthnav-', suffix='.xml') as file:
        heartbeat = 'heartbeatPeriod' if release <= _JAZZY else 'heartbeat_period'
        size = _fitting(segment_bytes)
        file.write(_PROFILE.format(segment_bytes=size, transports=transports, heartbeat=heartbeat))
        file.flush()
        variable = _PROFILE_VARIABLES[release <= _JAZZY]
        os.environ[variable] = file.name
        try:
            yield
        finally:
            del os.environ[variable]


def _transports(release: int) -> list[str]:
    """Shared memory, and UDP that reaches no further than it would without this profile.

    ROS_LOCALHOST_ONLY is honoured even from Kilted on, where ROS itself ignores it.
    """
    only_localhost = os.environ.get('ROS_LOCALHOST_ONLY') == '1'
    ranged = os.environ.get('ROS_AUTOMATIC_DISCOVERY_RANGE') == 'LOCALHOST'
    if ranged if release > _HUMBLE else only_localhost:
        return ['shm']  # the middleware adds its own UDP transport, with its own peers
    return ['shm', 'loopback' if only_localhost else 'udp']


def _fitting(wanted_bytes: int) -> int:
    """Fast DDS touches its whole segment, and dies of SIGBUS if that does not fit."""
    free = shutil.disk_usage(SHM).free
    if wanted_bytes > free * 2 // 3:
        log.warning(
            '/dev/shm has %s free, less than these images need: a best-effort subscriber may '
            'lose frames. Enlarge it (docker run --shm-size=512m).',
            format_bytes(free),
        )
    return max(min(wanted_bytes, free * 2 // 3), _SMALLEST_SEGMENT_BYTES)
