"""The Gaussian model's mistakes on scores it had not seen, for other models to learn from."""

from dataclasses import dataclass

import numpy as np

from psp_engine.arrays import Floats, Ints
from psp_engine.gradebook import KnownScores
from psp_engine.models.context import Context
from psp_engine.models.gaussian import Gaussian

MOST_LESSONS = 30_000
_SMALL_CLASS = 200


def pick_lessons(known: KnownScores, seed: int) -> Ints:
    """Return the places of all the known scores, or of a sample of a large table."""
    count = min(len(known), MOST_LESSONS)
    return np.sort(np.random.default_rng(seed).choice(len(known), count, replace=False))


@dataclass(frozen=True, eq=False)
class Lessons:
    """Known scores, each described as if it were blank.

    Args:
        cells: The scores that `pick_lessons` picks.
        folds: The fold of each one's student.
        expected: The Gaussian model's prediction, made without the score.
        features: What `context` says about each.
    """

    cells: KnownScores
    folds: Ints
    expected: Floats
    features: Floats
    context: Context

    @classmethod
    def of(cls, known: KnownScores, seed: int) -> "Lessons":
        return known.memo((cls, seed), lambda: cls._gather(known, seed))

    @classmethod
    def _gather(cls, known: KnownScores, seed: int) -> "Lessons":
        active = np.flatnonzero(known.student_counts)
        count = 10 if len(active) < _SMALL_CLASS else 5
        folds = np.zeros(known.shape[0], dtype=np.int64)
        folds[active] = np.random.default_rng(seed).permutation(len(active)) % count
        picked = pick_lessons(known, seed)
        cells, context = known.take(picked), Context.of(known)
        expected = Gaussian().held_out(known, folds)[picked]
        features = context.features(cells.rows, cells.columns, expected)
        return cls(cells, folds[cells.rows], expected, features, context)

    @property
    def mistakes(self) -> Floats:
        return self.cells.values - self.expected
