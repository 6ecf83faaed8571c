"""Take a bounded part of a gradebook, and set scores aside before anything is scaled or fitted."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats, Mask
from psp_engine.errors import RunError
from psp_engine.evaluation.feasibility import require_learnable
from psp_engine.evaluation.result import error_figures
from psp_engine.experiments.base import Experiment
from psp_engine.experiments.synthetic import stand_in_class
from psp_engine.filtering import DEFAULT_FILTER
from psp_engine.gradebook import Gradebook, KnownScores, SideData
from psp_engine.methods.base import Method
from psp_engine.methods.options import require_counts
from psp_engine.models.averages import TaskMean
from psp_engine.models.base import Fitted, Model
from psp_engine.splits import validation_folds
from psp_engine.workers import Workers

_MOST_TASKS = 60
_FEWEST_STUDENTS = 5


@dataclass(frozen=True, eq=False)
class Split:
    """Searches and fits get `training`. Only `errors` reads `test`."""

    training: KnownScores
    test: KnownScores

    @classmethod
    def hiding(cls, book: Gradebook, hidden: Mask, side: SideData | None = None) -> "Split":
        """`hidden` marks some of the book's scores, in row order."""
        visible = book.fitted.copy()
        visible[book.fitted] = ~hidden
        fractions = np.where(book.fitted, book.points / book.scale_from(visible), np.nan)
        known = KnownScores.from_table(fractions, side or SideData.of(book))
        return cls(known.take(~hidden), known.take(hidden))

    def errors(self, fitted: Fitted) -> Floats:
        """Return predicted minus actual for each test score, in percent."""
        predicted = fitted.predict(self.test.rows, self.test.columns)
        return 100 * (self.training.clip(predicted, self.test.columns) - self.test.values)

    def errors_of(self, model: Model, seed: int = 0) -> Floats:
        return self.errors(model.fit(self.training, seed))


@dataclass(frozen=True, kw_only=True)
class SplitExperiment(Experiment[Gradebook]):
    """An experiment that learns from some of a gradebook's scores and is tested on others.

    Args:
        most_scores: With more scores than this, use a random sample of the students.
        test_scores: Hide fifths of the scores in turn, until this many have been tested.
        student_features, task_features: The side columns that GRMF's graphs may use.
    """

    most_scores: int = 2000
    test_scores: int = 1
    student_features: tuple[str, ...] = ()
    task_features: tuple[str, ...] = ()

    def splits(self, book: Gradebook | None) -> tuple[list[Split], str]:
        """Return the splits, and a description of what they were made from."""
        require_counts(most_scores=self.most_scores, test_scores=self.test_scores)
        book = book or stand_in_class()
        require_learnable(DEFAULT_FILTER.apply(book))
        part = excerpt(book, self.most_scores, self.seed)
        side = SideData.of(part, self.student_features, self.task_features)
        folds = validation_folds(KnownScores.from_book(part), self.test_scores, self.seed + 1)
        return [Split.hiding(part, hidden, side) for hidden in folds], describe(part, book)


def excerpt(book: Gradebook, most_scores: int, seed: int) -> Gradebook:
    """Keep the fullest tasks, and students in a random order until their scores reach `most_scores`."""
    task_counts = book.fitted.sum(axis=0)
    tasks = np.sort(np.argsort(-task_counts, kind="stable")[: min(_MOST_TASKS, np.sum(task_counts > 0))])
    counts = book.fitted[:, tasks].sum(axis=1)
    students = np.random.default_rng(seed).permutation(np.flatnonzero(counts))
    enough = int(np.searchsorted(np.cumsum(counts[students]), most_scores)) + 1
    students = students[: max(enough, _FEWEST_STUDENTS)]
    scores, states = book.scores.iloc[students, tasks], book.states[np.ix_(students, tasks)]
    return book.replace(scores=scores, states=states, records=None)


def describe(part: Gradebook, whole: Gradebook) -> str:
    used, scores = part.fitted.sum(), whole.fitted.sum()
    amount = f"{used:,} scores" if used == scores else f"a sample of {used:,} of its {scores:,} scores"
    students, tasks = part.active_students.sum(), part.started_tasks.sum()
    return f"{whole.title}: {amount}, from {students:,} students on {tasks:,} tasks."


def pooled(errors: Sequence[Floats]) -> dict[str, float]:
    """Return `rmse`, `mae` and `spread` over the errors of several splits."""
    folds = np.repeat(np.arange(len(errors)), [len(fold) for fold in errors])
    return error_figures(np.concatenate(errors), folds)


def task_mean_figures(splits: Sequence[Split]) -> dict[str, float]:
    return pooled([split.errors_of(TaskMean()) for split in splits])


def errors_by_k(method: Method, splits: Sequence[Split], workers: Workers, seed: int) -> pd.DataFrame:
    """Tune each of the method's steps inside each split's training scores, then test what it found."""
    rows = []
    for candidates in zip(*(method.steps(split.training, workers, seed) for split in splits), strict=True):
        require_stable(*(candidate.loss for candidate in candidates))
        errors = [split.errors_of(found.model, seed) for split, found in zip(splits, candidates, strict=True)]
        rows.append({"k": candidates[0].settings["k"]} | pooled(errors))
    return pd.DataFrame(rows)


def require_stable(*losses: float) -> None:
    if not np.isfinite(losses).all():
        raise RunError("Every fit diverged, so there is no result. Try a smaller learning rate β.")
