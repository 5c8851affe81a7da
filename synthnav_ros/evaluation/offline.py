"""Scoring files, bags and folders. What is slow to import is imported only where it is needed."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from synthnav_ros.core.allocator import reuse_freed_memory
from synthnav_ros.core.arrays import Ints
from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.scoring import EvalOptions
from synthnav_ros.core.paths import user_path
from synthnav_ros.core.sequence import Sequence
from synthnav_ros.core.stamps import duration_ns, regular_stamps_ns
from synthnav_ros.evaluation.findings import stamp_order
from synthnav_ros.evaluation.inputs import Estimate, Reference
from synthnav_ros.evaluation.score import Result, evaluate
from synthnav_ros.formats.corrections import optical_poses
from synthnav_ros.formats.trajectories import read_trajectory_file

_BAG_SUFFIXES = ('.bag', '.db3', '.mcap')


def evaluate_files(options: EvalOptions) -> Result:
    """Read what the user named, and score it."""
    reuse_freed_memory()
    path, truth_path = user_path(options.estimate), user_path(options.truth)
    estimate = final = None
    if path.suffix.lower() in _BAG_SUFFIXES or (path / 'metadata.yaml').is_file():
        estimate, final = _from_bag(path, options)
    elif options.topic or options.final_topic:
        raise InputError(f'{path} is not a bag, so it has no topics.')
    elif path.is_dir():
        options = replace(options, predicted_depth=str(path))
    else:
        file = read_trajectory_file(path)
        estimate = Estimate(file.poses, line_numbers=file.line_numbers)
        options = replace(options, monocular=options.monocular or not file.metric)
    if not truth_path.is_file():
        return _against_sequence(estimate, final, options)
    if estimate is None or options.predicted_depth:
        raise InputError(f'{path}: to score depth, TRUTH must be a sequence, not a trajectory.')
    reference, estimate = _from_file(truth_path, estimate, options)
    return evaluate(reference, estimate, options, final_path=final)


def _from_bag(path: Path, options: EvalOptions) -> tuple[Estimate, Estimate | None]:
    from synthnav_ros.formats.bag_poses import read_bag_poses

    online = Estimate.of_messages(read_bag_poses(path, options.topic))
    if not options.final_topic:
        return online, None
    return online, Estimate.of_messages(read_bag_poses(path, options.final_topic))


def _against_sequence(
    estimate: Estimate | None, final: Estimate | None, options: EvalOptions
) -> Result:
    from synthnav_ros.datasets import open_sequence
    from synthnav_ros.evaluation.depth_files import score_folder
    from synthnav_ros.stream.selection import select

    whole = open_sequence(options.truth, options)
    sequence: Sequence = select(whole, options)
    reference = Reference.of_sequence(sequence) if estimate else Reference.of_frames(sequence)
    if estimate and whole.truth and not estimate.poses.stamped:
        estimate = _by_rows(estimate, whole.stamps_ns, sequence.stamps_ns, whole.truth.stamps_ns)
    depth = None
    if options.predicted_depth:
        depth = score_folder(user_path(options.predicted_depth), whole, sequence, options)
    return evaluate(reference, estimate, options, final_path=final, depth=depth)


def _from_file(path: Path, estimate: Estimate, options: EvalOptions) -> tuple[Reference, Estimate]:
    file = read_trajectory_file(path)
    truth = optical_poses(file.poses, options, order=file.order)
    if not truth.stamped and options.fps:
        truth = replace(truth, stamps_ns=regular_stamps_ns(len(truth), options.fps), stamped=True)
    if not estimate.poses.stamped:
        estimate = _by_rows(estimate, truth.stamps_ns)
    elif not truth.stamped:
        _require_rows(len(estimate.poses), [len(truth)])
        truth = replace(truth, stamps_ns=estimate.poses.stamps_ns, stamped=True)
    caveats = tuple(stamp_order(Estimate(truth, line_numbers=file.line_numbers), 'truth'))
    valid = truth.valid
    truth = (truth if valid.all() else truth[valid]).sorted()
    if not truth:
        raise InputError(f'{path}: every pose has NaN or a zero quaternion.')
    start_ns, end_ns = truth.stamps_ns[[0, -1]].tolist()
    first_ns = start_ns + duration_ns(options.start)
    last_ns = end_ns if options.end is None else min(start_ns + duration_ns(options.end), end_ns)
    if first_ns > last_ns:
        raise InputError(f'{path}: --start and --end, in seconds from its start, select no pose.')
    clips = (first_ns, last_ns) != (start_ns, end_ns)
    truth = truth.around(first_ns, last_ns) if clips else truth
    reference = Reference(path.name, truth, first_ns, last_ns, file.metric, clips, None, caveats)
    return reference, estimate


def _by_rows(estimate: Estimate, *choices_ns: Ints) -> Estimate:
    """Give rows without stamps the first list of stamps that is as long."""
    _require_rows(len(estimate.poses), [len(stamps_ns) for stamps_ns in choices_ns])
    stamps_ns = next(one for one in choices_ns if len(one) == len(estimate.poses))
    return replace(estimate, poses=replace(estimate.poses, stamps_ns=stamps_ns))


def _require_rows(count: int, allowed: list[int]) -> None:
    if count not in allowed:
        raise InputError(
            f'A file without stamps pairs row by row, but the estimate has {count} rows and the '
            f'truth {allowed[0]}. Give both stamps (TUM format), or a row for every frame.'
        )
