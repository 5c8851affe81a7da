"""In plain words, when a score should not be believed, and what to do."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from synthnav_ros.core.arrays import Ints
from synthnav_ros.core.stamps import SECOND_NS, format_seconds
from synthnav_ros.evaluation.comparison import Score
from synthnav_ros.evaluation.coverage import count_answered
from synthnav_ros.evaluation.diagnosis import wrong_clock, wrong_convention
from synthnav_ros.evaluation.inputs import Estimate, Reference
from synthnav_ros.evaluation.metrics import median
from synthnav_ros.evaluation.playback import Playback
from synthnav_ros.evaluation.wording import percent

LOW_COVERAGE = 0.9
_NEAR_SPREAD = 0.5
_WRONG_SCALE = 0.05
_MANY = 0.1
_ENDINGS = {
    'stopped': 'Playback was stopped',
    'consumer_gone': 'The system left',
    'error': 'The player failed',
}


def of_score(score: Score, summary: dict[str, Any], *, known_metric: bool = False) -> list[str]:
    """What the poses show. `known_metric`: the system is known not to be monocular."""
    found = [*score.estimate.findings]
    if score.pairs.truth:
        found += [*_coverage(score, summary), *_fit(score, summary, known_metric=known_metric)]
        found += _pairing(score, summary['poses'])
    else:
        found.append(_nothing_matched(score))
    found += [*_losses(score), *_resets(score, summary), *stamp_order(score.estimate, 'estimate')]
    return [*found, *filter(None, [wrong_clock(score), wrong_convention(score)])]


def of_playback(playback: Playback, reference: Reference) -> Iterator[str]:
    """What the player's status shows."""
    end, sent = playback.end, playback.count_sent
    if playback and end is None:
        yield f'The run was cut short: scoring ended after {sent} frames, before playback did.'
    if end and end.reason != 'end':
        ending = _ENDINGS.get(end.reason, 'Playback ended')
        yield f'{ending} before the end of the sequence, so the run was cut short.'
    if playback.missed:
        yield (
            f'The evaluator joined late, after {playback.missed} frames, which count as lost. '
            'Start it before the player.'
        )
    if playback.overrun:
        yield (
            f'The evaluator fell behind and missed {playback.overrun} frames, which count as lost '
            'through no fault of the system. Play more slowly, or free a core.'
        )
    if end and end.timeouts:
        yield (
            f'The system left {end.timeouts} frames unanswered until the lock-step time-out. If '
            'it was only slow, raise --lockstep-timeout.'
        )
    if end and end.damaged:
        yield f'{end.damaged} damaged frames were skipped. `synthnav check` lists them.'
    frames = reference.sequence
    if playback and frames and (unplayed := playback.count_unplayed(frames.stamps_ns)):
        yield (
            f"{unplayed} of the sequence's {len(frames)} frames were skipped or never played; "
            'the score says nothing of them.'
        )


def stamp_order(estimate: Estimate, name: str) -> Iterator[str]:
    """Where stamps repeat or go back."""
    stamps_ns = estimate.poses.stamps_ns
    steps_ns = np.diff(stamps_ns)

    def where(rows: Ints) -> str:
        row = rows[0] + 1
        return (
            f'{_how_often(len(rows))} at {estimate.where(row)} ({format_seconds(stamps_ns[row])})'
        )

    if len(repeats := np.flatnonzero(steps_ns == 0)):
        whole = ' They are whole seconds: the fraction was dropped.'
        yield (
            f'The {name} has duplicate stamps: they repeat {where(repeats)}.'
            + whole * (not (stamps_ns % SECOND_NS).any())
        )
    if len(back := np.flatnonzero(steps_ns < 0)):
        yield (
            f"The {name}'s stamps go backwards {where(back)}. If it joins several runs, score "
            'each by itself.'
        )


def _how_often(count: int) -> str:
    return 'once,' if count == 1 else f'{count} times, first'


def _nothing_matched(score: Score) -> str:
    stamps_ns, track = score.estimate.poses.stamps_ns, score.track
    if not len(stamps_ns):
        return 'The system gave no pose. Check its log, and the name of its topic or file.'
    if track.invalid + track.frozen == len(stamps_ns):
        return f'None of the {len(stamps_ns)} poses is valid.'

    def span(values_ns: Ints) -> str:
        return f'{values_ns.min() / SECOND_NS:.3f} to {values_ns.max() / SECOND_NS:.3f} s'

    played = score.playback
    return (
        f'No pose has a true one within {score.options.max_diff:g} s. The estimate runs from '
        f'{span(stamps_ns)}, and the truth from {span(score.reference.truth.stamps_ns)}'
        + (f', played as {span(played.stamps_ns())}.' if played else '.')
        + ' Where they overlap, try --interpolate.'
    )


