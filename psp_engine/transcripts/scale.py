"""The second paper's grades from 1 to 6."""

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats
from psp_engine.gradebook import Gradebook

_THRESHOLDS = [60, 70, 80, 90, 100]


def six_grades(percent: Floats) -> Floats:
    """Equation 11. A score of 0, which the equation leaves out, is grade 1."""
    return np.where(np.isnan(percent), np.nan, 1 + np.digitize(np.round(percent, 6), _THRESHOLDS))


def on_six_grade_scale(book: Gradebook) -> Gradebook:
    """Regrade every score by its percent of the task's maximum."""
    grades = pd.DataFrame(six_grades(book.points / book.scale * 100), book.students.index, book.tasks.index)
    records = book.records
    if records is not None:
        scale = book.scale[book.tasks.index.get_indexer(pd.Index(records["task"]))]
        records["points"] = six_grades(records["points"].to_numpy(dtype=float) / scale * 100)
    tasks = book.tasks.assign(max_points=6.0, max_inferred=False)
    return book.replace(scores=grades, states=book.states, tasks=tasks, records=records)
