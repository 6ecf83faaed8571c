"""Judge a row that is not plainly a student's."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from psp_engine.arrays import Floats, Ints
from psp_engine.readers.cells import number_in
from psp_engine.readers.reading import Report
from psp_engine.readers.table import Table
from psp_engine.readers.vocabulary import SECTION_ROW, SUMMARY_ROW, TASK_FACTS, fold, look_up

_COMPARED_ROWS = 2000
_SUMMARY = "a summary of the class"
_NOTE = re.compile(r"```|# |.*: |(\S+ ){6}")
# These are also people's names, so such a row is a student's unless it bounds the others' scores.
_ALSO_NAMES = dict.fromkeys(["max", "maximo", "maxima", "high"], np.fmax) | dict.fromkeys(
    ["min", "low"], np.fmin
)


@dataclass(frozen=True, eq=False)
class DoubtfulRow:
    """`students` are the rows that may be students'. `label` is this row's identity or first text."""

    table: Table
    identity: list[int]
    students: Ints
    row: int
    label: str

    def verdict(
        self, among_summaries: bool, found: Collection[str], answers: Mapping[str, str], report: Report
    ) -> tuple[str | None, str | None]:
        """Return the row's fact about tasks, or else why it is set aside. A student has neither.

        `found` names the facts that earlier rows gave.
        """
        name, fact = fold(self.label), look_up(TASK_FACTS, self.label)
        first = bool((self.row <= self.students[:1]).all())

        def is_student(key: str, assumed: str = "no") -> bool:
            options = {assumed: ""} | {"no": "No, it describes the tasks", "yes": "Yes, a student"}
            return report.ask(answers, key, f"Is row {self.row + 1} a student?", options) == "yes"

        if name in _ALSO_NAMES:
            apart = first or among_summaries or (self.row > self.students[-1:]).all()
            if not (apart and self._bounds(_ALSO_NAMES[name])):
                return None, None
            if not among_summaries and len(self.identity) < 2 and is_student(f"student:{name}"):
                return None, None
            return fact if first or not among_summaries else None, _SUMMARY
        assumed = None if first or among_summaries or fact in found else self._namesake(name, fact)
        if assumed and is_student(f"student:{name}", assumed):
            return None, None
        if first and "max_points" not in found:
            if name.startswith("total") and not fact and not self._sums_up():
                return "max_points", None
            if self._nameless and not np.isnan(number_in(self.label)) and self._bounds(np.fmax):
                return None if self.label[0].isdigit() and is_student("student:") else "max_points", None
        return fact, self._other_reason()

    @property
    def _nameless(self) -> bool:
        return bool(self.identity) and not self.table.grid.codes[self.row, self.identity].any()

    def _namesake(self, name: str, fact: str | None) -> str | None:
        """Marks and Suma are names too. If this row may be such a student's, return the likelier answer."""
        if not (fact or (name.isalpha() and SUMMARY_ROW.fullmatch(name))):
            return None
        if np.isnan(self._with_others()[0]).all():
            return None
        if fact == "max_points":
            return None if self._bounds(np.fmax) else "yes"
        if not np.isin([self.row - 1, self.row + 1], self.students).all() or self._sums_up():
            return None
        return "yes" if fact else "no"

    def _other_reason(self) -> str | None:
        cells = self.table.grid.row(self.row)
        if cells == self.table.headers:
            return "the header again"
        if SUMMARY_ROW.fullmatch(fold(self.label)):
            return _SUMMARY
        if self._nameless:
            if all(np.isnan(number_in(text)) for text in cells):
                return "no student and no scores"
            return _SUMMARY if self.row in self.students[-1:] and self._sums_up() else None
        alone = sum(map(bool, cells)) == 1
        if alone and SECTION_ROW.fullmatch(fold(self.label)):
            return "a heading"
        return "a note" if not fold("".join(cells)) or (alone and _NOTE.match(self.label)) else None

    def _with_others(self) -> tuple[Floats, Floats]:
        """Return the numbers in this row, and those in the students' rows."""
        positions = [at for at in range(len(self.table.headers)) if at not in self.identity]
        others = self.students[self.students != self.row][:_COMPARED_ROWS]
        numbers = self.table.numbers(np.append(self.row, others), positions)
        return numbers[0], numbers[1:]

    def _bounds(self, extreme: np.ufunc) -> bool:
        own, rest = self._with_others()
        if not len(rest) or np.isnan(own).all():
            return False
        bound = extreme.reduce(rest, axis=0)
        known = ~np.isnan(bound) & ~np.isnan(own)
        exact = (extreme(own, bound) == own)[known]
        with_extra_credit = exact | ((own * 1.2 >= bound)[known] & (extreme is np.fmax))
        return with_extra_credit.sum() >= 0.75 * known.sum() and exact.sum() >= known.sum() / 2

    def _sums_up(self) -> bool:
        own, rest = self._with_others()
        sums, counts = np.nansum(rest, axis=0), np.count_nonzero(~np.isnan(rest), axis=0)
        fits = np.isclose(own, sums) | np.isclose(own, sums / np.maximum(counts, 1), atol=0.051)
        return len(rest) > 1 and fits.sum() >= 0.75 * np.count_nonzero(~np.isnan(own))
