"""Names in the ROS graph."""

from synthnav_ros.core.errors import InputError

UNNAMED_NODE = '_NODE_NAME_UNKNOWN_'  # a reader whose node has not been discovered yet
VIEWER_NODE = 'synthnav_rviz'  # the player never waits for this node
# Our RViz reads this in place of /tf_static. It hangs the images on the truth for RViz alone.
VIEWER_TF_TOPIC = '_viewer/tf_static'


def split_tf_pair(source: str) -> tuple[str, tuple[str, str] | None]:
    """A topic, and the parent and child frames if it is written as evo does: `/tf:PARENT.CHILD`."""
    topic, colon, frames = source.partition(':')
    if not colon:
        return topic, None
    parent, _, child = frames.partition('.')
    if not (parent and child):
        raise InputError(f'{source!r} is neither a topic nor a TF pair like /tf:map.camera_link.')
    return '/tf' if topic == 'tf' else topic, (parent.lstrip('/'), child.lstrip('/'))
