"""Scores so far from what the rest of the gradebook suggests that they may be entry slips."""

import numpy as np
import pandas as pd

from psp_engine.gradebook import CellState, Gradebook
from psp_engine.insights.tasks.percents import FEWEST_MARKS, percents, standing_elsewhere

# A surprise is this many of the task's usual errors away, and at least this many points of percent.
LEAST_SURPRISE = 4
LEAST_GAP = 40


def surprising_scores(book: Gradebook) -> pd.DataFrame:
    """Return `student`, `task`, `points`, `expected` points and a `hint`, the most surprising first.

    Zeros are passed over, being nearly always work that was not handed in.
    """
    scores = percents(book).where(book.points != 0)
    # Medians, so that a slip cannot hide by stretching the scale it is judged on.
    centre = scores.median()
    spread = (scores - centre).abs().median() * 1.4826
    expected = (centre + standing_elsewhere(scores, caution=1) * spread).clip(0, 100)
    gaps = (scores - expected).abs()
    surprise = (gaps / (gaps.median() * 1.4826).clip(lower=1)).to_numpy()
    judged = ((scores.count() >= FEWEST_MARKS) & (book.tasks["max_points"] > 0)).to_numpy()
    odd = (surprise >= LEAST_SURPRISE) & (gaps.to_numpy() >= LEAST_GAP) & judged
    # Half marks on a two-point homework are as far off, but such a mark is in ordinary use.
    for column in np.flatnonzero(odd.any(axis=0)):
        marks = pd.Series(scores.to_numpy()[:, column])
        odd[:, column] &= marks.map(marks.value_counts()).to_numpy() <= max(1, marks.count() / 100)
    slips = book.states == CellState.SLIP
    rows, columns = np.nonzero(odd | slips)
    scale = book.scale[columns]
    table = pd.DataFrame(
        {
            "student": book.students.index[rows],
            "task": book.tasks.index[columns],
            "points": book.points[rows, columns],
            "expected": expected.to_numpy()[rows, columns] * scale / 100,
        }
    )
    table["hint"] = list(map(_hint, table["points"], table["expected"], scale))
    order = np.argsort(-np.where(slips, np.inf, surprise)[rows, columns], kind="stable")
    return table.iloc[order].reset_index(drop=True)


def _hint(points: float, expected: float, maximum: float) -> str:
    repairs = {"a digit too few": points * 10, "a digit too many": points / 10}
    if points % 1 == 0 and 10 <= points < 100:
        repairs["digits swapped"] = points % 10 * 10 + points // 10
    for slip, meant in repairs.items():
        if abs(meant - expected) <= 0.2 * maximum and meant <= maximum:
            return f"Perhaps {meant:g}, with {slip}"
    return "Far below the student's other work" if points < expected else "Far above the student's other work"
