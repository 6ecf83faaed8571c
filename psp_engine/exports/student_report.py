"""One student's report. It may be handed to them, so it gives away no classmate's mark."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from psp_engine.department.rates import FEWEST_STUDENTS
from psp_engine.exports.forecast_notes import forecast_notes, need
from psp_engine.exports.report import Bar, Part, Report, Table, worded
from psp_engine.gradebook import Gradebook
from psp_engine.gradebook.states import MEANINGS, CellState
from psp_engine.insights import Forecast, Ledger
from psp_engine.insights.outline import time_order
from psp_engine.insights.tasks.percents import percents

_ESTIMATE = "Estimate, not earned"


def student_report(
    forecast: Forecast, student: str, name: str, history: Sequence[Gradebook] = (), seed: int = 0
) -> Report:
    """`name` is what to call them. `history` and `seed` are the forecast's."""
    ledger, book = forecast.ledger, forecast.ledger.book
    row = ledger.row_of(student)
    scores = percents(book)
    quartiles = scores.loc[:, scores.count() >= FEWEST_STUDENTS].quantile([0.25, 0.5, 0.75])
    lower, median, upper = quartiles.reindex(columns=scores.columns).to_numpy().round()
    approved = ~np.isnan(ledger.marks[row]) & ~ledger.earned[row] & ~ledger.missed[row]
    earned = np.where(ledger.earned[row], book.points[row], np.nan)
    estimates = np.where(approved, ledger.marks[row] * book.scale, forecast.if_handed_in[row])
    order = time_order(book, ledger.past)
    marks = pd.DataFrame(
        {
            "Task": book.tasks.index,
            "Status": [_status(ledger, row, column, bool(flag)) for column, flag in enumerate(approved)],
            "Mark": earned,
            _ESTIMATE: estimates.round(1),
            "Out of": book.tasks["max_points"].to_numpy().round(2),
            "Class median (%)": median,
        }
    ).iloc[order]
    points = np.where(ledger.earned[row], earned, estimates) / book.scale * 100
    bars = [Bar(lower[at], upper[at], points[at], bool(~np.isnan(estimates[at]))) for at in order]
    printed = worded(marks)
    estimated = printed.pop(_ESTIMATE)
    printed["Mark"] = printed["Mark"].where(estimated == "–", "est. " + estimated)
    key = (
        "A filled dot is an earned mark. "
        f"The band is the middle half of the class, given {FEWEST_STUDENTS} marks or more."
    )
    if not np.isnan(estimates).all():
        key += " A hollow dot, marked “est.”, is an estimate and assumes the work is handed in."
    return Report(
        f"{name}: {book.title}",
        _headlines(forecast, row),
        [Part("Marks", key, [Table(printed, bars, "Against the class")])],
        {"Marks": marks},
        forecast_notes(forecast, history, seed),
    )


def _status(ledger: Ledger, row: int, column: int, approved: bool) -> str:
    state = CellState(ledger.book.states[row, column])
    if approved:
        return "Approved estimate"
    if ledger.earned[row, column]:
        return "Marked"
    if ledger.missed[row, column]:
        return "Not handed in"
    if ledger.to_come[row, column]:
        return "Awaiting a mark" if ledger.handed_in[row, column] else "Still to come"
    return MEANINGS[state].label.capitalize() if state is CellState.EXCUSED else "Not counted"


def _headlines(forecast: Forecast, row: int) -> dict[str, str]:
    ledger, needed = forecast.ledger, forecast.needed[row]
    policy, current = ledger.setup.policy, ledger.current[row]
    grade = "None yet" if np.isnan(current) else f"{current:.1f}% ({policy.letters_for(ledger.current)[row]})"
    if not ledger.to_come[row].any() or np.isnan(forecast.final[row]):
        return {"Grade": grade, "Pass mark": f"{policy.pass_mark:g}%"}
    low, final, high = (figure[row] for figure in (forecast.low, forecast.final, forecast.high))
    return {
        "Grade so far": grade,
        "Forecast (80% range)": f"est. {final:.0f}% ({low:.0f} to {high:.0f})",
        f"Needed to reach {policy.pass_mark:g}%": need(needed)
        + " on the work to come" * bool(0 < needed < np.inf),
    }
