"""Predictions for a list of cells, in points."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats, Ints, Mask
from psp_engine.gradebook import CellState, Gradebook
from psp_engine.gradebook.states import cells_where
from psp_engine.wording import counted

_PER_CELL = ("rows", "columns", "predicted", "low", "high", "less_certain")


@dataclass(frozen=True, eq=False)
class Estimates:
    """`low` to `high` is an 80% range.

    A cell is `less_certain` when the model did not learn from its student or its task. If that is
    because the filter removed their scores, a cautious z-score estimate stands in for the model's.
    """

    book: Gradebook
    rows: Ints
    columns: Ints
    predicted: Floats
    low: Floats
    high: Floats
    less_certain: Mask

    @classmethod
    def join(cls, parts: Sequence["Estimates"]) -> "Estimates":
        return cls(
            parts[0].book, *(np.concatenate([vars(part)[name] for part in parts]) for name in _PER_CELL)
        )

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<Estimates for {counted(len(self), 'cell')} of {self.book.title!r}; see to_frame()>"

    def take(self, cells: Mask | Ints) -> "Estimates":
        return Estimates(self.book, *(vars(self)[name][cells] for name in _PER_CELL))

    def shown(self, include_excused: bool = False) -> "Estimates":
        """Leave out the cells whose work was excused, unless asked for, or never assigned."""
        states = self.book.states[self.rows, self.columns]
        wanted = cells_where(states, lambda meaning: meaning.estimated or meaning.fitted)
        return self.take(wanted | (include_excused & (states == CellState.EXCUSED)))

    def table(self, field: Literal["predicted", "low", "high", "less_certain"] = "predicted") -> Floats:
        """Lay one field out as students × tasks, with NaN in the other cells."""
        table = np.full(self.book.shape, np.nan)
        table[self.rows, self.columns] = getattr(self, field)
        return table

    def to_frame(self, include_excused: bool = False) -> pd.DataFrame:
        """Return `all_rows` of the cells that are `shown`."""
        return self.shown(include_excused).all_rows()

    def all_rows(self) -> pd.DataFrame:
        """Return a row for each cell: student, task, predicted, low, high, less_certain."""
        labels = {"student": self.book.students.index[self.rows], "task": self.book.tasks.index[self.columns]}
        return pd.DataFrame(labels | {name: vars(self)[name] for name in _PER_CELL[2:]})
