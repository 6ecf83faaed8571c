"""Hand-sized gradebooks, and synthetic courses whose ending is known."""

import numpy as np
import pandas as pd

from psp_engine.gradebook import CellState, Gradebook

CODES = {
    None: CellState.BLANK,
    "EX": CellState.EXCUSED,
    "MISSING": CellState.MISSING,
    "WAITING": CellState.AWAITING,
}


def book_of(maxima, rows, **task_columns):
    """`maxima` is by task label; `rows` has, by student id, a list of points or `CODES`."""
    states = [[CODES.get(cell, CellState.SCORED) for cell in row] for row in rows.values()]
    points = [[np.nan if cell in CODES else cell for cell in row] for row in rows.values()]
    tasks = pd.DataFrame({"max_points": list(maxima.values()), **task_columns}, list(maxima))
    return Gradebook(pd.DataFrame(points, list(rows), list(maxima)), tasks, states=np.array(states))


def finished_course(students=300, tasks=9, seed=0, exam_shift=0):
    """Weaker students stop more often. The last task is a weighty exam, moved by `exam_shift` points."""
    random = np.random.default_rng(seed)
    ability = random.normal(0, 1, (students, 1))
    points = 72 + 11 * ability + random.normal(0, 9, (students, tasks))
    points[:, -1] += exam_shift
    stops = random.random((students, tasks)) < 0.025 * np.exp(-0.6 * ability)
    absent = np.logical_or.accumulate(stops, axis=1) | (random.random((students, tasks)) < 0.03)
    labels = [f"Homework {number}" for number in range(1, tasks)] + ["Exam"]
    scores = pd.DataFrame(np.where(absent, np.nan, points.clip(1, 100).round()), columns=labels)
    weights = [60 / (tasks - 1)] * (tasks - 1) + [40]
    return Gradebook(
        scores.rename(index="s{}".format), pd.DataFrame({"max_points": 100, "weight": weights}, labels)
    )


def start_of(book, seen):
    return book.replace(scores=book.scores.iloc[:, :seen].reindex(columns=book.tasks.index))


def final_grades(book):
    return (book.scores.fillna(0) @ book.tasks["weight"] / 100).to_numpy()
