"""One whole tune-and-fit on the scores that it is allowed to see."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats, Ints, Mask
from psp_engine.errors import RunError
from psp_engine.evaluation.estimates import Estimates
from psp_engine.filtering import FilterAudit
from psp_engine.gradebook import KnownScores, SideData
from psp_engine.methods.base import Method
from psp_engine.methods.ranges import predict_ranges
from psp_engine.methods.tuned import TunedMethod
from psp_engine.models.averages import ZScore
from psp_engine.models.base import Fitted, Model
from psp_engine.searches.checkpoint import Checkpoint
from psp_engine.searches.evaluator import Candidate
from psp_engine.splits import validation_folds
from psp_engine.workers import Workers

FALLBACK = ZScore(caution=1.0)
_SLICE = 500_000


@dataclass(frozen=True, eq=False)
class Refit:
    """A candidate's model, fitted to all the training scores."""

    candidate: Candidate
    fitted: Fitted


@dataclass(frozen=True, eq=False)
class Step:
    """What the latest step found, and the choice among all so far: None while every fit has diverged."""

    latest: Refit
    chosen: Refit | None


class Learner:
    """Hidden scores are dropped here, before scaling, so that nothing downstream can depend on them."""

    def __init__(self, audit: FilterAudit, side: SideData, visible: Mask, seed: int) -> None:
        self._book, self._audit, self._seed = audit.book, audit, seed
        self._scale = self._book.scale_from(visible)
        rows, columns = (np.ascontiguousarray(axis) for axis in np.nonzero(visible))
        fractions = self._book.points[rows, columns] / self._scale[columns]
        self.visible = KnownScores(rows, columns, fractions, self._book.shape, side)
        kept = audit.keeps(rows, columns)
        self.training = self.visible if kept.all() else self.visible.take(kept)
        if len(self.training) < 2:
            raise RunError("Too few scores are left to learn from once some are set aside for testing.")
        self._fallback = FALLBACK.fit(self.visible)

    def steps(self, method: Method, workers: Workers, checkpoint: Checkpoint | None = None) -> Iterator[Step]:
        """Follow the method's steps, refitting what each finds. Only the chosen fit is kept."""

        def refit(candidate: Candidate) -> Refit:
            return Refit(candidate, workers.call(lambda: candidate.model.fit(self.training, self._seed)))

        sound: list[Candidate] = []
        chosen = None
        resumable = {"checkpoint": checkpoint} if checkpoint and isinstance(method, TunedMethod) else {}
        for candidate in method.steps(self.training, workers, self._seed, **resumable):
            latest = refit(candidate)
            # Settings at the edge of stability can pass validation and still diverge in the refit.
            probe = latest.fitted.predict(self.training.rows[:1], self.training.columns[:1])
            if np.isfinite(candidate.loss) and np.isfinite(probe).all():
                # The trials are bulky, and only the step's own reader needs them.
                sound.append(replace(candidate, trials=pd.DataFrame()))
                choice = method.choose(sound)
                if choice is sound[-1]:
                    chosen = Refit(choice, latest.fitted)
                elif chosen is None or choice is not chosen.candidate:
                    chosen = refit(choice)
            yield Step(latest, chosen)

    def points(self, fitted: Fitted, rows: Ints, columns: Ints) -> Floats:
        return self._fractions(fitted, rows, columns) * self._scale[columns]

    def baseline(self, model: Model, rows: Ints, columns: Ints) -> Floats:
        """Predict points with a plain average of all the visible scores."""
        fractions = model.fit(self.visible).predict(rows, columns)
        return self.visible.clip(fractions, columns) * self._scale[columns]

    def estimates(
        self, refit: Refit, rows: Ints, columns: Ints, map: Callable[..., Iterable[None]] = map
    ) -> Estimates:
        """Work in slices, through `map`: a large transcript has many million blanks."""
        points, less_certain = np.empty((3, len(rows))), ~self._audit.keeps(rows, columns)
        evidence = {False: (refit.candidate.cells, refit.candidate.predicted)}
        if less_certain.any():
            evidence[True] = self._try_fallback()

        def fill(start: int) -> None:
            part = slice(start, start + _SLICE)
            students, tasks = rows[part].astype(int), columns[part].astype(int)
            predicted, *ends = points[:, part]
            predicted[:] = self._fractions(refit.fitted, students, tasks)
            for doubtful, tried in evidence.items():
                if (cells := less_certain[part] == doubtful).any():
                    wanted = students[cells], tasks[cells], predicted[cells]
                    ends[0][cells], ends[1][cells] = predict_ranges(self.visible, *tried, *wanted)
            points[:, part] *= self._scale[tasks]

        list(map(fill, range(0, len(rows), _SLICE)))
        return Estimates(self._book, rows, columns, points[0], points[1], points[2], less_certain)

    def _fractions(self, fitted: Fitted, rows: Ints, columns: Ints) -> Floats:
        """The fallback stands in where the filter kept a student's or task's own scores from the model."""
        students = self._audit.kept_students | (self.visible.student_counts == 0)
        tasks = self._audit.kept_tasks | (self.visible.task_counts == 0)
        modelled = students[rows] & tasks[columns]
        predicted = self._fallback.predict(rows, columns)
        predicted[modelled] = fitted.predict(rows[modelled], columns[modelled])
        return self.visible.clip(predicted, columns)

    def _try_fallback(self) -> tuple[KnownScores, Floats]:
        """Return validation cells and the fallback's predictions for them."""
        known, predicted = self.visible, np.full(len(self.visible), np.nan)
        for held in validation_folds(known, 5000, self._seed):
            predicted[held] = FALLBACK.fit(known.take(~held)).predict(known.rows[held], known.columns[held])
        tried = ~np.isnan(predicted)
        return known.take(tried), known.clip(predicted[tried], known.columns[tried])
