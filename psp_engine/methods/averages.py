"""The plain averages as methods, for when one of them wins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from psp_engine.methods.tuned import Search, TunedMethod
from psp_engine.models.averages import TaskMean, ZScore
from psp_engine.models.base import Model
from psp_engine.searches.space import Dimension, Objective


@dataclass(frozen=True)
class _Average(TunedMethod):
    model: ClassVar[Model]

    def searches(self) -> list[Search]:
        return [Search(self.title, self.model)]

    def explore(self, objective: Objective, space: Sequence[Dimension], random: np.random.Generator) -> None:
        """There is nothing to tune, but the one trial's errors give the ranges."""
        objective(np.empty((1, 0)))

    def cost(self, search: Search) -> tuple[float, float]:
        return 1, 3e-7


@dataclass(frozen=True)
class TaskMeanMethod(_Average):
    title = "Task mean"
    model = TaskMean()


@dataclass(frozen=True)
class ZScoreMethod(_Average):
    title = "Student's z-score"
    model = ZScore()
