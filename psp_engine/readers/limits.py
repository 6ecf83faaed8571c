"""The sizes past which a file is refused."""

from psp_engine.errors import GradebookError

MEGABYTE = 1024 * 1024
FILE_BYTES = 50 * MEGABYTE
UNPACKED_BYTES = 500 * MEGABYTE
STUDENTS = 200_000
TASKS = 5_000
CELLS = 20_000_000


def check_file(size: int) -> None:
    if size > FILE_BYTES:
        raise GradebookError(f"The file is larger than {FILE_BYTES // MEGABYTE} MB, the most that PSP reads.")


def check_counts(students: int = 0, tasks: int = 0, cells: int = 0) -> None:
    for count, most, what in (
        (students, STUDENTS, "students"),
        (tasks, TASKS, "tasks"),
        (max(cells, students * tasks), CELLS, "cells"),
    ):
        if count > most:
            raise GradebookError(f"The gradebook has more than {most:,} {what}, the most that PSP reads.")
