"""The options that say how to read a gradebook."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from psp_engine.cli.output import tell
from psp_engine.errors import PspError
from psp_engine.wording import counted

if TYPE_CHECKING:
    from psp_engine.readers import Reading


@dataclass(frozen=True)
class Opening:
    tasks: Annotated[Path | None, Option(help="A task table; by default NAME.tasks.csv beside it.")] = None
    students: Annotated[Path | None, Option(help="A student table; by default NAME.students.csv.")] = None
    sheet: Annotated[str | None, Option(help="The sheet of a workbook to read.")] = None
    encoding: Annotated[str | None, Option(help="A text file's encoding, such as cp1250.")] = None
    task_columns: Annotated[
        list[str] | None,
        Option("--task-column", help="A column that names a long table's tasks. Repeatable."),
    ] = None
    corrections: Annotated[Path | None, Option(help="A JSON file of corrections to apply.")] = None

    def inputs(self, *gradebooks: Path) -> list[Path | None]:
        """Every file that reading these may open."""
        kinds = ("tasks", "students")
        beside = [file.parent / f"{file.stem}.{kind}.csv" for file in gradebooks for kind in kinds]
        return [*gradebooks, *beside, self.tasks, self.students, self.corrections]

    def read(self, file: Path, warn: bool = True) -> "Reading":
        from psp_engine.readers import Corrections, Source, read_file

        saved = Corrections.from_json(Source.from_path(self.corrections).data) if self.corrections else None
        given: dict[str, Any] = {
            "sheet": self.sheet,
            "encoding": self.encoding,
            "task_columns": tuple(self.task_columns or ()),
        }
        corrections = replace(
            saved or Corrections(), **{name: value for name, value in given.items() if value}
        )
        reading = read_file(file, self.tasks, self.students, corrections)
        if self.sheet and self.sheet != reading.report.sheet:
            raise PspError(f"The file has no sheet called “{self.sheet}”.")
        doubts = {"cell": len(reading.report.odd_cells), "open question": len(reading.open_questions)}
        if warn and (listed := [counted(count, noun) for noun, count in doubts.items() if count]):
            tell(f"The file has {' and '.join(listed)} to check. See psp inspect.")
        return reading
