"""Read many files, setting aside with a reason each that is not a course's gradebook."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from itertools import count
from typing import Any, TypeVar

from psp_engine.department.inputs import Opener
from psp_engine.errors import GradebookError
from psp_engine.gradebook import Gradebook
from psp_engine.gradebook.likeness import share_their_marks
from psp_engine.insights import CourseSetup
from psp_engine.readers import Reading

T = TypeVar("T")

# Reports get saved beside the gradebooks, and their figures would pass for scores.
_REPORT_COLUMNS = {"failure_low", "95% interval from", "Chance of failing (%)"}
_FEWEST_TRANSCRIPT_COLUMNS = 8


@dataclass(eq=False)
class Shelf:
    """By a name of its own, each gradebook or the reason for leaving it out.

    `doubtful` names those for which the reader had to guess.
    """

    books: dict[str, Gradebook] = field(default_factory=dict)
    setups: dict[str, CourseSetup] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    doubtful: set[str] = field(default_factory=set)
    _memo: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def memo(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Keep work on these gradebooks, so that correcting one course does not redo the others."""
        if key not in self._memo:
            self._memo[key] = compute()
        return self._memo[key]

    def add(self, name: str, opener: Opener) -> None:
        names = (name if number == 1 else f"{name} ({number})" for number in count(1))
        name = next(free for free in names if free not in self.books and free not in self.left_out)
        try:
            opened = opener()
            book, setup = (opened.book, CourseSetup()) if isinstance(opened, Reading) else opened
            _require_course(book)
        except GradebookError as error:
            self.left_out[name] = str(error)
            return
        if book.tasks["max_inferred"].any() or (isinstance(opened, Reading) and opened.open_questions):
            self.doubtful.add(name)
        twin = next((other for other, known in self.books.items() if share_their_marks(book, known)), None)
        self.books[name], self.setups[name] = book, setup
        if twin is not None:
            older, newer = sorted((twin, name), key=lambda copy: self.books[copy].fitted.sum())
            del self.books[older]
            self.left_out[older] = f"It is a copy or an earlier export of {newer}."


def _require_course(book: Gradebook) -> None:
    if not _REPORT_COLUMNS.isdisjoint(book.tasks.index):
        raise GradebookError("It is a report made by PSP, not a gradebook.")
    if book.records is not None:
        raise GradebookError("It is a transcript of many courses, not one course's gradebook.")
    started = book.started_tasks.sum()
    if not started:
        raise GradebookError("Nothing in it has been marked yet.")
    if started >= _FEWEST_TRANSCRIPT_COLUMNS and book.fitted.sum(axis=1).max() * 2 < started:
        raise GradebookError("It looks like a transcript: no student has a score in half of its columns.")
