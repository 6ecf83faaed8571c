"""The plain averages as methods, for when one of them wins."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from psp_engine.gradebook import KnownScores
from psp_engine.methods.base import Method
from psp_engine.models.averages import TaskMean, ZScore
from psp_engine.models.base import Model
from psp_engine.searches.evaluator import BatchEvaluator, Candidate, Validation
from psp_engine.splits import validation_folds
from psp_engine.workers import Workers


@dataclass(frozen=True)
class _Average(Method):
    model: ClassVar[Model]

    def plan(self, known: KnownScores) -> list[float]:
        return [0.01 + 3e-7 * len(known)]

    def steps(self, known: KnownScores, workers: Workers, seed: int) -> Iterator[Candidate]:
        validation = Validation.holding_out(known, validation_folds(known, 5000, seed))
        evaluator = BatchEvaluator(self.model, [], validation, workers, seed)
        evaluator(np.empty((1, 0)))
        yield evaluator.candidate(self.title)


@dataclass(frozen=True)
class TaskMeanMethod(_Average):
    title = "Task mean"
    model = TaskMean()


@dataclass(frozen=True)
class ZScoreMethod(_Average):
    title = "Student's z-score"
    model = ZScore()
