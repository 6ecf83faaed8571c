"""Tell a copy of a class from another class."""

import numpy as np

from psp_engine.gradebook.book import Gradebook

_FEWEST_TELLING_SCORES = 10


def share_their_marks(one: Gradebook, other: Gradebook) -> bool:
    """Anonymised files share their ids, and easy tasks their full marks, so the other marks must agree."""
    if np.array_equal(one.points, other.points, equal_nan=True):
        return True
    first, second = one.scores.align(other.scores, join="inner")
    if first.size * 2 < min(one.points.size, other.points.size):
        return False
    telling = (first.notna() & second.notna() & (first != first.max()) & (first != 0)).to_numpy()
    return telling.sum() >= _FEWEST_TELLING_SCORES and (first == second).to_numpy()[telling].mean() >= 0.9
