"""Tables with a row for each student and a column for each task."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats, Ints
from psp_engine.errors import GradebookError
from psp_engine.gradebook import CellState
from psp_engine.readers import limits
from psp_engine.readers.cells import Notation
from psp_engine.readers.corrections import Corrections
from psp_engine.readers.entries import Entries
from psp_engine.readers.layouts import matches
from psp_engine.readers.parts import Parts
from psp_engine.readers.reading import Report, Role
from psp_engine.readers.scores import read_scores
from psp_engine.readers.side_tables import typed
from psp_engine.readers.students import identify, one_row_each
from psp_engine.readers.table import Table
from psp_engine.readers.tasks import completed, wide_tasks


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
