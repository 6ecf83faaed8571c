"""Gradebooks whose outcomes are known, and quick reviews of them."""

import numpy as np
import pandas as pd

from psp_engine.department import Choices, Review, Survey
from psp_engine.gradebook import Gradebook


def graded(title, students, failing, seed=0, maximum=100):
    """Three tasks, all done: `failing` students get about 45%, and the others about 80%."""
    level = np.where(np.arange(students) < failing, 45, 80)[:, None]
    points = (level + np.random.default_rng(seed).integers(-3, 4, (students, 3))) * maximum / 100
    labels = ["Quiz 1", "Quiz 2", "Exam"]
    scores = pd.DataFrame(points, [f"Pupil{number:03}" for number in range(students)], labels)
    return Gradebook(scores, pd.DataFrame({"max_points": maximum}, labels), title=title)


def unmeasured(*books, **choices):
    """Review without the seconds that measuring errors takes."""
    digests = [(book[0] if isinstance(book, tuple) else book).digest for book in books]
    return Review.of(Survey(books, measured=dict.fromkeys(digests)).execute(), Choices(**choices))


def as_csv(book):
    return book.scores.rename(columns=lambda label: f"{label} (100)").rename_axis("Name").to_csv()
