"""`synthnav bench`: check the plan, do the runs that are missing, compare them all."""

from __future__ import annotations

import logging
import shlex
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from synthnav_ros.core.errors import InputError
from synthnav_ros.core.interrupts import raise_if_interrupted
from synthnav_ros.core.jobs import Workers, open_workers
from synthnav_ros.core.options.benching import BenchOptions
from synthnav_ros.core.progress import ProgressLine
from synthnav_ros.formats.staging import staged, write_text
from synthnav_ros.runner.campaign import tables
from synthnav_ros.runner.campaign.attempt import LOG, Attempt, RunJob, attempt
from synthnav_ros.runner.campaign.comparison import Comparison, Row, Score
from synthnav_ros.runner.campaign.gate import Gate
from synthnav_ros.runner.campaign.matrix import Matrix, build_matrix
from synthnav_ros.runner.campaign.plan import read_plan
from synthnav_ros.runner.campaign.report import report_html
from synthnav_ros.runner.campaign.store import Store, read_baseline

_REPORT, _CSV, _LATEX = 'report.html', 'table.csv', 'table.tex'

log = logging.getLogger(__name__)


class Campaign:
    """Nothing starts, and nothing is written, until the whole plan has been checked."""

    def __init__(self, options: BenchOptions) -> None:
        self._options = options
        self._plan = read_plan(options.plan)
        self._store = Store(options.output)
        if options.baseline and options.baseline.resolve() == options.output.resolve():
            raise InputError('--baseline and -o are the same folder. Give -o a new one.')
        baseline = read_baseline(options.baseline) if options.baseline else []
        self._gate = Gate(self._plan.thresholds, baseline)
        self._matrix: Matrix = {}
        self._scores: dict[RunJob, Score] = {}
        self._undone = 0

    def run(self) -> int:
        """Give the exit status."""
        # One at a time by default: a SLAM system that is short of cores scores differently.
        with open_workers(self._options, self._plan.count, default=1) as workers:
            self._matrix = build_matrix(self._plan, workers)
            self._gate.check(list(self._matrix))
            if self._options.dry_run:
                for job in self._missing():
                    print(shlex.join(job.command))
                return 0
            # Staging locks the folder, and clears what a killed campaign's runs left in it.
            with staged(self._store.folder / _REPORT) as report, closing(workers):
                self._begin()
                self._execute(workers, self._missing(), report.parent)
                comparison, problems = self._conclude(report)
        print(tables.ranking_text(comparison))
        for problem in problems:
            log.error('%s', problem)
        log.info('Report: %s', self._store.folder / _REPORT)
        return int(bool(problems))

    def _begin(self) -> None:
        raise_if_interrupted()
        self._store.write_summary([], complete=False)
        for name in (_REPORT, _CSV, _LATEX):  # they would describe runs that are being replaced
            (self._store.folder / name).unlink(missing_ok=True)

    def _missing(self) -> dict[RunJob, Row]:
        """First runs first, so that trouble with any system or sequence shows early."""
        missing = {}
        for index in range(self._plan.rules.runs):
            for row, jobs in self._matrix.items():
                if score := self._store.finished(jobs[index]):
                    self._scores[jobs[index]] = score
                else:
                    missing[jobs[index]] = row
        log.info('Runs: %d to do, %d finished already.', len(missing), len(self._scores))
        return missing

    def _execute(self, workers: Workers, missing: dict[RunJob, Row], scratch: Path) -> None:
        jobs, progress = list(missing), ProgressLine()
        sent = jobs if self._options.scheduler else [replace(j, scratch=scratch) for j in jobs]
        total, frames = sum(job.frames for job in jobs), 0
        for number, end in enumerate(workers.map(attempt, sent), 1):
            job = jobs[end.position]
            outcome = end.value or Attempt(1, {LOG: str(end.error).encode(errors='replace')})
            self._scores[job], finished = self._store.save(job, outcome)
            self._undone += not finished
            frames += job.frames
            row = missing[job]
            verdict = tables.score_text(row, self._scores[job])
            log.info('%d/%d %s, run %s: %s', number, len(jobs), row.title, job.folder.name, verdict)
            progress.count('Running', frames, total)
        progress.clear()

    def _conclude(self, report: Path) -> tuple[Comparison, list[str]]:
        rows = [
            replace(row, scores=tuple(self._scores[job] for job in jobs))
            for row, jobs in self._matrix.items()
        ]
        comparison, problems = Comparison(rows), self._gate.breaches(rows)
        if self._undone:
            problems.insert(0, f'Runs that could not be done: {self._undone}. Run this again.')
        page = report_html(comparison, problems, self._gate.in_force, self._plan.text)
        report.write_text(page, encoding='utf-8', errors='backslashreplace')
        write_text(self._store.folder / _CSV, tables.csv_text(rows))
        write_text(self._store.folder / _LATEX, tables.latex_text(rows))
        facts = {'complete': not self._undone, 'ranks': comparison.ranks(), 'problems': problems}
        self._store.write_summary(rows, **facts)
        return comparison, problems
