"""The models that Auto tries. Each predicts the same known scores without having seen them."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from psp_engine.arrays import Floats, Mask
from psp_engine.gradebook import KnownScores
from psp_engine.methods.averages import ZScoreMethod
from psp_engine.methods.base import Method
from psp_engine.methods.gak import Gak
from psp_engine.methods.grmf import Grmf
from psp_engine.models.base import Model
from psp_engine.models.corrections import Correction, KernelCorrection, TreeCorrection
from psp_engine.models.lessons import FOLDS, MOST_LESSONS, Lessons, pick_lessons
from psp_engine.splits import deal_folds
from psp_engine.workers import Workers

# Beyond this many cells, the trees take a quarter of a run or more, for a very small gain.
_MOST_CELLS_FOR_TREES = 1_000_000


@dataclass(frozen=True)
class Member(ABC):
    """`trust` is its share of the blend before the class's own scores have had their say."""

    label: str
    trust: float

    @abstractmethod
    def cost(self, known: KnownScores) -> float:
        """Return the rough core-seconds of `audition` and one more fit."""

    @abstractmethod
    def audition(self, known: KnownScores, workers: Workers, seed: int) -> tuple[Model, Floats]:
        """Return the model, and its predictions for the scores that `pick_lessons` picks."""


@dataclass(frozen=True)
class _Searched(Member):
    """Another method's choice of settings, tried by cross-validation."""

    method: Method

    def cost(self, known: KnownScores) -> float:
        return 1.5 * sum(self.method.plan(known))

    def audition(self, known: KnownScores, workers: Workers, seed: int) -> tuple[Model, Floats]:
        model = self.method.choose(list(self.method.steps(known, workers, seed))).model
        cells = known.take(picked := pick_lessons(known, seed))
        # A sample that is a small part of its students' scores can be set aside all at once.
        share = len(cells) / known.student_counts[cells.student_counts > 0].sum()
        count = min(math.ceil(FOLDS * share), len(cells))
        folds, predicted = deal_folds(cells, count, seed), np.empty(len(cells))

        def attempt(held: Mask) -> None:
            rest = np.ones(len(known), dtype=bool)
            rest[picked[held]] = False
            predicted[held] = model.fit(known.take(rest), seed).predict(cells.rows[held], cells.columns[held])

        workers.map(attempt, [folds == fold for fold in range(count)])
        return model, predicted


@dataclass(frozen=True)
class _Correlations(Member):
    def cost(self, known: KnownScores) -> float:
        fits = 8 * FOLDS if len(known) <= FOLDS * MOST_LESSONS else 3
        scores_each = min(len(known) / np.count_nonzero(known.student_counts), 100)
        return fits * (
            0.003 + 3e-8 * scores_each * len(known) + 1.5e-6 * known.shape[1] * min(known.shape[1], 1000)
        )

    def audition(self, known: KnownScores, workers: Workers, seed: int) -> tuple[Model, Floats]:
        lessons = workers.call(lambda: Lessons.of(known, seed))
        return lessons.model, lessons.expected


@dataclass(frozen=True)
class _Corrected(Member):
    model: Correction
    seconds_a_lesson: float

    def cost(self, known: KnownScores) -> float:
        return 0.03 + self.seconds_a_lesson * min(len(known), MOST_LESSONS) + 1e-6 * len(known)

    def audition(self, known: KnownScores, workers: Workers, seed: int) -> tuple[Model, Floats]:
        return self.model, workers.call(lambda: self.model.fit(known, seed)).held_out


def members_for(shape: tuple[int, int]) -> list[Member]:
    """The strongest come early, so that a run that is stopped already has a good result."""
    trees = [_Corrected("Decision trees", 0.4, TreeCorrection(), 5e-5)]
    return [
        _Searched(ZScoreMethod.title, 0.0, ZScoreMethod()),
        _Correlations("Related tasks", 0.1),
        _Corrected("Similar cases", 0.4, KernelCorrection(), 1e-5),
        *(trees if math.prod(shape) <= _MOST_CELLS_FOR_TREES else []),
        _Searched(Gak.title, 0.05, Gak(ks=(8,), generations=2)),
        _Searched(Grmf.title, 0.05, Grmf(ks=(2,), rounds=1)),
    ]
