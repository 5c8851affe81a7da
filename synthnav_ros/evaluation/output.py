"""A result as files, as text and as an exit status."""

from __future__ import annotations

import json
import shlex
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.options.scoring import EvalOptions, ScoreOptions, WatchOptions
from synthnav_ros.core.stamps import SECOND_NS
from synthnav_ros.core.trajectory import Trajectory
from synthnav_ros.evaluation.comparison import Score
from synthnav_ros.evaluation.result_folder import REPORT, RESULT, check_folder, replace_result
from synthnav_ros.evaluation.score import Result
from synthnav_ros.evaluation.wording import describe
from synthnav_ros.formats.staging import require_writable, write_text
from synthnav_ros.formats.trajectories import tum_text

_EVO_FLAGS = {'none': '', 'origin': ' --align_origin', 'se3': ' -a', 'sim3': ' -as'}


def check_delivery(options: EvalOptions | WatchOptions, *inputs: Path) -> None:
    """Refuse before a run what would fail after it."""
    if (options.min_coverage or 0) > 1:
        raise InputError('--min-coverage is a share from 0 to 1, such as 0.95.')
    if options.plot and options.plot.suffix.lower() not in ('.png', '.pdf'):
        raise InputError(f'--plot must end in .png or .pdf, unlike {options.plot}.')
    if options.plot and not find_spec('matplotlib'):
        raise InputError('--plot needs matplotlib. Install this package with its extra "plot".')
    if options.plot:
        require_writable(options.plot)
    if options.output:
        check_folder(options.output, [*inputs, *filter(None, [options.poses])])


def deliver(result: Result, options: ScoreOptions, folder: Path | None) -> int:
    """Save and print a result, and give the exit status."""
    missed = _missed_thresholds(result.summary, options)
    command = type(options).__name__.removesuffix('Options').lower()
    summary = result.summary | {
        'findings': [*missed, *result.summary['findings']],
        'passed': not (missed or result.summary['failure'] or _nothing_scored(result.summary)),
        'options': options.changed(),
        'command': shlex.join(['synthnav', command, *options.arguments()]),
        'evo_command': _evo_command(result.score) if folder else None,
    }
    result, saved_in = replace(result, summary=summary), None
    summary = summary | {'passed': False, 'evo_command': None}  # until everything is saved
    try:
        if folder:
            _save(result, folder)
            saved_in = folder
        if options.plot:
            from synthnav_ros.evaluation.report.plot import save_plot

            save_plot(result, options.plot)
        summary = result.summary
    finally:  # a full disk must not cost the score of a long run
        print(_json(summary) if options.json else describe(summary, saved_in), flush=True)
    return int(not summary['passed'])


def _json(summary: dict[str, Any]) -> str:
    return json.dumps(summary, indent=2, allow_nan=False)


def _nothing_scored(summary: dict[str, Any]) -> bool:
    depth = summary['depth']
    no_poses = not summary['matched'] and summary['coverage_basis'] != 'depth'
    return bool(no_poses or (depth and not depth['frames']))


def _missed_thresholds(summary: dict[str, Any], options: ScoreOptions) -> list[str]:
    ate, coverage, missed = summary['ate']['rmse'], summary['coverage'] or 0.0, []
    if options.max_ate is not None and (ate is None or ate > options.max_ate):
        value = 'unknown' if ate is None else f'{ate:.4g} {summary["ate"]["unit"]}'
        missed.append(f'ATE is {value}, which fails --max-ate {options.max_ate:g}.')
    whole = ''
    if summary['cut_short_at'] is not None and summary['coverage_basis'] != 'time':
        coverage, whole = coverage * summary['cut_short_at'], ' of the whole sequence'
    if coverage < (least := options.min_coverage or 0.0):
        missed.append(f'Coverage is {coverage:.4g}{whole}, which fails --min-coverage {least:g}.')
    return missed


def _save(result: Result, folder: Path) -> None:
    from synthnav_ros.evaluation.report.page import report_html

    replace_result(folder, {RESULT: _json(result.summary) + '\n', **_trajectory_texts(result)})
    # Last: the report reads frames, and a run's figures must outlive any trouble with those.
    write_text(folder / REPORT, report_html(result))


def _trajectory_texts(result: Result) -> dict[str, str]:
    score = result.score
    metric, unscaled = score.reference.metric, score.options.monocular
    texts = {
        'groundtruth.tum': tum_text(score.reference.truth, metric=metric),
        'estimate.tum': tum_text(_worth_saving(score), metric=not unscaled),
    }
    if result.final:
        texts['final.tum'] = tum_text(_worth_saving(result.final), metric=not unscaled)
    if score.pairs.truth and not _evo_can_pair(score):
        numbers_ns = np.arange(len(score.errors)) * SECOND_NS
        for name, poses in (('truth', score.pairs.truth), ('estimate', score.aligned)):
            paired = replace(poses, stamps_ns=numbers_ns)
            texts[f'paired_{name}.tum'] = tum_text(paired, metric=metric)
    return texts


def _worth_saving(score: Score) -> Trajectory:
    """The poses that were scored or, if their stamps are all wrong, those that came."""
    if score.pairs.truth or not score.track.outside:
        return score.track.poses
    return score.estimate.poses[score.estimate.poses.valid]


def _evo_can_pair(score: Score) -> bool:
    """Whether evo's own pairing and alignment of the two saved files are ours."""
    mode = score.alignment.mode
    if score.options.interpolate or mode not in _EVO_FLAGS or np.ptp(score.track.laps):
        return False
    if mode == 'origin':
        return len(score.rotation_errors_deg) > 0
    cross = [path.positions - path.positions.mean(axis=0) for path in score.pairs[:2]]
    strengths = np.linalg.svd(cross[0].T @ cross[1] / len(score.errors), compute_uv=False)
    return mode == 'none' or bool(strengths[1] > 1e-12 * max(strengths[0], 1.0))


def _evo_command(score: Score) -> str | None:
    if not score.pairs.truth:
        return None
    if not _evo_can_pair(score):
        return 'evo_ape tum paired_truth.tum paired_estimate.tum'
    flags = f'{_EVO_FLAGS[score.alignment.mode]} --t_max_diff {score.options.max_diff!r}'
    return f'evo_ape tum groundtruth.tum estimate.tum{flags}'
