"""One supervised run: the SLAM system and the player as children, the evaluator in this process."""

from __future__ import annotations

import fcntl
import logging
import os
import signal
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import IO

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.interrupts import Interrupted, noting_interrupts
from synthnav_ros.core.options.running import RunOptions
from synthnav_ros.core.options.scoring import WatchOptions
from synthnav_ros.core.stamps import MILLISECOND_NS, SECOND_NS
from synthnav_ros.core.status import STATUS_TOPIC
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.evaluation.inputs import RunFacts
from synthnav_ros.evaluation.output import deliver
from synthnav_ros.evaluation.result_folder import remove_result
from synthnav_ros.evaluation.score import Result
from synthnav_ros.formats.staging import write_text
from synthnav_ros.formats.trajectories import read_trajectory
from synthnav_ros.nodes.runtime import require_ros
from synthnav_ros.nodes.segments import clear_abandoned_segments
from synthnav_ros.runner.isolation import private_environment
from synthnav_ros.runner.plan import plan_run
from synthnav_ros.runner.processes import Supervised, describe_ending, supervised
from synthnav_ros.runner.supervision import Supervision

log = logging.getLogger(__name__)


class Run:
    """Starts, supervises and stops everything."""

    def __init__(self, options: RunOptions) -> None:
        self._plan = plan = plan_run(options)
        self._preset, self._options = plan.preset, plan.options
        self._folder = plan.invocation.folder
        self._log = self._folder / 'slam.log'
        self._origin_ns = plan.stream.first.stamp_ns - MILLISECOND_NS  # of whole-second stamps
        self._bad_input: str | None = None

    def run(self) -> int:
        """Give the exit status."""
        require_ros()
        with ExitStack() as outer:
            signals = outer.enter_context(noting_interrupts())
            self._isolate(outer)
            with ExitStack() as inner:
                result = self._supervise(outer, inner, signals)
                # Before the node closes, where Fast DDS has been seen to hang.
                status = deliver(result, self._options, self._options.output)
            clear_abandoned_segments()
        if signals:
            raise Interrupted(signals[0])
        if self._bad_input:
            raise InputError(self._bad_input)
        return status

    def _isolate(self, stack: ExitStack) -> None:
        if self._options.domain is None:
            environment = stack.enter_context(private_environment())
            os.environ.clear()
            os.environ.update(environment)
        else:
            os.environ['ROS_DOMAIN_ID'] = str(self._options.domain)

    def _supervise(self, outer: ExitStack, inner: ExitStack, signals: list[int]) -> Result:
        from synthnav_ros.nodes.evaluator import open_evaluator
        from synthnav_ros.nodes.vitals import Vitals
        from synthnav_ros.nodes.whole_seconds import PREFIX

        plan, preset = self._plan, self._preset
        watching = self._options.as_options(WatchOptions, topic=preset.topic)
        evaluator = inner.enter_context(open_evaluator(plan.reference, watching))
        inputs = [
            PREFIX + name if preset.whole_second_stamps else plan.as_played(name)
            for name in plan.inputs
        ]
        lockstep = bool(self._options.lockstep)
        vitals = Vitals(evaluator.node, inputs, preset.answers, plan.is_whole, lockstep=lockstep)
        inner.enter_context(closing(vitals))
        system = self._start_system(inner, self._claim_folder(outer))
        supervision = Supervision(plan, system, evaluator, vitals, signals)
        supervision.play()
        failure = self._failure(supervision, signals)
        final, trouble = self._final(system, ended=supervision.stop_system())
        self._bad_input = supervision.bad_input
        findings = plan.invocation.findings
        if trouble and not failure:
            if preset.topic and not trouble.startswith('hung'):
                findings = [*findings, self._blame(trouble)]
            else:
                failure = self._blame(trouble)
        facts = RunFacts(preset.name, final, failure, tuple(findings), system.resources)
        result = evaluator.result(facts)
        if supervision.player_ending or signals:
            return result
        # Over time, or over the frames that were heard of, coverage could flatter.
        return replace(result, summary=result.summary | {'frames': None, 'coverage': None})

    def _claim_folder(self, stack: ExitStack) -> IO[bytes]:
        """Remove what could pass for this run's result, and give the system's empty log."""
        self._folder.mkdir(parents=True, exist_ok=True)
        output = stack.enter_context(self._log.open('ab'))
        try:
            fcntl.flock(output, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f'Another run is writing to {self._options.output}.') from None
        output.truncate(0)
        remove_result(self._options.output)
        for path in self._stale_files():
            path.unlink(missing_ok=True)
        for path, text in self._plan.invocation.files.items():
            write_text(path, text)
        return output

    def _stale_files(self) -> list[Path]:
        options = self._options
        names = ['slam/player.log', *[f'slam/{self._preset.final}'] * bool(self._preset.final)]
        paths = [*(options.output / name for name in names), *filter(None, [options.plot])]
        return [p for p in paths if not (options.poses and p.resolve() == options.poses.resolve())]

    def _start_system(self, stack: ExitStack, output: IO[bytes]) -> Supervised:
        from synthnav_ros.nodes.publishers import segment_bytes

        plan = self._plan
        sequence, domain = plan.stream.sequence, os.environ['ROS_DOMAIN_ID']
        frames = f'{sequence.name}, {len(sequence)} frames'
        log.info('Running %s on %s, in ROS domain %s.', self._preset.name, frames, domain)
        # Unbuffered, a Python system's last words are in the log when it is killed.
        environment = {'PYTHONUNBUFFERED': '1', **os.environ}
        details = {'cwd': self._folder, 'env': environment, 'stdout': output, 'stderr': output}
        if self._preset.whole_second_stamps:
            relay = [sys.executable, '-m', 'synthnav_ros.nodes.whole_seconds']
            relay += [str(self._origin_ns), str(segment_bytes(plan.stream.topics)), *plan.inputs]
            relay += [f'--namespace={self._options.namespace}']
            stack.enter_context(supervised(relay, **details))
        return stack.enter_context(supervised(plan.invocation.command, **details))

    def _failure(self, supervision: Supervision, signals: list[int]) -> str | None:
        if supervision.fault:
            return self._blame(supervision.fault)
        if signals:
            return f'The run was cut short by {signal.Signals(signals[0]).name}.'
        if supervision.bad_input:
            return f'The run was cut short by bad input: {supervision.bad_input}'
        if supervision.player_status:  # as when a subscriber has left, or takes no more frames
            ending = describe_ending(supervision.player_status)
            return f'The player ended with {ending}. See {supervision.player_log} and {self._log}.'
        if not supervision.player_ending:
            return f'The frames sent were not counted: {STATUS_TOPIC} did not arrive in full.'
        if supervision.player_ending != 'end':
            return 'The run was cut short: the player was told to stop.'
        return None

    def _final(self, system: Supervised, *, ended: bool) -> tuple[Trajectory | None, str | None]:
        """The trajectory that the system saved, or why there is none."""
        name = self._preset.final
        path = self._folder / name
        if not name:
            return None, None
        if not ended:  # whatever it has written may be incomplete
            return None, f'hung: it did not save {name} and end when asked (--hang-timeout)'
        if not (path.is_file() and path.stat().st_size):
            return None, f'ended with {describe_ending(system.returncode)} and no pose in {name}'
        try:
            final = read_trajectory(path)
        except InputError as error:
            return None, f'saved a trajectory that cannot be read ({str(error).rstrip(".")})'
        if self._preset.whole_second_stamps:
            elapsed_ns = final.stamps_ns // SECOND_NS * MILLISECOND_NS
            final = replace(final, stamps_ns=self._origin_ns + elapsed_ns)
        return final, None

    def _blame(self, fault: str) -> str:
        return f'{self._preset.name} {fault}. Its output is in {self._log}.'
