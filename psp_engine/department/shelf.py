"""Read many files, setting aside with a reason each that is not a course's gradebook."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count
from pathlib import Path, PurePath
from typing import Any, TypeVar

import numpy as np

from psp_engine.errors import GradebookError
from psp_engine.gradebook import Gradebook
from psp_engine.insights import CourseSetup
from psp_engine.readers import Reading, Source, group_sources, read, read_file
from psp_engine.readers.source import SIDE_KINDS

T = TypeVar("T")
Input = str | Path | Source | Gradebook | tuple[Gradebook, CourseSetup]
Opener = Callable[[], Reading | tuple[Gradebook, CourseSetup]]

_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_FEWEST_TRANSCRIPT_COLUMNS = 8
_FEWEST_TELLING_SCORES = 10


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
        twin = next((other for other, known in self.books.items() if _same_class(book, known)), None)
        self.books[name], self.setups[name] = book, setup
        if twin is not None:
            older, newer = sorted((twin, name), key=lambda copy: self.books[copy].fitted.sum())
            del self.books[older]
            self.left_out[older] = f"It is a copy or an earlier export of {newer}."


def files_in(folder: Path) -> list[Path]:
    """The spreadsheets in a folder and below it, but for hidden files and Excel's lock files."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in _SUFFIXES
        and path.is_file()
        and not any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    )


def openers(inputs: Sequence[Input]) -> list[tuple[str, Opener]]:
    """Name each gradebook among folders, paths, uploads and open gradebooks, and say how to get it."""
    found: list[tuple[str, Opener]] = [
        (sources[0].stem, partial(read, *sources))
        for sources in group_sources(item for item in inputs if isinstance(item, Source))
    ]
    for item in inputs:
        if isinstance(item, Gradebook | tuple):
            book, setup = item if isinstance(item, tuple) else (item, CourseSetup())
            found.append((book.title, partial(_opened, book, setup)))
        elif not isinstance(item, Source):
            path = Path(item)
            root, paths = (path, files_in(path)) if path.is_dir() else (path.parent, [path])
            found += [(_name(file.relative_to(root)), partial(read_file, file)) for file in _main(paths)]
    return found


def _opened(book: Gradebook, setup: CourseSetup) -> tuple[Gradebook, CourseSetup]:
    return book, setup


def _name(path: PurePath) -> str:
    return (path.parent / path.stem).as_posix()


def _main(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if PurePath(path.stem).suffix[1:].casefold() not in SIDE_KINDS]


def _require_course(book: Gradebook) -> None:
    if book.records is not None:
        raise GradebookError("It is a transcript of many courses, not one course's gradebook.")
    started = book.started_tasks.sum()
    if not started:
        raise GradebookError("Nothing in it has been marked yet.")
    if started >= _FEWEST_TRANSCRIPT_COLUMNS and book.fitted.sum(axis=1).max() * 2 < started:
        raise GradebookError("It looks like a transcript: no student has a score in half of its columns.")


def _same_class(one: Gradebook, other: Gradebook) -> bool:
    """Anonymised files share their ids, and easy tasks their full marks, so the other marks must agree."""
    if np.array_equal(one.points, other.points, equal_nan=True):
        return True
    first, second = one.scores.align(other.scores, join="inner")
    if first.size * 2 < min(one.points.size, other.points.size):
        return False
    telling = (first.notna() & second.notna() & (first != first.max()) & (first != 0)).to_numpy()
    return telling.sum() >= _FEWEST_TELLING_SCORES and (first == second).to_numpy()[telling].mean() >= 0.9
