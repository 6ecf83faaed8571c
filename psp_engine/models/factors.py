"""What every matrix factorisation learns, and the units that it learns in."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from psp_engine.arrays import Floats, Ints
from psp_engine.gradebook import KnownScores
from psp_engine.models.averages import Standings, ZScore
from psp_engine.models.base import Fitted

_LEAST_SPREAD = 1e-3


def _task_averages(known: KnownScores) -> Standings:
    return known.memo("task averages", lambda: ZScore(caution=3.0).fit(known))


@dataclass(frozen=True, eq=False)
class Units:
    """A fraction is the task's `centre` plus its `spread` times the model's value."""

    centres: Floats
    spreads: Floats

    @classmethod
    def raw(cls, known: KnownScores) -> "Units":
        return cls(np.zeros(known.shape[1]), np.ones(known.shape[1]))

    @classmethod
    def overall(cls, known: KnownScores, centred: bool = True) -> "Units":
        """One centre and one spread for all tasks, so that one range of λ suits every gradebook."""
        spread = known.memo("spread", lambda: max(_task_averages(known).spreads.mean(), _LEAST_SPREAD))
        return cls(np.full(known.shape[1], known.mean * centred), np.full(known.shape[1], spread))

    @classmethod
    def by_task(cls, known: KnownScores) -> "Units":
        """Z-scores, so that an erratic task does not drown out the steady ones."""
        averages = _task_averages(known)
        return cls(averages.means, np.maximum(averages.spreads, _LEAST_SPREAD))

    def encode(self, known: KnownScores) -> Floats:
        return (known.values - self.centres[known.columns]) / self.spreads[known.columns]

    def decode(self, values: Floats, columns: Ints) -> Floats:
        return self.centres[columns] + self.spreads[columns] * values


@dataclass(frozen=True, eq=False)
class Factors(Fitted):
    """Column 0 of `students` and `tasks` holds offsets, zero if the model has none; then come K factors.

    A prediction, in `units`, is the two offsets plus the dot product of the factors.
    """

    students: Floats
    tasks: Floats
    units: Units
    losses: Floats

    def predict(self, rows: Ints, columns: Ints) -> Floats:
        return self.units.decode(predict_cells(self.students, self.tasks, rows, columns), columns)

    def convergence(self) -> Floats:
        return self.losses


@njit(nogil=True, cache=True)
def predict_cells(students: Floats, tasks: Floats, rows: Ints, columns: Ints) -> Floats:
    predicted = np.empty(len(rows))
    for cell in range(len(rows)):
        row, column = rows[cell], columns[cell]
        total = students[row, 0] + tasks[column, 0]
        for k in range(1, students.shape[1]):
            total += students[row, k] * tasks[column, k]
        predicted[cell] = total
    return predicted
