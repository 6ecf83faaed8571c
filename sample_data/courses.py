"""Synthetic courses, as untidy as real ones: ceilings, zeros, gaps, excused work and drop-outs."""

import numpy as np
import pandas as pd

from sample_data.people import roster

# By category: points, share of the course grade, and easiness on the logit scale.
_CATEGORIES = {
    "Homework": (20, 25, 1.7),
    "Quiz": (10, 15, 1.0),
    "Lab": (25, 15, 1.5),
    "Exam": (100, 45, 0.6),
}
_EXAMS = {6: "Midterm", 12: "Final exam"}


def syllabus(rng: np.random.Generator) -> pd.DataFrame:
    """Twelve weeks of tasks. `easiness` is the generator's secret and is not written out."""
    weekly = [["Homework", "Quiz"] if week % 2 else ["Lab"] for week in range(1, 13)]
    rows = [
        {"week": week, "category": category}
        for week, categories in enumerate(weekly, 1)
        for category in categories + ["Exam"] * (week in _EXAMS)
    ]
    tasks = pd.DataFrame(rows)
    kinds = tasks.groupby("category")["category"]
    numbered = tasks["category"] + " " + (kinds.cumcount() + 1).astype(str)
    points, share, easiness = np.array([_CATEGORIES[category] for category in tasks["category"]]).T
    return tasks.assign(
        task=numbered.where(tasks["category"] != "Exam", tasks["week"].map(_EXAMS)),
        max_points=points.astype(int),
        weight=(share / kinds.transform("size")).round(3),
        easiness=easiness + rng.normal(0, 0.35, len(tasks)),
    ).set_index("task")


def offering(tasks: pd.DataFrame, count: int, weeks: int, rng: np.random.Generator) -> pd.DataFrame:
    """Return one class's gradebook, as text, after `weeks` weeks."""
    week = tasks["week"].to_numpy()
    shape = (count, len(tasks))
    ability, trend = rng.normal(0, 0.8, (count, 1)), rng.normal(0, 0.6, (count, 1))
    knack = rng.normal(0, 0.55, (count, len(_CATEGORIES)))[:, pd.factorize(tasks["category"])[0]]
    logit = tasks["easiness"].to_numpy() + ability + knack + trend * (week / 6 - 1)
    is_exam = (tasks["category"] == "Exam").to_numpy()
    fractions = 1.08 / (1 + np.exp(-logit - rng.normal(0, np.where(is_exam, 0.25, 0.4), shape)))
    points = np.round(np.minimum(fractions, 1) * tasks["max_points"].to_numpy() * 2) / 2
    cells = np.char.mod("%g", points).astype(object)

    # Weaker students miss more work and leave more often, so gaps are not random.
    missed = rng.random(shape) < np.where(is_exam, 0.01, 0.06) * np.exp(-0.8 * ability)
    cells[missed] = np.where(rng.random(missed.sum()) < 0.15, "0", "")
    cells[rng.random(shape) < np.where(is_exam, 0.04, 0.008)] = "EX"
    leaves = rng.random((count, 1)) < 0.09 * np.exp(-ability)
    cells[leaves & (week > rng.integers(1, 10, (count, 1)))] = ""
    cells[:, week > weeks] = ""
    students = roster(count, rng)
    return students.join(pd.DataFrame(cells, students.index, tasks.index))
