"""A list of who plans to take which course."""

import pandas as pd

from psp_engine.errors import GradebookError
from psp_engine.readers.containers import open_sheet
from psp_engine.readers.corrections import NO_CORRECTIONS
from psp_engine.readers.grid import Grid
from psp_engine.readers.reading import IDENTIFYING, Reading, Report, Role
from psp_engine.readers.source import Source
from psp_engine.readers.table import find_table
from psp_engine.readers.vocabulary import HEADERS, LONG_HEADERS, fold, look_up


def read_enrolments(source: Source, transcript: Reading) -> pd.DataFrame:
    """Return `student` and `task`, spelt as in the transcript, and any columns that describe courses."""
    report, book = Report(), transcript.book
    table = find_table(Grid.of(open_sheet(source, NO_CORRECTIONS, report).rows()), report)
    columns = {fold(key): pd.Series(table.texts(at), dtype=str) for at, key in enumerate(table.keys)}
    students = [texts for key, texts in columns.items() if look_up(HEADERS, key) in IDENTIFYING]
    naming = [fold(column.key) for column in transcript.report.columns if column.role == Role.TASK_NAME]
    if not naming or not set(naming) <= set(columns):
        naming = [key for key in columns if look_up(LONG_HEADERS, key) == Role.TASK_NAME][:1]
    if not students or not naming:
        raise GradebookError("The planned enrolments need a column headed “student” and one headed “course”.")
    ids = max(
        (_spelt_as(book.students.index, texts) for texts in students),
        key=lambda ids: ids.isin(book.students.index).sum(),
    )
    courses = pd.concat([columns[key] for key in naming], axis=1).agg(" ".join, axis=1).str.strip()
    described = {name: columns[fold(name)] for name in book.tasks.columns if fold(name) in columns}
    planned = pd.DataFrame(described | {"student": ids, "task": _spelt_as(book.tasks.index, courses)})
    return planned.mask(planned == "")


def _spelt_as(labels: pd.Index, texts: pd.Series) -> pd.Series:
    """A course typed as "math101" is the transcript's "MATH 101", unless two labels would fit."""

    def loosely(written: pd.Series) -> pd.Series:
        return written.str.casefold().str.replace(r"[\s_-]", "", regex=True)

    spellings = pd.Series(labels, loosely(labels.to_series()).to_numpy())
    return loosely(texts).map(spellings[~spellings.index.duplicated(keep=False)]).fillna(texts)
