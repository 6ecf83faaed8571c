"""Synthetic classes whose number of hidden skills is known."""

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats
from psp_engine.gradebook import Gradebook


def low_rank_scores(students: int, tasks: int, rank: int, noise: float, seed: int) -> Floats:
    """Return scores out of 100: a table of exactly `rank`, plus luck with a deviation of `noise`.

    Each task leans on one skill, and tasks that lean on the same skill are neighbours.
    """
    random = np.random.default_rng(seed)
    skills = random.uniform(0.2, 1, (students, rank))
    demands = np.eye(rank)[np.arange(tasks) * rank // tasks] + random.uniform(0, 0.25, (tasks, rank))
    demands *= random.uniform(80, 100, (tasks, 1)) / demands.sum(axis=1, keepdims=True)
    return np.clip(random.normal(skills @ demands.T, noise), 0, 100)


def as_gradebook(scores: Floats, title: str) -> Gradebook:
    students, tasks = scores.shape
    ids = [f"Student {number + 1}" for number in range(students)]
    labels = [f"Task {number + 1}" for number in range(tasks)]
    maxima = pd.DataFrame({"max_points": 100.0}, labels)
    return Gradebook(pd.DataFrame(scores, ids, labels), maxima, title=title)


def stand_in_class() -> Gradebook:
    """What an experiment runs on when it is given no gradebook."""
    scores = low_rank_scores(students=50, tasks=15, rank=3, noise=7, seed=0).round()
    scores[np.random.default_rng(1).random(scores.shape) < 0.12] = np.nan
    return as_gradebook(scores, "A synthetic class")
