"""Settle which columns of a wide table are tasks."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from psp_engine.readers.cells import Notation, number_in
from psp_engine.readers.columns import CORRECTED, UNDECIDED, by_cells
from psp_engine.readers.layouts import CLASSROOM, HOME_MADE
from psp_engine.readers.reading import Column, Report, Role
from psp_engine.readers.table import Table
from psp_engine.readers.tasks import states_maximum
from psp_engine.readers.vocabulary import TASK_WORD, fold

_COMPARED_ROWS = 60


def wide_columns(
    table: Table,
    columns: list[Column],
    fact_rows: Mapping[str, list[str]],
    notation: Notation,
    answers: Mapping[str, str],
    report: Report,
) -> list[Column]:
    maxima = fact_rows.get("max_points", [""] * len(columns))
    columns = [_settled(table, column, maxima[column.position], notation) for column in columns]
    if table.layout is not HOME_MADE:
        return columns
    columns = [_final_exam_or_total(table, c, answers, report) for c in _with_maximum_columns(columns)]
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


def _final_exam_or_total(table: Table, column: Column, answers: Mapping[str, str], report: Report) -> Column:
    """Beside a "Midterm Score", a "Final Score" may be an exam's."""
    first, _, measure = fold(column.header).partition(" ")
    if column.role != Role.TOTAL or column.reason == CORRECTED or first != "final":
        return column
    if not any(
        re.fullmatch(rf"mid ?term( \d)? {re.escape(measure)}", fold(other)) for other in table.headers
    ):
        return column
    options = {"task": "The final exam", "total": "The course total"}
    answer = report.ask(answers, f"final:{column.key}", f"What is “{column.header}”?", options)
    return replace(column, role=Role.TASK, reason="") if answer == "task" else column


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
