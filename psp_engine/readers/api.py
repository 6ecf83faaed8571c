"""Read a gradebook from bytes or from a path."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from psp_engine.gradebook import Gradebook
from psp_engine.readers.assembly import read
from psp_engine.readers.corrections import NO_CORRECTIONS, Corrections
from psp_engine.readers.reading import Reading
from psp_engine.readers.source import Source

SideTable = str | Path | pd.DataFrame | None


def read_file(
    path: str | Path,
    tasks: SideTable = None,
    students: SideTable = None,
    corrections: Corrections = NO_CORRECTIONS,
) -> Reading:
    """Read a file. The side tables default to NAME.tasks.csv and NAME.students.csv beside it."""
    source = Source.from_path(path)
    sides = _side_source(tasks, Path(path), "tasks"), _side_source(students, Path(path), "students")
    return read(source, *sides, corrections)


def read_gradebook(
    path: str | Path,
    tasks: SideTable = None,
    students: SideTable = None,
    corrections: Corrections = NO_CORRECTIONS,
    task_columns: Sequence[str] = (),
) -> Gradebook:
    """Return the gradebook in a file, or raise `GradebookError`.

    Args:
        tasks, students: Side tables keyed by their first column, or by a DataFrame's own labels.
        task_columns: The columns of a long table that together name a task.
    """
    if task_columns:
        corrections = replace(corrections, task_columns=tuple(task_columns))
    return read_file(path, tasks, students, corrections).book


def _side_source(table: SideTable, gradebook: Path, kind: str) -> Source | None:
    beside = gradebook.with_name(f"{gradebook.stem}.{kind}.csv")
    if isinstance(table, pd.DataFrame):
        labelled = table.index.name is not None or not pd.api.types.is_integer_dtype(table.index)
        return Source(beside.name, table.to_csv(index=labelled).encode())
    if table is None:
        return Source.from_path(beside) if beside.is_file() else None
    return Source.from_path(table)
