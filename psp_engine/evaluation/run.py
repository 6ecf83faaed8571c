"""A run that can be watched and stopped: nested cross-validation beside the fit on all scores."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats, Ints
from psp_engine.errors import Cancelled
from psp_engine.evaluation.estimates import Estimates
from psp_engine.evaluation.feasibility import require_learnable
from psp_engine.evaluation.learner import Learner
from psp_engine.evaluation.result import RunResult, error_figures, percent_errors
from psp_engine.evaluation.settings import RunSettings
from psp_engine.gradebook import Gradebook, KnownScores, SideData
from psp_engine.models.averages import TaskMean, ZScore
from psp_engine.searches.evaluator import Candidate
from psp_engine.splits import deal_folds
from psp_engine.workers import Workers

BASELINES = {"task_mean": TaskMean(), "z_score": ZScore()}


@dataclass(frozen=True, eq=False)
class Progress:
    """`curve` has a row for each finished step, as in `RunResult.curve` but without `chosen`."""

    fraction: float
    seconds_left: float
    steps: int
    curve: pd.DataFrame


class Run:
    """Each fold repeats the whole search without its scores; all folds take each step together.

    So after any step there is a full result to keep. Creating a run only checks that it can be made.
    `progress` and `cancel` may be called from other threads while `execute` works.
    """

    def __init__(self, book: Gradebook, settings: RunSettings, workers: int | None = None) -> None:
        self.book, self.settings = book, settings
        self._method = settings.build_method()
        self._audit = settings.filter.apply(book)
        require_learnable(self._audit)
        self._side = SideData.of(book, settings.student_features, settings.task_features)
        self._known = KnownScores.from_book(book, self._side)
        self._workers = Workers(workers)
        kept = self._known.take(self._audit.keeps(self._known.rows, self._known.columns))
        self._plan = np.array(self._method.plan(kept)) * (settings.folds + 1) / self._workers.count
        self._curve: list[dict[str, Any]] = []
        self._clock: list[float] = []

    @property
    def expected_seconds(self) -> float:
        return float(self._plan.sum())

    def progress(self) -> Progress:
        clock, now = self._clock.copy(), time.perf_counter()
        done = max(len(clock) - 1, 0)
        spent, waited = (clock[-1] - clock[0], now - clock[-1]) if clock else (0.0, 0.0)
        # The plan counts as a second of evidence, so that one odd step does not swing the estimate.
        ahead = self._plan[done:] * (spent + 1) / (self._plan[:done].sum() + 1)
        left = ahead.sum() - min(waited, 0.9 * ahead[:1].sum())
        fraction = (spent + waited) / (spent + waited + left)
        return Progress(float(fraction), float(left), len(self._plan), pd.DataFrame(self._curve[:done]))

    def cancel(self) -> None:
        self._workers.cancel()

    def execute(self, on_step: Callable[[Progress], None] | None = None) -> RunResult:
        """Return the result, or after `cancel` the best so far; raise `Cancelled` if there is none."""
        self._clock.append(time.perf_counter())
        tests = self._test_cells()
        steps: list[list[Candidate]] = []
        # These threads only steer the searches. The workers do the fitting.
        with ThreadPoolExecutor(len(tests) + 1) as steering, self._workers:
            learners = [self._learner(hidden) for hidden in (np.empty(0, dtype=int), *tests)]
            try:
                for _ in self._plan:
                    steps.append(list(steering.map(Learner.advance, learners)))
                    self._curve.append(self._curve_row(steps[-1], learners, tests))
                    self._clock.append(time.perf_counter())
                    if on_step:
                        on_step(self.progress())
            except Cancelled:
                if not steps:
                    raise
        return self._result(steps, learners, tests)

    def _test_cells(self) -> list[Ints]:
        count = min(self.settings.folds, len(self._known))
        folds = deal_folds(self._known, count, self.settings.seed + 1) if count else np.empty(0)
        return [np.flatnonzero(folds == fold) for fold in range(count)]

    def _learner(self, hidden: Ints) -> Learner:
        visible = self.book.fitted.copy()
        visible[self._places(hidden)] = False
        learner = Learner(self._audit, self._side, visible, self.settings.seed)
        learner.begin(self._method, self._workers)
        return learner

    def _places(self, cells: Ints) -> tuple[Ints, Ints]:
        return self._known.rows[cells], self._known.columns[cells]

    def _curve_row(self, step: list[Candidate], learners: list[Learner], tests: list[Ints]) -> dict[str, Any]:
        row = {"label": step[0].label} | step[0].settings
        if not tests:
            return row
        predicted = np.concatenate(
            [
                learner.points(learner.fitted(candidate), *self._places(cells))
                for candidate, learner, cells in zip(step[1:], learners[1:], tests, strict=True)
            ]
        )
        errors = percent_errors(self.book, *self._places(np.concatenate(tests)), predicted)
        return row | error_figures(errors, _fold_numbers(tests))

    def _result(self, steps: list[list[Candidate]], learners: list[Learner], tests: list[Ints]) -> RunResult:
        chosen = [self._method.choose(candidates) for candidates in zip(*steps, strict=True)]
        unscored = np.nonzero(~self.book.fitted & self.book.fitted.any(axis=0))
        estimates = learners[0].estimates(chosen[0], *unscored)
        held_out = [estimates.take(np.empty(0, dtype=int))]
        baselines: dict[str, list[Floats]] = {name: [np.empty(0)] for name in BASELINES}
        for candidate, learner, cells in zip(chosen[1:], learners[1:], tests, strict=True):
            held_out.append(learner.estimates(candidate, *self._places(cells)))
            for name, model in BASELINES.items():
                baselines[name].append(learner.baseline(model, *self._places(cells)))
        trials = pd.concat([step[0].trials.assign(step=step[0].label) for step in steps], ignore_index=True)
        return RunResult(
            settings=self.settings,
            estimates=estimates,
            held_out=Estimates.join(held_out),
            folds=_fold_numbers(tests),
            baselines={name: np.concatenate(parts) for name, parts in baselines.items()},
            curve=pd.DataFrame(self._curve).assign(chosen=[step[0] is chosen[0] for step in steps]),
            chosen=chosen[0].settings,
            trials=trials.assign(rmse=trials["rmse"] * 100, mae=trials["mae"] * 100),
            convergence=learners[0].fitted(chosen[0]).convergence(),
            complete=len(steps) == len(self._plan),
            seconds=time.perf_counter() - self._clock[0],
        )


def _fold_numbers(tests: list[Ints]) -> Ints:
    return np.repeat(np.arange(len(tests)), [len(cells) for cells in tests])
