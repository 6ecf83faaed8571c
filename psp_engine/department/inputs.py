"""Find the gradebooks among folders, paths and uploads."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePath
from typing import NoReturn

from psp_engine.errors import GradebookError
from psp_engine.gradebook import Gradebook
from psp_engine.insights import CourseSetup
from psp_engine.readers import Reading, Source, group_sources, read, read_file
from psp_engine.readers.source import SIDE_KINDS

Input = str | Path | Source | Gradebook | tuple[Gradebook, CourseSetup]
Opener = Callable[[], Reading | tuple[Gradebook, CourseSetup]]

_SUFFIXES = {".csv", ".tsv", ".txt", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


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
    uploads = [item for item in inputs if isinstance(item, Source)]
    groups = group_sources(uploads)
    found: list[tuple[str, Opener]] = [(group[0].stem, partial(read, *group)) for group in groups]
    used = {source.stem.casefold() for group in groups for source in group if source}
    found += [(source.stem, _refuse_stray) for source in uploads if source.stem.casefold() not in used]
    for item in inputs:
        if isinstance(item, Gradebook | tuple):
            book, setup = item if isinstance(item, tuple) else (item, CourseSetup())
            found.append((book.title, partial(_opened, book, setup)))
        elif not isinstance(item, Source):
            path = Path(item)
            root, paths = (path, files_in(path)) if path.is_dir() else (path.parent, [path])
            found += _file_openers(root, paths)
    return found


def _file_openers(root: Path, paths: list[Path]) -> Iterator[tuple[str, Opener]]:
    books = [path for path in paths if PurePath(path.stem).suffix[1:].casefold() not in SIDE_KINDS]
    sides = {book.with_name(f"{book.stem}.{kind}.csv") for book in books for kind in SIDE_KINDS}
    for path in paths:
        if path not in sides:
            name = path.relative_to(root).with_suffix("").as_posix()
            yield name, partial(read_file, path) if path in books else _refuse_stray


def _refuse_stray() -> NoReturn:
    """Passed over in silence, it would leave a course without its weights."""
    raise GradebookError("No gradebook goes with this side table: NAME.csv takes NAME.tasks.csv.")


def _opened(book: Gradebook, setup: CourseSetup) -> tuple[Gradebook, CourseSetup]:
    return book, setup
