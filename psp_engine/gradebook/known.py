"""The scores that a model may see: numbers only, no names."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from threading import Lock
from typing import Any, TypeVar

import numpy as np

from psp_engine.arrays import Floats, Ints, Mask
from psp_engine.gradebook.book import Gradebook
from psp_engine.gradebook.side import SideData

T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class KnownScores:
    """A list of cells in row-major order, valued as fractions of each task's maximum.

    Subsets keep the shape, so a row or column number always means the same student or task, and
    some rows and columns may be empty.
    """

    rows: Ints
    columns: Ints
    values: Floats
    shape: tuple[int, int]
    side: SideData
    _memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False)
    _locks: dict[object, Lock] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def from_table(cls, fractions: Floats, side: SideData | None = None) -> "KnownScores":
        """Take the cells of a students × tasks table that are not NaN."""
        rows, columns = (np.ascontiguousarray(axis) for axis in np.nonzero(~np.isnan(fractions)))
        students, tasks = fractions.shape
        side = side or SideData(np.full(tasks, -1))
        return cls(rows, columns, fractions[rows, columns], (students, tasks), side)

    @classmethod
    def from_book(cls, book: Gradebook, side: SideData | None = None) -> "KnownScores":
        fractions = np.where(book.fitted, book.points / book.scale, np.nan)
        return cls.from_table(fractions, side or SideData.of(book))

    def __len__(self) -> int:
        return len(self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        """Travel to another process without the memos."""
        return KnownScores, (self.rows, self.columns, self.values, self.shape, self.side)

    def take(self, cells: Mask | Ints) -> "KnownScores":
        return replace(self, rows=self.rows[cells], columns=self.columns[cells], values=self.values[cells])

    def to_table(self) -> Floats:
        table = np.full(self.shape, np.nan)
        table[self.rows, self.columns] = self.values
        return table

    def memo(self, key: object, compute: Callable[[], T]) -> T:
        """Keep work that the many fits of a search on these cells would each repeat, even at once."""
        with self._locks.setdefault(key, Lock()):
            if key not in self._memo:
                self._memo[key] = compute()
        return self._memo[key]

    def latest(self, name: str, key: object, compute: Callable[[], T]) -> T:
        """Like `memo`, but keep only the last value under `name`, for work that is bulky."""
        kept = self._memo.get(name)
        if kept is None or kept[0] != key:
            kept = self._memo[name] = (key, compute())
        return kept[1]

    def student_sums(self, per_cell: Floats) -> Floats:
        return np.bincount(self.rows, per_cell, self.shape[0]).astype(float)

    def task_sums(self, per_cell: Floats) -> Floats:
        return np.bincount(self.columns, per_cell, self.shape[1]).astype(float)

    @cached_property
    def mean(self) -> float:
        return float(self.values.mean())

    @cached_property
    def student_counts(self) -> Ints:
        return np.bincount(self.rows, minlength=self.shape[0])

    @cached_property
    def task_counts(self) -> Ints:
        return np.bincount(self.columns, minlength=self.shape[1])

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """Each task's range: 0 to 1, stretched by any extra credit or penalty seen on it."""
        lowest, highest = np.zeros(self.shape[1]), np.ones(self.shape[1])
        np.minimum.at(lowest, self.columns, self.values)
        np.maximum.at(highest, self.columns, self.values)
        return lowest, highest

    def clip(self, predicted: Floats, columns: Ints) -> Floats:
        """Bring predictions within their tasks' ranges."""
        lowest, highest = self.bounds
        return np.clip(predicted, lowest[columns], highest[columns])
