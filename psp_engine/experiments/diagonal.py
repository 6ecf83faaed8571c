"""The first paper's test cells, drawn on the matrix: Gómez-Pulido et al. (2020), Figure 2."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psp_engine.evaluation.feasibility import require_learnable
from psp_engine.experiments.base import Experiment, Findings
from psp_engine.experiments.splits import describe
from psp_engine.experiments.synthetic import stand_in_class
from psp_engine.filtering import DEFAULT_FILTER
from psp_engine.gradebook import Gradebook, KnownScores
from psp_engine.methods.options import require_counts
from psp_engine.splits import diagonal_cells
from psp_engine.workers import Workers


@dataclass(frozen=True, kw_only=True)
class Diagonal(Experiment[Gradebook]):
    """Mark each cell as blank, training or test, as the first paper's diagonal walk does.

    Args:
        first_task: Where the walk starts, counting from 1 among the tasks that have scores.
        students: How many rows to list.
        shuffle: Put the students in a random order, so that a row's place does not tell whose it is.
    """

    name = "diagonal"

    first_task: int = 1
    students: int = 30
    shuffle: bool = False

    def steps(self, subject: Gradebook | None, workers: Workers) -> Iterator[Findings]:
        require_counts(first_task=self.first_task, students=self.students)
        book = subject or stand_in_class()
        require_learnable(DEFAULT_FILTER.apply(book))
        started = book.started_tasks
        scored = book.fitted[:, started]
        if self.shuffle:
            scored = np.random.default_rng(self.seed).permutation(scored)
        test = scored.copy()
        walked = KnownScores.from_table(np.where(scored, 1.0, np.nan))
        test[scored] = diagonal_cells(walked, self.first_task - 1)
        shown = slice(self.students)
        roles = np.select([test[shown], scored[shown]], ["test", "training"], "blank")
        rows, columns = np.indices(roles.shape).reshape(2, -1)
        tasks = book.tasks.index[np.flatnonzero(started)[columns]]
        cells = pd.DataFrame({"row": rows + 1, "task": tasks, "role": roles.ravel()})
        verdict = (
            f"The walk picks {test.sum():,} of {scored.sum():,} scores for testing: "
            f"one each from {test.sum():,} of {scored.any(axis=1).sum():,} students."
        )
        yield Findings({"cells": cells}, verdict, describe(book, book))
