"""Open the gradebook that a command names."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from psp_engine.cli.output import check_out

if TYPE_CHECKING:
    from psp_engine.readers import Reading


def open_file(
    file: Path,
    tasks: Path | None,
    students: Path | None,
    corrections: Path | None,
    task_columns: list[str] | None,
    out: Path | None,
    also_read: Path | None = None,
    **further_corrections: Any,
) -> "Reading":
    """Check first that `out` can be written and would overwrite none of the inputs."""
    from psp_engine.readers import Corrections, Source, read_file

    beside = [file.parent / f"{file.stem}.{kind}.csv" for kind in ("tasks", "students")]
    check_out(out, [file, tasks, students, corrections, also_read, *beside])
    saved = Corrections.from_json(Source.from_path(corrections).data) if corrections else Corrections()
    given = {"task_columns": tuple(task_columns or ()), **further_corrections}
    return read_file(
        file, tasks, students, replace(saved, **{name: value for name, value in given.items() if value})
    )
