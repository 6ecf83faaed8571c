"""The ways to stand in for an excused or missed assessment, each tested on the classmates who sat it."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats
from psp_engine.errors import RunError
from psp_engine.evaluation import RunResult
from psp_engine.gradebook import CellState
from psp_engine.insights.grades import Ledger
from psp_engine.metrics import rmse

METHODS = {"reweight": "Reweighting", "z_score": "Z-score", "gak": "GAK", "grmf": "GRMF", "auto": "Auto"}
EXPLANATIONS = {
    "reweight": "The task is left out, so the student's other work takes its weight.",
    "z_score": "The student stands as far from the class's mean on this task as on the others.",
    "gak": "Matrix factorisation of the class's scores, tuned by a genetic search.",
    "grmf": "Robust matrix factorisation that also uses likeness between students and between tasks.",
    "auto": "A blend of the models that predict this class best.",
}
# The methods that take a run.
ESTIMATORS = tuple(METHODS)[1:]
FEWEST_TESTED = 3


def open_cells(ledger: Ledger) -> pd.DataFrame:
    """List the cells that could take a stand-in, the excused first and then the weightiest.

    The columns are `student`, `task` and `state`: "excused", "not handed in" or "zero".
    """
    book = ledger.book
    whole = Ledger.of(book, replace(ledger.setup, approved=()))
    states = {
        "excused": book.states == CellState.EXCUSED,
        "not handed in": whole.missed,
        "zero": whole.earned & (whole.marks == 0),
    }
    usable = book.fitted.any(axis=0) & ~ledger.scheme.bonus
    rank = np.select(list(states.values()), range(len(states)), len(states))
    rows, columns = np.nonzero((rank < len(states)) & usable)
    order = np.lexsort((columns, -whole.shares.max(axis=0)[columns], rank[rows, columns]))
    rows, columns = rows[order], columns[order]
    labels = {"student": book.students.index[rows], "task": book.tasks.index[columns]}
    return pd.DataFrame(labels | {"state": np.array(list(states))[rank[rows, columns]]})


def compare_options(ledger: Ledger, student: str, task: str, runs: Mapping[str, RunResult]) -> pd.DataFrame:
    """Set reweighting beside the estimate of each run, by method name.

    The columns are `points`, its range `low` to `high`, the `error` (RMSE in points on `tested`
    classmates' marks for this task, each hidden from the method), and the `grade` so far with its `letter`.
    """
    book, row, column = ledger.book, ledger.row_of(student), ledger.column_of(task)
    real_marks = np.where(ledger.earned | ledger.missed, ledger.marks, np.nan)
    neutral = ledger.scheme.neutral_marks(real_marks, column) * book.scale[column]
    neutral[row] = ledger.scheme.neutral_marks(ledger.marks[[row]], column)[0] * book.scale[column]
    if np.isnan(neutral[row]):
        raise RunError("This student has no other marks that count, so there is nothing to base a mark on.")
    tested = ledger.earned[:, column] & ~np.isnan(neutral) & (np.arange(len(neutral)) != row)
    guesses = {"reweight": (neutral, np.nan, np.nan)}
    for name, run in runs.items():
        if run.book.digest != book.digest:
            raise RunError("That run was made on another version of the gradebook.")
        predicted, low, high = (_column(run, field, column) for field in ("predicted", "low", "high"))
        guesses[name] = (predicted, low[row], high[row])
        tested &= ~np.isnan(predicted)
    options = {}
    for name, (predicted, low, high) in guesses.items():
        points, marks = round(float(predicted[row]), 2), ledger.marks[[row]]
        marks[0, column] = np.nan if name == "reweight" else points / book.scale[column]
        errors = (predicted - book.points[:, column])[tested]
        error = rmse(errors) if len(errors) >= FEWEST_TESTED else np.nan
        options[name] = (points, low, high, error, len(errors), ledger.scheme.percent(marks)[0])
    table = pd.DataFrame.from_dict(
        options, "index", columns=["points", "low", "high", "error", "tested", "grade"]
    )
    table = table.dropna(subset="points").rename_axis("method")
    return table.assign(letter=ledger.setup.policy.letters_for(table["grade"].to_numpy()))


def _column(run: RunResult, field: str, column: int) -> Floats:
    """Gather one task's estimates, none of which saw the score in its own cell."""
    values = np.full(run.book.shape[0], np.nan)
    for estimates in (run.estimates, run.held_out):
        cells = estimates.columns == column
        values[estimates.rows[cells]] = getattr(estimates, field)[cells]
    return values
