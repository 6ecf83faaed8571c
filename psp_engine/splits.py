"""Ways to set known scores aside. They depend on where the scores are, never on their values."""

import numpy as np

from psp_engine.arrays import Ints, Mask
from psp_engine.gradebook import KnownScores


def deal_folds(known: KnownScores, count: int, seed: int) -> Ints:
    """Give each cell a fold, dealing every student's scores round the folds in a random order."""
    order = np.argsort(known.rows + np.random.default_rng(seed).random(len(known)), kind="stable")
    folds = np.empty(len(known), dtype=np.int64)
    folds[order] = np.arange(len(known)) % count
    return folds


def diagonal_cells(known: KnownScores, first_task: int = 0) -> Mask:
    """Pick the test cells of Gómez-Pulido et al. (2020), section 3.2.

    Each student gives the score one task to the right of the last pick, skipping blanks. A student
    with no score from there to the end of the row gives none, and the walk restarts at the first task.
    """
    picked = np.zeros(len(known), dtype=bool)
    tasks = np.flatnonzero(known.task_counts)
    ends = np.cumsum(known.student_counts)
    task = tasks[first_task % len(tasks)]
    for start, end in zip(ends - known.student_counts, ends, strict=True):
        if start == end:
            continue
        cell = start + np.searchsorted(known.columns[start:end], task)
        if cell < end:
            picked[cell] = True
        task = known.columns[cell] + 1 if cell < end and known.columns[cell] < tasks[-1] else 0
    return picked


def validation_folds(known: KnownScores, wanted_cells: int, seed: int, count: int = 5) -> list[Mask]:
    """Return as many of `count` disjoint folds as it takes to hold `wanted_cells` scores."""
    folds = deal_folds(known, count, seed)
    used = min(count, len(known), -(-wanted_cells * count // len(known)))
    return [folds == fold for fold in range(used)]


def rotated_diagonals(known: KnownScores, count: int) -> list[Mask]:
    """Return up to `count` diagonals with evenly spread starting tasks."""
    tasks = int(np.count_nonzero(known.task_counts))
    diagonals = [
        diagonal_cells(known, start) for start in sorted({turn * tasks // count for turn in range(count)})
    ]
    return [cells for cells in diagonals if 0 < cells.sum() < len(known)]


def sample_students(known: KnownScores, most_scores: int, seed: int) -> KnownScores:
    """Keep random students until their scores reach `most_scores`."""
    if len(known) <= most_scores:
        return known
    order = np.random.default_rng(seed).permutation(known.shape[0])
    enough = np.searchsorted(np.cumsum(known.student_counts[order]), max(most_scores, 2)) + 1
    return known.take(np.isin(known.rows, order[:enough]))
