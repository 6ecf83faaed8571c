"""Turn what is known about students and tasks, scores aside, into numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats, Ints
from psp_engine.errors import RunError
from psp_engine.gradebook.book import Gradebook

_MOST_LEVELS = 50


@dataclass(frozen=True, eq=False)
class SideData:
    """Task categories (-1 for none), and the picked side columns as standardised numbers."""

    categories: Ints
    student_features: Floats | None = None
    task_features: Floats | None = None

    @classmethod
    def of(
        cls, book: Gradebook, student_features: Sequence[str] = (), task_features: Sequence[str] = ()
    ) -> "SideData":
        """Only the named columns are encoded, so a background column never feeds a model unasked."""
        tasks = book.tasks
        return cls(
            pd.factorize(tasks["category"].replace("", np.nan))[0],
            _encode(book.students, student_features, "student"),
            _encode(tasks, task_features, "task"),
        )


def _encode(table: pd.DataFrame, names: Sequence[str], kind: str) -> Floats | None:
    for name in names:
        if name not in table:
            raise RunError(f"The {kind} table has no column called “{name}”.")
    return np.hstack([_encode_column(table[name]) for name in names]) if names else None


def _encode_column(column: pd.Series) -> Floats:
    """Give the column a total variance of one, so that many levels do not outvote one number."""
    if pd.api.types.is_datetime64_any_dtype(column):
        column = (column - column.min()).dt.total_seconds()
    if pd.api.types.is_numeric_dtype(column):
        block = column.astype(float).to_frame()
    else:
        common = column.value_counts().index[:_MOST_LEVELS]
        block = pd.get_dummies(column.where(column.isin(common)), dtype=float)
    centred = np.nan_to_num((block - block.mean()).to_numpy(dtype=float), posinf=0, neginf=0)
    return centred / (np.sqrt(centred.var(axis=0).sum()) or 1)
