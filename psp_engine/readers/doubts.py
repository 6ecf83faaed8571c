"""Tasks whose scores may not mean what they say."""

import numpy as np

from psp_engine.arrays import Floats, Ints
from psp_engine.gradebook import CellState
from psp_engine.readers.corrections import Corrections
from psp_engine.readers.entries import Entries
from psp_engine.readers.reading import Report
from psp_engine.readers.slips import PAST_STATED

_ZEROS = {"doubted": CellState.DOUBTED_ZERO, "zeros": CellState.SCORED, "unmarked": CellState.AWAITING}


def ask_about_tasks(
    entries: Entries, points: Floats, states: Ints, maxima: Floats, corrections: Corrections, report: Report
) -> None:
    """Ask about tasks whose scores look wrong as a whole, and apply the answers to `points` and `states`."""
    labels, keys, answers = list(entries.tasks.index), entries.tasks["key"].tolist(), corrections.answers
    scored = entries.count(states == CellState.SCORED)
    all_zero = (scored > 1) & (entries.count(points == 0) == scored) & (maxima != 0)
    verdicts = np.full(len(maxima), CellState.SCORED)
    for task in np.flatnonzero(all_zero):
        options = {
            "doubted": "Keep the zeros out of the course grade",
            "zeros": "They are real zeros",
            "unmarked": "It is not marked yet",
        }
        text = f"Every score on “{labels[task]}” is zero. Is that right?"
        verdicts[task] = _ZEROS[report.ask(answers, f"zeros:{keys[task]}", text, options)]

    # A spreadsheet shows 85% but stores 0.85.
    shares = (
        (maxima >= 5) & (entries.count(points <= 1) == scored) & (entries.count(points < 1) > 1) & ~all_zero
    )
    for task in np.flatnonzero(shares if report.sheet else []):
        options = {"shares": "Percentages: 0.85 is 85%", "points": "Points"}
        text = f"“{labels[task]}” is out of {maxima[task]:g}, but no score is above 1. What are they?"
        own = entries.task == task
        if (points[own] % 1 > 0).any() and report.ask(
            answers, f"shares:{keys[task]}", text, options
        ) == "shares":
            points[own] = np.round(points[own] * maxima[task], 10)

    if all_zero.any():
        zeros = all_zero[entries.task] & (states == CellState.SCORED)
        states[zeros] = verdicts[entries.task[zeros]]
        points[zeros & (states == CellState.AWAITING)] = np.nan
    overshot = (entries.count(points > PAST_STATED * maxima[entries.task]) > scored / 2) & (maxima > 0)
    if overshot.any():
        named = ", ".join(f"“{labels[task]}”" for task in np.flatnonzero(overshot)[:10])
        report.notes.append(f"Most scores are far above the maximum on {named}. Check the maximum.")