def _coverage(score: Score, summary: dict[str, Any]) -> Iterator[str]:
    share, gap_s = summary['coverage'], summary['longest_gap_s']
    if share is None or share >= LOW_COVERAGE:
        yield from _brief_losses(score)
        return
    frames = score.reference.sequence
    frame_ns = median(np.diff(frames.stamps_ns)) if frames else SECOND_NS / 10
    sparse = median(np.diff(score.track.clock_ns)) > 2 * frame_ns
    sparse &= not (score.options.keyframes or score.estimate.whole)
    yield (
        f'Low coverage: only {percent(share)} was tracked'
        + (f', with a gap of {gap_s:.2f} s' if gap_s else '')
        + '. The errors are of that part alone, and losing track can make them smaller: compare '
        'only runs of like coverage.' + ' If the poses are keyframes, add --keyframes.' * sparse
    )
    if score.coverage.basis == 'sequence':
        yield (
            "No player was heard on playback/status, so coverage is of all the sequence's frames. "
            'If fewer were played, give watch the same selection; if `synthnav play` ran, the same '
            'namespace.'
        )


def _brief_losses(score: Score) -> Iterator[str]:
    """Coverage by time forgives every loss of up to 1 s, however many there are."""
    coverage, frames = score.coverage, score.reference.sequence
    if coverage.basis != 'time' or score.options.keyframes or score.estimate.whole:
        return
    advice = (
        ', though coverage, which counts each pose for up to 1 s, is high. The errors leave those '
        'parts out. If the poses are keyframes, add --keyframes.'
    )
    span_ns, lost_ns = coverage.end_ns - coverage.zero_ns, int(np.diff(coverage.gaps_ns).sum())
    if frames:
        answered = count_answered(frames.stamps_ns, score.track, score.options)
        if answered < LOW_COVERAGE * len(frames):
            yield f"Only {answered} of the sequence's {len(frames)} frames have a pose{advice}"
    elif lost_ns > (1 - LOW_COVERAGE) * span_ns:
        yield f'Gaps between poses take up {percent(lost_ns / span_ns)} of the time{advice}'


def _fit(score: Score, summary: dict[str, Any], *, known_metric: bool) -> Iterator[str]:
    moments, unit, mode, ate = score.moments, score.unit, score.alignment.mode, summary['ate']
    if moments.count < 3:
        yield f'Only {moments.count} poses are matched: the alignment is under-constrained.'
        return
    if moments.shape == 'motionless':
        yield 'The truth is motionless, so ATE is drift from a standstill, and scale is unknown.'
        return
    if moments.shape == 'straight' and mode in ('se3', 'sim3'):
        yield (
            'The true path is straight, so the alignment is under-constrained: ATE holds, and '
            'rotation error leaves out any constant roll about the path.'
        )
    if mode == 'yaw' and score.reference.sequence and not score.reference.sequence.z_up:
        yield 'Yaw alignment takes z to be up, which is not known of this truth. Use --align se3.'
    scaled_ate, scale = moments.rmse(moments.fit('sim3')), moments.fitted_scale
    off = scale and abs(scale - 1) > _WRONG_SCALE and scaled_ate < _NEAR_SPREAD * moments.spread
    off = off and scaled_ate < 0.8 * moments.rmse(moments.fit('se3'))
    if off and scale and (mode != 'sim3' or (known_metric and score.reference.metric)):
        yield (
            f'The estimate is at the wrong scale: {1 / scale:.4g} times the truth. For a metric '
            'system, check the depth unit or the baseline; for a monocular one, add --monocular '
            'or --align sim3.'
        )
    elif ate['rmse'] > _NEAR_SPREAD * moments.spread:
        yield (
            f'ATE ({ate["rmse"]:.3g} {unit}) is near or above the spread of the truth '
            f'({moments.spread:.3g} {unit}), which a system that never moved would score. '
            'Treat the run as failed.'
        )


def _pairing(score: Score, counts: dict[str, int]) -> Iterator[str]:
    matched, valid = len(score.pairs.rows), len(score.track.rows)
    if counts['unmatched'] > _MANY * valid and matched < LOW_COVERAGE * len(score.reference.truth):
        advice = " --interpolate pairs those in the truth's short gaps."
        yield (
            f'{counts["unmatched"]} of {valid} poses have no partner in the truth and are not '
            'scored.' + advice * (not score.options.interpolate)
        )
    if counts['repeated_partner'] > _MANY * matched:
        yield (
            f'{counts["repeated_partner"]} of {matched} matches share their partner with another. '
            'Use --interpolate in place of a wide --max-diff.'
        )


def _losses(score: Score) -> Iterator[str]:
    if score.track.invalid:
        yield f'{score.track.invalid} poses have NaN or a zero quaternion, and count as lost.'
    if score.track.frozen:
        yield (
            f'{score.track.frozen} poses are frozen, or the identity, while the truth moves, and '
            'count as lost.'
        )
    if score.estimate.poses.rotations is None:
        yield 'The estimate has no unit quaternions, so only its positions are scored.'


def _resets(score: Score, summary: dict[str, Any]) -> Iterator[str]:
    if count := summary['resets']:
        first_s = score.seconds(score.track.clock_ns[score.track.resets])[0]
        yield (
            f'The map was reset {_how_often(count)} at {first_s:.2f} s. One alignment cannot fit '
            'separate maps: see the score of each segment.'
        )
