"""Tables with a row for each student and task, as registrars keep them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats, Ints
from psp_engine.errors import GradebookError
from psp_engine.gradebook import CellState
from psp_engine.readers import limits
from psp_engine.readers.cells import Notation, number_in
from psp_engine.readers.corrections import Corrections
from psp_engine.readers.entries import Entries
from psp_engine.readers.grid import numbered
from psp_engine.readers.parts import Parts
from psp_engine.readers.reading import Column, Report, Role, SetAside
from psp_engine.readers.scores import read_scores
from psp_engine.readers.side_tables import typed
from psp_engine.readers.students import identify
from psp_engine.readers.table import Table
from psp_engine.readers.tasks import completed
from psp_engine.readers.terms import in_order

_FACTS = {Role.MAXIMUM: "max_points", Role.CATEGORY: "category", Role.WEIGHT: "weight", Role.DUE: "due"}


def read_long(
    table: Table, listed: pd.DataFrame | None, notation: Notation, corrections: Corrections, report: Report
) -> Parts:
    def positions(role: Role) -> list[int]:
        return [column.position for column in report.columns if column.role == role]

    table = _with_tasks_only(table, positions(Role.TASK_NAME), report)
    owners = identify(table, report.columns)
    student, distinct_ids = pd.factorize(owners.ids)
    ids = pd.Index(distinct_ids, dtype=str)
    task, labels = _combined(table, positions(Role.TASK_NAME))
    limits.check_counts(len(ids), len(labels))
    term, terms = _terms(table, positions(Role.TERM))

    tasks, students = _side_columns(table, report, task, student, pd.Index(numbered(labels), dtype=str))
    tasks = completed(tasks, listed, corrections, report)
    order = np.argsort(term, kind="stable")
    student_of, task_of, term = student[order], task[order], term[order]
    position = np.full(len(order), positions(Role.SCORE)[0])
    entries = Entries(table.grid, table.rows[order], position, student_of, task_of, ids, tasks)
    points, states, maxima = read_scores(entries, notation, corrections, report)

    attempts = _attempts(entries, term, points, states, corrections, report)
    # A withdrawal or a blank does not undo an earlier score.
    latest = attempts.iloc[np.argsort(attempts["points"].notna().to_numpy(), kind="stable")]
    latest = latest.drop_duplicates(["student", "task"], keep="last")
    cells = latest["student"].to_numpy(), latest["task"].to_numpy()
    all_points = np.full((len(ids), len(tasks)), np.nan)
    all_states = np.full(all_points.shape, CellState.BLANK, dtype=np.int8)
    all_points[cells], all_states[cells] = latest["points"], latest["state"]

    places = _first_places(student)
    students = students.assign(name=owners.names[places]).set_axis(ids)
    parts = Parts(all_points, all_states, tasks.assign(max_points=maxima), students, places, table)
    return replace(parts, records=_records(attempts, ids, tasks.index, terms)) if terms else parts


def _with_tasks_only(table: Table, positions: list[int], report: Report) -> Table:
    named = table.grid.block(table.rows, positions).any(axis=1)
    report.set_aside += [SetAside(f"Row {row + 1}", "", "no task") for row in table.rows[~named]]
    if not named.any():
        raise GradebookError("The file has no tasks: the column that should name them is empty.")
    return replace(table, rows=table.rows[named])


def _first_places(group: Ints) -> Ints:
    return np.unique(group, return_index=True)[1]


def _combined(table: Table, positions: Sequence[int]) -> tuple[Ints, list[str]]:
    group = table.groups_of(positions)
    firsts = table.grid.texts[table.grid.block(table.rows[_first_places(group)], positions)]
    return group, [" ".join(filter(None, texts)) for texts in firsts]


def _terms(table: Table, positions: Sequence[int]) -> tuple[Ints, list[str]]:
    """Return each row's place among the terms, -1 without one, and the terms from earliest to latest."""
    if not positions:
        return np.zeros(len(table.rows), dtype=int), []
    group, names = _combined(table, positions)
    terms = in_order(set(names) - {""})
    return pd.Index(terms).get_indexer(pd.Index(names))[group], terms


def _side_columns(
    table: Table, report: Report, task: Ints, student: Ints, labels: pd.Index
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Keep the columns that are constant for each task, or for each student."""
    task_places, student_places = _first_places(task), _first_places(student)
    tasks, students = pd.DataFrame(index=labels), pd.DataFrame(index=range(len(student_places)))
    several = sum(column.role == Role.TASK_NAME for column in report.columns) > 1

    def constant(column: Column, group: Ints, places: Ints) -> bool:
        codes = table.codes(column.position)
        return bool((codes == codes[places][group]).all())

    for column in report.columns:
        texts = table.texts(column.position)
        if fact := _FACTS.get(column.role):
            first = pd.Series(texts).replace("", np.nan).groupby(task).first()
            numeric = fact in ("max_points", "weight")
            tasks[fact] = first.map(number_in, na_action="ignore").to_numpy() if numeric else first.to_numpy()
        elif column.role == Role.INFO or (several and column.role == Role.TASK_NAME):
            of_task, of_student = (
                constant(column, task, task_places),
                constant(column, student, student_places),
            )
            if of_task and not (of_student and len(task_places) > len(student_places)):
                tasks[column.key] = typed(texts[task_places]).array
            elif of_student:
                students[column.key] = typed(texts[student_places])
            else:
                reason = "the same for neither a task nor a student"
                report.columns[column.position] = replace(column, role=Role.IGNORED, reason=reason)
    return tasks.assign(key=labels), students


def _attempts(
    entries: Entries, term: Ints, points: Floats, states: Ints, corrections: Corrections, report: Report
) -> pd.DataFrame:
    """Return one score for each student, task and term, from the earliest term to the latest."""
    keys = ["student", "task", "term"]
    rows = pd.DataFrame(
        {"student": entries.student, "task": entries.task, "term": term, "points": points, "state": states}
    )
    repeated = rows.duplicated(keys, keep=False).to_numpy()
    if not repeated.any():
        return rows
    scored = rows[repeated & (states == CellState.SCORED)]
    scores = scored.groupby(keys)["points"]
    differing = scored.index[scores.transform("nunique") > 1]
    choice = "mean" if corrections.task_columns else "last"
    if len(differing) and not corrections.task_columns:
        text = (
            f"{len(differing):,} rows, from row {entries.row[differing].min() + 1} on, give one student "
            "different scores on one task. Which count?"
        )
        options = {
            "last": "The later row",
            "first": "The earlier row",
            "max": "The best",
            "mean": "Their average",
        }
        choice = report.ask(corrections.answers, "repeats", text, options)
    rows.loc[scored.index, "points"] = scores.transform(choice)
    by_worth = rows.iloc[np.argsort(states == CellState.SCORED, kind="stable")]
    return by_worth.drop_duplicates(keys, keep="last").sort_index()


def _records(attempts: pd.DataFrame, ids: pd.Index, labels: pd.Index, terms: list[str]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "student": ids[attempts["student"].to_numpy()],
            "task": labels[attempts["task"].to_numpy()],
            "term": pd.Categorical.from_codes(attempts["term"].to_numpy(), pd.Index(terms), ordered=True),
            "points": attempts["points"].where(attempts["state"] != CellState.SLIP).to_numpy(),
        }
    )
