"""A file's name and bytes, and which files belong together."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from psp_engine.errors import GradebookError
from psp_engine.readers import limits

SIDE_KINDS = ("tasks", "students")


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes = field(repr=False)

    @classmethod
    def from_path(cls, path: str | Path) -> "Source":
        path = Path(path)
        try:
            with path.open("rb") as file:
                data = file.read(limits.FILE_BYTES + 1)
        except OSError as error:
            raise GradebookError(f"Could not open {path}: {error.strerror}.") from error
        limits.check_file(len(data))
        return cls(path.name, data)

    @property
    def stem(self) -> str:
        return PurePath(self.name).stem


def group_sources(sources: Iterable[Source]) -> list[tuple[Source, Source | None, Source | None]]:
    """Give each gradebook NAME.csv its NAME.tasks.csv and NAME.students.csv.

    A lone gradebook takes the only side table of a kind whatever its NAME. Any other side table
    without a gradebook is left out.
    """
    books: list[Source] = []
    sides: dict[str, dict[str, Source]] = {kind: {} for kind in SIDE_KINDS}
    for source in sources:
        owner, _, kind = source.stem.casefold().rpartition(".")
        if kind in sides:
            sides[kind][owner] = source
        else:
            books.append(source)

    def side_of(book: Source, kind: str) -> Source | None:
        if len(books) == len(sides[kind]) == 1:
            return next(iter(sides[kind].values()))
        return sides[kind].get(book.stem.casefold())

    return [(book, side_of(book, "tasks"), side_of(book, "students")) for book in books]
