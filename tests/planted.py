"""Synthetic scores of known structure."""

import numpy as np
import pandas as pd

from psp_engine.gradebook import Gradebook, KnownScores


def planted_table(students=60, tasks=16, rank=2, noise=0.02, seed=0):
    """Fractions made of student and task offsets, `rank` factors and Gaussian noise."""
    random = np.random.default_rng(seed)
    offsets = random.normal(0, 0.05, (students, 1)) + random.normal(0, 0.05, tasks)
    factors = random.normal(0, 1, (students, rank)) @ random.normal(
        0, 0.08 / max(rank, 1) ** 0.5, (rank, tasks)
    )
    return np.clip(0.6 + offsets + factors + random.normal(0, noise, (students, tasks)), 0, 1)


def with_blanks(table, share=0.2, seed=0):
    return np.where(np.random.default_rng([seed, 7]).random(table.shape) < share, np.nan, table)


def planted_known(share=0.2, **shape):
    return KnownScores.from_table(with_blanks(planted_table(**shape), share))


def as_book(fractions, maximum=100, students=None, **task_columns):
    """`maximum=None` leaves the maxima to be inferred from points out of 100."""
    scores = pd.DataFrame(fractions * (maximum or 100)).rename(index="s{}".format, columns="t{}".format)
    tasks = pd.DataFrame({"max_points": maximum or np.nan, **task_columns}, scores.columns)
    return Gradebook(scores, tasks, None if students is None else pd.DataFrame(students, scores.index))


def error_on_blanks(predicted, truth, table):
    blank = np.isnan(table)
    return np.sqrt(np.mean((predicted[blank] - truth[blank]) ** 2))


def predict_all(fitted, shape):
    rows, columns = np.indices(shape).reshape(2, -1)
    return fitted.predict(rows, columns).reshape(shape)
