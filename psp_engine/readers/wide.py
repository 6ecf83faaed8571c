"""Tables with a row for each student and a column for each task."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats, Ints
from psp_engine.errors import GradebookError
from psp_engine.gradebook import CellState
from psp_engine.readers import limits
from psp_engine.readers.cells import Notation, number_in
from psp_engine.readers.columns import CORRECTED, UNDECIDED, by_cells
from psp_engine.readers.corrections import Corrections
from psp_engine.readers.entries import Entries
from psp_engine.readers.layouts import CLASSROOM, HOME_MADE, matches
from psp_engine.readers.parts import Parts
from psp_engine.readers.reading import Column, Report, Role
from psp_engine.readers.scores import read_scores
from psp_engine.readers.side_tables import typed
from psp_engine.readers.students import identify, one_row_each
from psp_engine.readers.table import Table
from psp_engine.readers.tasks import completed, states_maximum, wide_tasks
from psp_engine.readers.vocabulary import TASK_WORD, fold

_COMPARED_ROWS = 60


def wide_columns(
    table: Table, columns: list[Column], fact_rows: Mapping[str, list[str]], notation: Notation
) -> list[Column]:
    maxima = fact_rows.get("max_points", [""] * len(columns))
    columns = [_settled(table, column, maxima[column.position], notation) for column in columns]
    if table.layout is not HOME_MADE:
        return columns
    columns = _with_maximum_columns(columns)
    if any(column.role == Role.TASK for column in columns):
        return _without_unnamed_total(table, columns)
    # With no other scores in the file, a "Score" or "Term 1 total" repeats nothing.
    return [
        by_cells(table, replace(c, reason=UNDECIDED), False, notation)
        if c.role == Role.TOTAL and c.reason != CORRECTED
        else c
        for c in columns
    ]


def _settled(table: Table, column: Column, maximum: str, notation: Notation) -> Column:
    """What has a maximum is a task, even if it is called "Notes" or "Peer feedback"."""
    in_row = not np.isnan(number_in(maximum))
    overruled = [Role.INFO, Role.IGNORED, *([Role.TOTAL] if table.layout is CLASSROOM else [])]
    if column.reason == CORRECTED:
        return column
    if column.role == Role.TASK and maximum == "(read only)":
        return replace(column, role=Role.TOTAL, reason="worked out by Canvas")
    if column.role in overruled and (in_row or (table.layout is HOME_MADE and states_maximum(column.header))):
        column = replace(column, reason=UNDECIDED)
    return by_cells(table, column, in_row, notation)


def _with_maximum_columns(columns: list[Column]) -> list[Column]:
    """In the older Teams export, each task is followed by its maximum under "Points", then "Feedback"."""
    columns = list(columns)
    for task, points, feedback in zip(columns, columns[1:], columns[2:], strict=False):
        if task.role == Role.TASK and (points.header, feedback.header) == ("Points", "Feedback"):
            columns[task.position] = replace(task, facts={"max_points_column": str(points.position)})
            columns[points.position] = replace(points, role=Role.DETAIL, reason="a task's maximum")
    return columns


def _without_unnamed_total(table: Table, columns: list[Column]) -> list[Column]:
    """Set the last task aside if it is the sum or the average of the others, whatever it is called."""
    *others, last = (column for column in columns if column.role == Role.TASK)
    named_as_task = TASK_WORD.fullmatch(fold(last.header)) and fold(last.header) != "final"
    if len(others) < 2 or last.reason == CORRECTED or last.facts or named_as_task:
        return columns
    rows = table.rows[:_COMPARED_ROWS]
    own = table.numbers(rows, [last.position])[:, 0]
    rest = table.numbers(rows, [column.position for column in others])
    telling = ~np.isnan(own) & (np.count_nonzero(rest > 0, axis=1) > 1)
    own, rest = own[telling], rest[telling]
    if len(set(own)) < 4:
        return columns
    if np.allclose(own, np.nansum(rest, axis=1)) or np.allclose(own, np.nanmean(rest, axis=1), atol=0.051):
        total = replace(last, role=Role.TOTAL, reason="the sum or average of the other tasks")
        return [total if column is last else column for column in columns]
    return columns


def read_wide(
    table: Table,
    fact_rows: Mapping[str, list[str]],
    listed: pd.DataFrame | None,
    notation: Notation,
    corrections: Corrections,
    report: Report,
) -> Parts:
    columns = [column for column in report.columns if column.role == Role.TASK]
    if not columns:
        cause = (
            f"no header has the form of a task in {table.layout.name}"
            if table.layout.signs
            else "no column holds scores"
        )
        raise GradebookError(f"The file has no tasks: {cause}.")
    limits.check_counts(len(table.rows), len(columns))
    tasks = completed(wide_tasks(table, columns, fact_rows), listed, corrections, report)
    owners, positions = identify(table, report.columns), [column.position for column in columns]
    ids, places, rows = one_row_each(table, owners, positions, corrections.answers, report)

    student, task = (axis.ravel() for axis in np.indices(rows.shape, dtype=np.int32))
    entries = Entries(
        table.grid, rows.ravel(), np.array(positions, np.int32)[task], student, task, ids, tasks
    )
    points, states, maxima = read_scores(entries, notation, corrections, report)
    points, states = points.reshape(rows.shape), states.reshape(rows.shape)
    for at, column in enumerate(columns):
        if "handed_in_column" in column.facts:
            _mark_handed_in(
                states[:, at], table.grid.codes[rows[:, at], int(column.facts["handed_in_column"])]
            )

    background = {
        c.key: typed(table.texts(c.position)[places]) for c in report.columns if c.role == Role.INFO
    }
    students = pd.DataFrame({**background, "name": owners.names[places]}).set_axis(ids)
    return Parts(points, states, tasks.assign(max_points=maxima), students, places, table)


def _mark_handed_in(states: Ints, times: Ints) -> None:
    """A blank with a submission time awaits marking. One without is missing, once most work is in."""
    blank, handed_in = states == CellState.BLANK, times > 0
    states[blank & handed_in] = CellState.AWAITING
    if (handed_in | ~blank).mean() > 0.5:
        states[blank & ~handed_in] = CellState.MISSING


def course_total(table: Table, places: Ints) -> Floats | None:
    """Return the system's own total in percent, if the export has one."""
    rows = table.rows[places]
    for pattern, out_of in table.layout.course_total.items():
        found = [at for at, header in enumerate(table.headers) if matches(pattern, header)]
        if not found or (isinstance(out_of, str) and out_of not in table.headers):
            continue
        whole = table.numbers(rows, [table.headers.index(out_of)]) if isinstance(out_of, str) else out_of
        totals = table.numbers(rows, found) * (100 / np.where(np.greater(whole, 0), whole, np.nan))
        # Blackboard has a weighted total even where nobody has set it up.
        return next((total for total in totals.T if not np.isnan(total).all()), None)
    return None
