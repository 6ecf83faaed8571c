"""One gradebook's outcome, student by student. Nothing here is shown until it is pooled into a term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats, Ints
from psp_engine.gradebook import Gradebook
from psp_engine.insights import CourseSetup, Ledger, forecast, task_statistics
from psp_engine.insights.groups import SMALLEST_GROUP
from psp_engine.insights.outline import time_order

ACTUAL, FORECAST, SO_FAR = "actual", "forecast", "so far"
_STAYERS = 2 / 3
_LEAST_TO_COME = 0.01


@dataclass(frozen=True, eq=False)
class Section:
    """The arrays have an entry for each student for whom any work counts.

    Args:
        basis: Whether `grades` and `risks` are `ACTUAL`, a `FORECAST`, or `SO_FAR` in a running course
            whose file lists no work to come.
        due: How many tasks each student should have handed in by now.
        done: How many of those have a mark above zero.
        tasks: The `task_statistics`.
    """

    basis: str
    grades: Floats
    risks: Floats
    due: Ints
    done: Ints
    tasks: pd.DataFrame

    @classmethod
    def of(cls, book: Gradebook, setup: CourseSetup, history: Sequence[Gradebook], seed: int) -> "Section":
        ledger, finished = Ledger.of(book, setup), setup.blanks.ended
        basis, grades = ACTUAL if finished else SO_FAR, ledger.current
        risks: Floats = setup.policy.fails(grades) * 1.0
        if not finished and (setup.policy.unlisted or (ledger.shares * ledger.to_come).any()):
            outlook = forecast(book, history, seed=seed, setup=setup)
            basis, grades, risks = FORECAST, outlook.final, outlook.risk
        due = (ledger.earned | ledger.missed) & ledger.past & ~ledger.scheme.bonus
        tasks = task_statistics(ledger)
        tasks["often_missed"] &= ledger.missed.sum(axis=0) >= SMALLEST_GROUP
        graded = ~np.isnan(grades)
        done = due & (ledger.marks > 0)
        return cls(
            basis, grades[graded], risks[graded], due[graded].sum(axis=1), done[graded].sum(axis=1), tasks
        )


def looks_finished(book: Gradebook, setup: CourseSetup) -> bool:
    """Whether next to none of the grade is still to come.

    Where many leave, most of the class never does the last tasks. Such a task is over if it has marks
    for most of those who did the latest task that is known to be over.
    """
    if setup.blanks.ended or setup.policy.unlisted:
        return setup.blanks.ended
    ledger = Ledger.of(book, CourseSetup(blanks=setup.blanks))
    to_come = ledger.to_come
    order = time_order(book, ledger.past)[: ledger.past.sum()]
    if len(order) and (stayers := ledger.earned[:, order[-1]]).any():
        over = ledger.earned[stayers].mean(axis=0) >= _STAYERS
        over &= (ledger.blank_rules["reason"] != "not due yet").to_numpy()
        to_come = (to_come & ~over) | ledger.handed_in
    return bool((ledger.shares * to_come).sum(axis=1).mean() < _LEAST_TO_COME)
