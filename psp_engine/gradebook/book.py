"""The immutable gradebook."""

import hashlib
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats, Ints, Mask
from psp_engine.errors import GradebookError
from psp_engine.gradebook.maxima import complete_maxima
from psp_engine.gradebook.states import CellState, cells_where

_TASK_DEFAULTS: dict[str, Any] = {"max_points": np.nan, "category": "", "weight": np.nan, "due": pd.NaT}


class Gradebook:
    """Students × tasks, in points. The tables handed out are copies and the arrays are read-only.

    Args:
        scores: Student id × task label, NaN without a score. Tasks are in course order.
        tasks: By task label: `max_points` (inferred where absent; 0 for bonus work), `category`,
            `weight`, `due` and any side columns.
        students: By student id: `name` and any side columns.
        states: A `CellState` for each cell. By default, scored or blank.
        records: For a transcript, every enrolment, retakes included: `student`, `task`,
            `term` (an ordered category) and `points`.
        title: What to call the gradebook.
    """

    def __init__(
        self,
        scores: pd.DataFrame,
        tasks: pd.DataFrame | None = None,
        students: pd.DataFrame | None = None,
        states: Ints | None = None,
        records: pd.DataFrame | None = None,
        title: str = "Gradebook",
    ) -> None:
        scores = pd.DataFrame(scores)
        self._ids = pd.Index(scores.index.astype(str), name="student")
        self._labels = pd.Index(scores.columns.astype(str), name="task")
        if not (self._ids.is_unique and self._labels.is_unique):
            raise GradebookError("Each student needs an id of their own, and each task a label of its own.")
        self._points = _frozen(_as_points(scores))
        if states is None:
            states = _plain_states(self._points)
        self._states = _frozen(np.array(states, dtype=np.int8))
        self._tasks = self._complete_tasks(_aligned(tasks, self._labels))
        self._students = self._complete_students(_aligned(students, self._ids))
        self._records = None if records is None else records.copy()
        self._title = title

    def _complete_tasks(self, tasks: pd.DataFrame) -> pd.DataFrame:
        tasks = tasks.assign(**{name: value for name, value in _TASK_DEFAULTS.items() if name not in tasks})
        inferred = tasks["max_points"].isna()
        if "max_inferred" in tasks:
            inferred |= tasks["max_inferred"].eq(True)
        stated = tasks["max_points"].astype(float).mask(inferred)
        tasks = tasks.assign(max_inferred=inferred, category=tasks["category"].fillna("").astype(str))
        tasks["max_points"] = complete_maxima(stated, tasks["category"], self._points, self.fitted)
        return tasks[list(dict.fromkeys([*_TASK_DEFAULTS, "max_inferred", *tasks]))]

    def _complete_students(self, students: pd.DataFrame) -> pd.DataFrame:
        ids = self._ids.to_series()
        names = students["name"].replace("", np.nan).fillna(ids) if "name" in students else ids
        return students.assign(name=names.astype(str))[list(dict.fromkeys(["name", *students]))]

    @property
    def title(self) -> str:
        return self._title

    @property
    def shape(self) -> tuple[int, int]:
        return len(self._ids), len(self._labels)

    @property
    def scores(self) -> pd.DataFrame:
        """Points as in the file, by student id and task label."""
        return pd.DataFrame(self._points, self._ids, self._labels, copy=True)

    @property
    def tasks(self) -> pd.DataFrame:
        return self._tasks.copy()

    @property
    def students(self) -> pd.DataFrame:
        return self._students.copy()

    @property
    def records(self) -> pd.DataFrame | None:
        return None if self._records is None else self._records.copy()

    @property
    def points(self) -> Floats:
        """`scores` as a bare array."""
        return self._points

    @property
    def states(self) -> Ints:
        return self._states

    @cached_property
    def fitted(self) -> Mask:
        """The cells that models may learn from."""
        return _frozen(cells_where(self._states, lambda meaning: meaning.fitted))

    @property
    def active_students(self) -> Mask:
        """Those with any score."""
        return np.asarray(self.fitted.any(axis=1))

    @property
    def started_tasks(self) -> Mask:
        """Those with any score."""
        return np.asarray(self.fitted.any(axis=0))

    @cached_property
    def scale(self) -> Floats:
        """The points that stand for 100% on each task; unlike `max_points`, never zero."""
        return _frozen(self.scale_from(self.fitted))

    def scale_from(self, visible: Mask) -> Floats:
        """Return `scale` as it would be if only the `visible` scores were known."""
        maxima = self._tasks["max_points"]
        stated = maxima.mask(self._tasks["max_inferred"] | (maxima <= 0))
        return complete_maxima(stated, self._tasks["category"], self._points, visible)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of the contents: equal digests give equal results."""
        digest = hashlib.sha256(self._points.tobytes() + self._states.tobytes())
        for table in (self._tasks, self._students, self._records):
            if table is not None:
                digest.update(table.to_csv().encode())
        return digest.hexdigest()

    def replace(self, **changes: Any) -> "Gradebook":
        """Return a gradebook with some of the constructor's arguments changed.

        With new `scores` but no new `states`, a cell keeps its state unless its points have changed.
        """
        parts: dict[str, Any] = {"tasks": self._tasks, "students": self._students, "records": self._records}
        if "scores" not in changes:
            parts |= {"scores": self.scores, "states": self._states}
        elif "states" not in changes:
            parts["states"] = self._states_for(changes["scores"])
        return Gradebook(**{**parts, "title": self._title, **changes})

    def _states_for(self, scores: pd.DataFrame) -> Ints:
        rows = self._ids.get_indexer(scores.index.astype(str))
        columns = self._labels.get_indexer(scores.columns.astype(str))
        points, before = _as_points(scores), np.ix_(rows, columns)
        same = np.isclose(points, self._points[before], 0, 0, equal_nan=True)
        same &= np.outer(rows >= 0, columns >= 0)
        return np.where(same, self._states[before], _plain_states(points))

    def __repr__(self) -> str:
        students, tasks = self.shape
        return f"<Gradebook {self._title!r}: {students} students, {tasks} tasks, {self.fitted.sum()} scores>"


def _as_points(scores: pd.DataFrame) -> Floats:
    try:
        points = scores.to_numpy(dtype=float, na_value=np.nan, copy=True)
    except (ValueError, TypeError):
        raise GradebookError("Scores must be numbers. Make the student ids the table's index.") from None
    if np.isinf(points).any():
        raise GradebookError("A score cannot be infinite.")
    return points


def _plain_states(points: Floats) -> Ints:
    return np.where(np.isnan(points), np.int8(CellState.BLANK), np.int8(CellState.SCORED))


def _aligned(table: pd.DataFrame | None, index: pd.Index) -> pd.DataFrame:
    if table is None:
        return pd.DataFrame(index=index)
    return table.set_axis(table.index.astype(str)).reindex(index)


def _frozen(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
