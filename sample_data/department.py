"""A synthetic department, made on demand: six courses over three terms, the last still running."""

import numpy as np

from sample_data.courses import offering, syllabus

_TERMS = {"Fall 2024": 12, "Spring 2025": 12, "Fall 2025": 9}
# By course: the size of a class, and how much easier than usual each term is on the logit scale.
_COURSES = {
    "BIO110 Cells": (120, (0.6, 0.6, 0.6)),
    "CHEM201 Organic chemistry": (150, (0.7, 0.6, -0.2)),
    "CS101 Programming": (90, (0.6, 0.8, 0.7)),
    "MATH150 Calculus": (110, (-0.6, -0.5, None)),
    "PHYS490 Seminar": (7, (None, 0.6, None)),
    "STAT210 Statistics": (24, (1.2, 1.3, None)),
}


def department_files() -> dict[str, bytes]:
    """By file name, each gradebook and its task table."""
    rng = np.random.default_rng(2)
    files = {}
    for course, (size, shifts) in _COURSES.items():
        tasks = syllabus(rng)
        if course.startswith("CS"):
            tasks.loc["Lab 3", "easiness"] = -0.3
        for (term, weeks), shift in zip(_TERMS.items(), shifts, strict=True):
            if shift is not None:
                taught = tasks.assign(easiness=tasks["easiness"] + shift)
                scores = offering(taught, round(size * rng.uniform(0.9, 1.1)), weeks, rng)
                files[f"{course} {term}.csv"] = scores.to_csv()
                files[f"{course} {term}.tasks.csv"] = tasks[["max_points", "weight", "category"]].to_csv()
    return {name: text.encode() for name, text in files.items()}
