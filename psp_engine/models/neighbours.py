"""The mean score of similar students."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from psp_engine.arrays import Floats, Ints
from psp_engine.gradebook import KnownScores
from psp_engine.models.base import Fitted, Model
from psp_engine.models.graphs import score_profiles


@dataclass(frozen=True)
class NeighbourMean(Model):
    """Average the task's score over the `neighbours` nearest students who have one.

    Students are compared by their level and leading factors, which also works for two who share no
    task. A task without scores gets the mean of all scores.
    """

    neighbours: int = 10

    def fit(self, known: KnownScores, seed: int = 0) -> "Neighbourhoods":
        return Neighbourhoods(known, score_profiles(known), self.neighbours)


@dataclass(frozen=True, eq=False)
class Neighbourhoods(Fitted):
    known: KnownScores
    profiles: Floats
    neighbours: int

    def predict(self, rows: Ints, columns: Ints) -> Floats:
        known, predicted = self.known, np.full(len(rows), self.known.mean)
        groups = (_by_task(known.columns, known.shape[1]), _by_task(columns, known.shape[1]))
        for scored, wanted in zip(*groups, strict=True):
            if len(scored) and len(wanted):
                places = list(range(1, min(self.neighbours, len(scored)) + 1))
                tree = KDTree(self.profiles[known.rows[scored]])
                nearest = tree.query(self.profiles[rows[wanted]], places)[1]
                predicted[wanted] = known.values[scored][nearest].mean(axis=1)
        return predicted


def _by_task(columns: Ints, tasks: int) -> list[Ints]:
    return np.split(np.argsort(columns, kind="stable"), np.cumsum(np.bincount(columns, minlength=tasks))[:-1])
