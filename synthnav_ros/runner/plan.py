"""All that can be settled, and refused, before a run starts."""

from __future__ import annotations

import logging
from dataclasses import dataclass

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.running import RunOptions
from synthnav_ros.core.sequence import Sequence, read_or_none
from synthnav_ros.core.status import STATUS_TOPIC
from synthnav_ros.evaluation.inputs import Reference
from synthnav_ros.runner.invocation import Invocation
from synthnav_ros.runner.preset import Preset, load_preset
from synthnav_ros.stream.selection import load_sequence
from synthnav_ros.stream.stream import Stream

_MAX_DOMAIN = 232
_TRACKABLE_HZ = 10

log = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class RunPlan:
    """`options` are the user's over the preset's."""

    preset: Preset
    options: RunOptions
    stream: Stream
    reference: Reference
    invocation: Invocation

    @property
    def inputs(self) -> list[str]:
        """The topics that the system must subscribe to."""
        return _listed_inputs(self.options) or ['camera/image_raw']

    def as_played(self, topic: str) -> str:
        """Its name under --remap, which renames the player's topics and never the system's."""
        absolute = f'/{self.options.namespace.strip("/")}/{topic}'.replace('//', '/')
        rules = (rule.partition(':=') for rule in self.options.remap)
        renamed = (new for old, _, new in rules if old.rpartition(':')[2] in (topic, absolute))
        return next(renamed, topic)

    def is_whole(self, recorded_ns: int) -> bool:
        """Whether a frame has every image that the system needs."""
        sequence = self.stream.sequence
        if not (self.preset.needs_depth and sequence.depth):
            return True
        index = int(sequence.stamps_ns.searchsorted(recorded_ns))
        return read_or_none(sequence.depth, index) is not None


def plan_run(typed: RunOptions) -> RunPlan:
    """Check everything. Nothing in the output folder is touched."""
    preset = load_preset(typed.slam)
    options = RunOptions.parse({**preset.options, **typed.explicit})
    if options.free_running:
        options = RunOptions.parse({**options.explicit, 'lockstep': ''})
    _check_options(options)
    options, sequence = _open_sequence(options)
    reference = Reference.of_sequence(sequence)
    _require_depth(preset, sequence)
    stream = Stream(sequence, options)
    stream.named(_listed_inputs(options), 'wait_for')
    return RunPlan(preset, options, stream, reference, Invocation(preset, sequence, options))


def _listed_inputs(options: RunOptions) -> list[str]:
    names = (name.lstrip('/') for name in options.wait_for)
    return [name for name in names if name != STATUS_TOPIC]


def _check_options(options: RunOptions) -> None:
    if options.loop:
        raise InputError(
            '--loop never ends, so a run would have no result. Use `synthnav play --loop` with '
            '`synthnav watch`.'
        )
    if options.start_paused and options.domain is None:
        raise InputError('--start-paused needs --domain ID, or nothing could resume the player.')
    if (options.domain or 0) > _MAX_DOMAIN:
        raise InputError(f'--domain must be at most {_MAX_DOMAIN}.')
    if any('__ns:=' in word for word in options.ros_args):
        raise InputError('A __ns rule would not reach the SLAM system. Use --namespace.')
    if not options.wait_for_subscribers:
        raise InputError('--wait-for-subscribers 0 would play before the system listens.')


def _open_sequence(options: RunOptions) -> tuple[RunOptions, Sequence]:
    """GID's frames are 3 a second, too few for a tracker; its video has 30."""
    sequence = load_sequence(options.sequence, options)
    if sequence.dataset != 'gid' or options.source != 'auto' or sequence.color.sequential:
        return options, sequence
    from_video = RunOptions.parse({**options.explicit, 'source': 'video'})
    try:
        sequence = load_sequence(options.sequence, from_video)
    except InputError as error:
        if (sequence.rate_hz or 0) < _TRACKABLE_HZ:
            log.warning('Using the sparse frames, on which trackers often fail. %s', error)
        return options, sequence
    log.info('Using the video, which tracks better than the sparse frames (--source).')
    return from_video, sequence


def _require_depth(preset: Preset, sequence: Sequence) -> None:
    if preset.needs_depth and sequence.depth is None:
        raise InputError(
            f'{preset.name} needs depth, and {sequence.name} has none. Choose a mono preset.'
        )
