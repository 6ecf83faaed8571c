"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

File = Annotated[Path, Argument(help="The gradebook.", show_default=False)]
Tasks = Annotated[Path | None, Option(help="A task table; by default NAME.tasks.csv beside the gradebook.")]
Students = Annotated[Path | None, Option(help="A student table; by default NAME.students.csv beside it.")]
Out = Annotated[Path | None, Option(help="Write the table to this .csv or .xlsx file.")]
Seed = Annotated[int, Option(min=0, help="The same file, settings and seed give the same result.")]
WorkerCount = Annotated[int | None, Option("--workers", min=1, help="Threads to use; by default one a core.")]
TaskColumns = Annotated[
    list[str] | None, Option("--task-column", help="A column that names a long table's tasks. Repeatable.")
]
SavedCorrections = Annotated[
    Path | None, Option("--corrections", help="A JSON file of corrections to apply.")
]
