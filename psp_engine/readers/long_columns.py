"""Tell a long table from a wide one, and find its columns."""

from dataclasses import replace

import numpy as np

from psp_engine.errors import GradebookError
from psp_engine.readers.cells import Notation, number_in
from psp_engine.readers.columns import CORRECTED, UNDECIDED, by_cells
from psp_engine.readers.corrections import Corrections
from psp_engine.readers.layouts import HOME_MADE
from psp_engine.readers.reading import IDENTIFYING, Column, Role
from psp_engine.readers.table import Table
from psp_engine.readers.vocabulary import LONG_HEADERS, fold, look_up

_MOST_COLUMNS = 100


def long_columns(table: Table, columns: list[Column], corrections: Corrections) -> list[Column] | None:
    """Return the columns with their roles in a long table, or None if the table is wide."""
    for key in corrections.task_columns:
        if key not in table.keys:
            raise GradebookError(f"The file has no column called “{key}” to name tasks by.")
    chosen = corrections.task_columns or [c.key for c in columns if c.role == Role.TASK_NAME]
    if not chosen and (table.layout is not HOME_MADE or len(columns) > _MOST_COLUMNS):
        return None
    if not chosen and any(column.role == Role.TASK for column in columns):
        return None
    free = [c for c in columns if c.role not in IDENTIFYING and c.reason != CORRECTED and c.key not in chosen]
    named = {column.key: look_up(LONG_HEADERS, column.header) for column in free}
    numeric = [c for c in free if table.codes(c.position).any() and _holds_scores(table, c)]
    unknown = [c for c in numeric if c.reason == UNDECIDED and not named[c.key]]
    identity = [column.position for column in columns if column.role in IDENTIFYING]
    repeats = bool(identity) and len(table.rows) >= 1.3 * _distinct(table, identity)

    scores = [c for c in columns if c.role == Role.SCORE] or sorted(
        (c for c in free if named[c.key] == Role.SCORE),
        key=lambda column: (column not in numeric, "p" not in fold(column.header)),
    )
    if not scores and (chosen or repeats) and len(unknown) == 1:
        scores = unknown
    if chosen and not scores:
        raise GradebookError("A table with a column of task names also needs a column of scores.")
    if not scores:
        return None
    if not chosen:
        candidates = [c for c in free if named[c.key] == Role.TASK_NAME and (repeats or c not in numeric)]
        if repeats and not candidates:
            worded = [c for c in free if c not in numeric and c.reason == UNDECIDED and not named[c.key]]
            candidates = worded[:1]
        other_scores = unknown or any(named[c.key] == Role.TASK_NAME for c in numeric)
        if not candidates or (other_scores and not repeats):
            return None
        chosen = _telling_apart(table, candidates)

    def settled(column: Column) -> Column:
        if column.key in chosen:
            return replace(column, role=Role.TASK_NAME, reason="")
        if column.key == scores[0].key:
            return replace(column, role=Role.SCORE, reason="")
        if column not in free:
            return column
        role = named[column.key]
        if role not in (None, Role.TASK_NAME, Role.SCORE):
            return replace(column, role=Role(str(role)), reason="")
        if role == Role.SCORE or not column.header:
            return replace(column, role=Role.IGNORED, reason="not the score that is used")
        return replace(column, role=Role.INFO, reason="") if column.reason == UNDECIDED else column

    return [settled(column) for column in columns]


def in_grade_points(table: Table, columns: list[Column]) -> bool:
    """Tell a transcript, whose letter grades are worth up to 4, from a table of marks."""
    of_courses = any(
        c.role == Role.TERM or (c.role == Role.TASK_NAME and fold(c.header).startswith(("course", "subject")))
        for c in columns
    )
    sample = table.sample(next(column.position for column in columns if column.role == Role.SCORE))
    return of_courses and sum(number_in(text) > 5 for text in sample) <= len(sample) / 10


def _holds_scores(table: Table, column: Column) -> bool:
    nameless = replace(column, header="column", reason=UNDECIDED)
    return by_cells(table, nameless, False, Notation()).role == Role.TASK


def _distinct(table: Table, positions: list[int]) -> int:
    return int(np.max(table.groups_of(positions))) + 1


def _telling_apart(table: Table, candidates: list[Column]) -> list[str]:
    """Take a subject and its course number together, but a course's code without its title."""
    chosen: list[int] = []
    for column in sorted(candidates, key=lambda column: -_distinct(table, [column.position])):
        bare_number = len(chosen) == 1 and table.texts(chosen[0])[0].isdigit()
        needed = not chosen or _distinct(table, [*chosen, column.position]) > _distinct(table, chosen)
        if needed or (bare_number and fold(column.header) == "subject"):
            chosen.append(column.position)
    return [table.keys[position] for position in chosen]
