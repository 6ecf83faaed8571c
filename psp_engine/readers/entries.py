"""The score cells of a wide or a long table, in one form."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from psp_engine.arrays import Ints, Mask
from psp_engine.readers.grid import Grid


@dataclass(frozen=True, eq=False)
class Entries:
    """A list of score cells: where each is in the grid, and whose it is on which task.

    `student` and `task` count into `ids` and the rows of `tasks`, whose `key` and `max_points` are used.
    """

    grid: Grid
    row: Ints
    position: Ints
    student: Ints
    task: Ints
    ids: pd.Index
    tasks: pd.DataFrame

    def count(self, cells: Mask) -> Ints:
        return np.bincount(self.task[cells], minlength=len(self.tasks))
