"""A synthetic transcript in which programme and entry score really do bear on grades."""

import numpy as np
import pandas as pd

from sample_data.people import roster

_DEPARTMENTS = np.array(["BIO", "CS", "ECON", "HIST", "MATH"])
_TERMS = [f"{season}{year + (season == 'SP')}" for year in range(2021, 2025) for season in ("FA", "SP")]
_GRADE_POINTS = np.array([0, 1, 1.3, 1.7, 2, 2.3, 2.7, 3, 3.3, 3.7, 4])
_COURSES_A_TERM = 3


def transcript(count: int, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame]:
    """Return the enrolments, the course table and the student table."""
    numbers = np.tile([101, 102, 110, 201, 202, 210, 301, 302, 401, 402], len(_DEPARTMENTS))
    department, year = np.repeat(np.arange(len(_DEPARTMENTS)), 10), numbers // 100
    codes = pd.Index(np.char.add(_DEPARTMENTS[department], numbers.astype(str)), name="course")
    courses = pd.DataFrame(
        {"max_points": 4, "department": _DEPARTMENTS[department], "level": year * 100}, codes
    )
    easiness = rng.normal(3, 0.2, len(_DEPARTMENTS))[department] + rng.normal(0, 0.2, len(codes))

    programme, first_term = rng.integers(len(_DEPARTMENTS), size=count), 2 * rng.integers(4, size=count)
    ability = rng.normal(0, 0.5, count)
    knack = rng.normal(0, 0.25, (count, len(_DEPARTMENTS))) + 0.35 * np.eye(len(_DEPARTMENTS))[programme]
    students = roster(count, rng).assign(
        programme=_DEPARTMENTS[programme],
        entry_year=2021 + first_term // 2,
        entry_score=np.clip(70 + 18 * ability + rng.normal(0, 6, count), 30, 100).astype(int),
    )

    enrolments = []
    for row, student in enumerate(students.index):
        untaken = np.ones(len(codes))
        for term in range(first_term[row], len(_TERMS)):
            stage = 1 + (term - first_term[row]) // 2
            appeal = untaken * np.where(department == programme[row], 6, 1) * 0.08 ** np.abs(year - stage)
            for course in rng.choice(len(codes), _COURSES_A_TERM, replace=False, p=appeal / appeal.sum()):
                earned = easiness[course] + ability[row] + knack[row, department[course]] + rng.normal(0, 0.3)
                grade = 0 if rng.random() < 0.01 else _GRADE_POINTS[np.abs(_GRADE_POINTS - earned).argmin()]
                enrolments.append((term, student, _TERMS[term], codes[course], grade))
                # A failed course may be taken again.
                untaken[course] = grade == 0
            if rng.random() < 0.025 * np.exp(-2 * ability[row]):
                break
    records = pd.DataFrame(sorted(enrolments), columns=["order", "student", "term", "course", "grade_points"])
    return records.drop(columns="order").set_index("student"), courses, students
