"""What makes two courses alike, which is all there is to go on for one that nobody has taken."""

from dataclasses import replace

import pandas as pd

from psp_engine.evaluation import RunSettings
from psp_engine.gradebook import Gradebook

_NOT_DESCRIPTIVE = ("max_points", "max_inferred", "due")


def with_course_features(book: Gradebook, settings: RunSettings) -> tuple[Gradebook, RunSettings]:
    """Unless columns were picked, use all the course columns, or else the parts of codes like "MATH 101"."""
    if settings.task_features:
        return book, settings
    tasks = book.tasks
    columns = [name for name in tasks.columns if name not in _NOT_DESCRIPTIVE and tasks[name].nunique() > 1]
    if not columns:
        code = tasks.index.to_series().str.extract(r"^(\D*?)[\W_]*(\d|$)")
        book = book.replace(
            tasks=tasks.assign(subject=code[0], level=pd.to_numeric(code[1], errors="coerce"))
        )
        columns = ["subject", "level"]
    return book, replace(settings, task_features=tuple(columns))
