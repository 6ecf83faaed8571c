"""Put uploads and samples on the desk. A file that cannot be read leaves the desk as it was."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dashboard.desk import Desk
from psp_engine.errors import GradebookError
from sample_data import Sample

if TYPE_CHECKING:
    from psp_engine.readers import Source


def open_sample(desk: Desk, sample: Sample) -> None:
    from psp_engine.readers import read_file

    desk.open(read_file(sample.path), [read_file(path).book for path in sample.history])


def open_sources(desk: Desk, sources: Sequence["Source"]) -> None:
    """Open one gradebook with its side tables, or add lone side tables to the open one."""
    from psp_engine.readers import group_sources, read

    groups = group_sources(sources)
    if len(groups) > 1:
        raise GradebookError(
            f"Those look like {len(groups)} gradebooks, and this page opens one at a time. Name side tables "
            "NAME.tasks.csv and NAME.students.csv, or add them once the gradebook is open."
        )
    if groups:
        desk.open(read(*groups[0]))
    elif desk.reading:
        _, tasks, students = group_sources([desk.reading.source, *sources])[0]
        set_side_tables(desk, tasks or desk.reading.tasks_source, students or desk.reading.students_source)
    else:
        raise GradebookError("That is a side table. Upload its gradebook first, or both together.")


def set_side_tables(desk: Desk, tasks: "Source | None", students: "Source | None") -> None:
    from psp_engine.readers import read

    if reading := desk.reading:
        desk.revise(read(reading.source, tasks, students, reading.corrections))
