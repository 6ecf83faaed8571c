"""One whole tune-and-fit on the scores that it is allowed to see."""

from dataclasses import replace

import numpy as np

from psp_engine.arrays import Floats, Ints, Mask
from psp_engine.errors import RunError
from psp_engine.evaluation.estimates import Estimates
from psp_engine.filtering import FilterAudit
from psp_engine.gradebook import KnownScores, SideData
from psp_engine.methods.base import Method
from psp_engine.methods.ranges import predict_ranges
from psp_engine.models.averages import ZScore
from psp_engine.models.base import Fitted, Model
from psp_engine.searches.evaluator import Candidate
from psp_engine.splits import validation_folds
from psp_engine.workers import Workers

FALLBACK = ZScore(caution=1.0)


class Learner:
    """Hidden scores are dropped here, before scaling, so that nothing downstream can depend on them."""

    def __init__(self, audit: FilterAudit, side: SideData, visible: Mask, seed: int) -> None:
        self._book, self._seed = audit.book, seed
        self._scale = self._book.scale_from(visible)
        rows, columns = (np.ascontiguousarray(axis) for axis in np.nonzero(visible))
        fractions = self._book.points[rows, columns] / self._scale[columns]
        self.visible = KnownScores(rows, columns, fractions, self._book.shape, side)
        self.training = self.visible.take(audit.keeps(rows, columns))
        if len(self.training) < 2:
            raise RunError("Too few scores are left to learn from once some are set aside for testing.")
        self._audit = audit
        self._fallback = FALLBACK.fit(self.visible)
        self._fits: dict[Candidate, Fitted] = {}

    def begin(self, method: Method, workers: Workers) -> None:
        self._steps, self._workers = method.steps(self.training, workers, self._seed), workers

    def advance(self) -> Candidate:
        """Take the method's next step, and refit its best model on all the training scores."""
        candidate = next(self._steps)
        fitted = self._workers.call(lambda: candidate.model.fit(self.training, self._seed))
        self._fits[candidate] = fitted
        if np.isnan(fitted.predict(self.training.rows[:1], self.training.columns[:1])).any():
            # Settings at the edge of stability can pass validation and still diverge in the refit.
            candidate = replace(candidate, losses=np.full_like(candidate.losses, np.inf))
            self._fits[candidate] = fitted
        return candidate

    def fitted(self, candidate: Candidate) -> Fitted:
        return self._fits[candidate]

    def points(self, fitted: Fitted, rows: Ints, columns: Ints) -> Floats:
        return self._fractions(fitted, rows, columns) * self._scale[columns]

    def baseline(self, model: Model, rows: Ints, columns: Ints) -> Floats:
        """Predict points with a plain average of all the visible scores."""
        fractions = model.fit(self.visible).predict(rows, columns)
        return self.visible.clip(fractions, columns) * self._scale[columns]

    def estimates(self, candidate: Candidate, rows: Ints, columns: Ints) -> Estimates:
        predicted = self._fractions(self._fits[candidate], rows, columns)
        learned = self._audit.keeps(rows, columns)
        ranges = np.empty((2, len(rows)))
        for cells, evidence in (
            (learned, lambda: (candidate.cells, candidate.predicted)),
            (~learned, self._tried),
        ):
            if cells.any():
                ranges[:, cells] = predict_ranges(
                    self.visible, *evidence(), rows[cells], columns[cells], predicted[cells]
                )
        scale = self._scale[columns]
        low, high = ranges * scale
        return Estimates(self._book, rows, columns, predicted * scale, low, high, ~learned)

    def _fractions(self, fitted: Fitted, rows: Ints, columns: Ints) -> Floats:
        learned = self._audit.keeps(rows, columns)
        predicted = self._fallback.predict(rows, columns)
        predicted[learned] = fitted.predict(rows[learned], columns[learned])
        return self.visible.clip(predicted, columns)

    def _tried(self) -> tuple[KnownScores, Floats]:
        """Return validation cells and the fallback's predictions for them."""
        known, predicted = self.visible, np.full(len(self.visible), np.nan)
        for held in validation_folds(known, 5000, self._seed):
            predicted[held] = FALLBACK.fit(known.take(~held)).predict(known.rows[held], known.columns[held])
        tried = ~np.isnan(predicted)
        return known.take(tried), known.clip(predicted[tried], known.columns[tried])
