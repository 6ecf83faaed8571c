"""The steps from a file's bytes to a `Reading`."""

from dataclasses import replace

import numpy as np
import pandas as pd

from psp_engine.arrays import Ints
from psp_engine.gradebook import Gradebook
from psp_engine.gradebook.maxima import infer_maxima
from psp_engine.readers.canvas import with_group_weights
from psp_engine.readers.cells import CODE_MEANINGS, GRADE_POINTS, TRANSCRIPT_CODES, Notation, code_of
from psp_engine.readers.columns import by_header
from psp_engine.readers.containers import open_sheet
from psp_engine.readers.corrections import NO_CORRECTIONS, Corrections
from psp_engine.readers.grid import Grid, column_letters
from psp_engine.readers.layouts import CANVAS
from psp_engine.readers.long import read_long
from psp_engine.readers.long_columns import in_grade_points, long_columns
from psp_engine.readers.outsized import refuse_outsized
from psp_engine.readers.parts import Parts
from psp_engine.readers.reading import IDENTIFYING, Reading, Report, Role, SetAside
from psp_engine.readers.rows import split_rows
from psp_engine.readers.side_tables import read_student_table, read_task_table
from psp_engine.readers.source import Source
from psp_engine.readers.students import identity_table
from psp_engine.readers.table import find_table
from psp_engine.readers.wide import course_total, read_wide
from psp_engine.readers.wide_columns import wide_columns


def read(
    source: Source,
    tasks: Source | None = None,
    students: Source | None = None,
    corrections: Corrections = NO_CORRECTIONS,
) -> Reading:
    """Read a gradebook of any known layout, or raise `GradebookError`."""
    report = Report()
    sheet = open_sheet(source, corrections, report)
    refuse_outsized(sheet, corrections)
    listed = None if tasks is None else read_task_table(tasks)
    table = find_table(Grid.of(sheet.rows()), report)
    columns = by_header(table, corrections.roles, set() if listed is None else set(listed.index))
    identity = [column.position for column in columns if column.role in IDENTIFYING]
    table, fact_rows = split_rows(table, identity, corrections.answers, report)

    if as_long := long_columns(table, columns, corrections):
        report.columns, layout = as_long, "Long table"
        of_courses = in_grade_points(table, as_long)
        parts = read_long(table, listed, _notation(corrections, of_courses), corrections, report)
    else:
        notation, layout = _notation(corrections, of_courses=False), table.layout.name
        report.columns = wide_columns(table, columns, fact_rows, notation, corrections.answers, report)
        parts = read_wide(table, fact_rows, listed, notation, corrections, report)
        if table.layout is CANVAS:
            parts = with_group_weights(parts, report)

    ids = parts.students.index.rename("student")
    identities = identity_table(parts.table, report.columns, parts.places, ids)
    if students is not None:
        parts = replace(
            parts, students=_joined(parts.students, read_student_table(students, identities, report))
        )
    total = course_total(parts.table, parts.places)
    book = _gradebook(parts, corrections, source.stem, report)
    headers = {column.key: column.header for column in report.columns if column.role == Role.TASK}
    _list_set_aside(report)
    return Reading(
        book=book,
        source=source,
        tasks_source=tasks,
        students_source=students,
        corrections=corrections,
        layout=layout,
        report=report,
        lms_total=None if total is None else pd.Series(total, ids, name="lms_total"),
        identity=identities,
        task_headers={label: headers.get(key, label) for label, key in report.task_keys.items()},
    )


def _notation(corrections: Corrections, of_courses: bool) -> Notation:
    usual = Notation(letters=GRADE_POINTS, top_letter=4) if of_courses else Notation()
    letters = {**usual.letters, **{letter.upper(): worth for letter, worth in corrections.letters.items()}}
    codes = {**usual.codes, **(TRANSCRIPT_CODES if of_courses else {})}
    codes = {code: meaning for code, meaning in codes.items() if code.upper() not in letters}
    codes |= {
        code_of(code): meaning for code, meaning in corrections.codes.items() if meaning in CODE_MEANINGS
    }
    return replace(
        usual, codes=codes, letters=letters, top_letter=infer_maxima(np.array([[letters["A"]]]))[0]
    )


def _joined(own: pd.DataFrame, side: pd.DataFrame) -> pd.DataFrame:
    if "name" in side:
        side = side.assign(name=side["name"].fillna(own["name"]))
    return own.drop(columns=side.columns, errors="ignore").join(side)


def _gradebook(parts: Parts, corrections: Corrections, title: str, report: Report) -> Gradebook:
    order = _course_order(parts, corrections)
    tasks = parts.tasks.iloc[order]
    report.task_keys = dict(zip(tasks.index, tasks["key"], strict=True))
    scores = pd.DataFrame(parts.points[:, order], parts.students.index, tasks.index, copy=False)
    if np.isnan(parts.points).all():
        report.notes.append("The file has no scores yet, so nothing can be predicted.")
    return Gradebook(
        scores, tasks.drop(columns="key"), parts.students, parts.states[:, order], parts.records, title
    )


def _course_order(parts: Parts, corrections: Corrections) -> Ints:
    place = {key: at for at, key in enumerate(corrections.order)}
    return np.argsort([place.get(key, len(place)) for key in parts.tasks["key"]], kind="stable")


def _list_set_aside(report: Report) -> None:
    for column in report.columns:
        if column.role in (Role.TOTAL, Role.DETAIL, Role.IGNORED, Role.INFO) and column.reason not in (
            "",
            "empty",
        ):
            report.set_aside.append(
                SetAside(f"Column {column_letters(column.position)}", column.header, column.reason)
            )
    if unnamed := [column_letters(c.position) for c in report.columns if c.reason == "no header"]:
        report.notes.append(f"Columns without a header were set aside: {', '.join(unnamed[:10])}.")
