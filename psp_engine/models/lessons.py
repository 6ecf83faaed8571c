"""The Gaussian model's mistakes on scores it had not seen, for other models to learn from."""

from dataclasses import dataclass

import numpy as np

from psp_engine.arrays import Floats, Ints
from psp_engine.gradebook import KnownScores
from psp_engine.models.context import Context
from psp_engine.models.gaussian import Gaussian

MOST_LESSONS = 30_000
# Lessons are tested a fifth of the scores at a time, or a tenth in a small class.
FOLDS = 5
_SMALL_CLASS = 200
_MODELS = [Gaussian(), Gaussian(prior_students=60.0), Gaussian(prior_students=15.0)]
# With very many scores the prior hardly counts, and each round is slow.
_QUICK_MODEL = Gaussian(rounds=2)
_CLEAR_GAIN = 0.994


def pick_lessons(known: KnownScores, seed: int) -> Ints:
    """Return the places of all the known scores, or of a sample of a large table.

    The sample comes from as few students as one fold holds, so that one fit can test it all.
    """
    random = np.random.default_rng(seed)
    share = max(1 / FOLDS, FOLDS * MOST_LESSONS / len(known))
    turns = (random.permutation(known.shape[0]) / known.shape[0])[known.rows]
    pool = np.flatnonzero(turns <= np.quantile(turns, min(share, 1)))
    return np.sort(random.choice(pool, min(len(pool), MOST_LESSONS), replace=False))


@dataclass(frozen=True, eq=False)
class Lessons:
    """Known scores, each described as if it were blank.

    Args:
        model: The Gaussian model, with the weight of its prior chosen for these scores.
        cells: The scores that `pick_lessons` picks.
        folds: The fold of each one's student.
        expected: The model's prediction, made without the score.
        features: What the `Context` says about each.
    """

    model: Gaussian
    cells: KnownScores
    folds: Ints
    expected: Floats
    features: Floats

    @classmethod
    def of(cls, known: KnownScores, seed: int) -> "Lessons":
        return known.memo((cls, seed), lambda: cls._gather(known, seed))

    @classmethod
    def _gather(cls, known: KnownScores, seed: int) -> "Lessons":
        cells = known.take(picked := pick_lessons(known, seed))
        students = np.flatnonzero(cells.student_counts)
        count = 2 * FOLDS if len(students) < _SMALL_CLASS else FOLDS
        turns = np.full(known.shape[0], -1)
        turns[students] = np.random.default_rng(seed).permutation(len(students))
        fits = max(round(count * known.student_counts[students].sum() / len(known)), 1)
        folds = np.where(turns < 0, -1, turns % fits)

        model, *lighter_models = _MODELS if len(known) <= FOLDS * MOST_LESSONS else [_QUICK_MODEL]
        expected = model.held_out(known, folds)[picked]
        for lighter in lighter_models:
            rival = lighter.held_out(known, folds)[picked]
            if np.sum((rival - cells.values) ** 2) >= _CLEAR_GAIN * np.sum((expected - cells.values) ** 2):
                break
            model, expected = lighter, rival
        # Tasks' means keep the score in: a model that can tell the task would read it off the difference.
        features = Context.of(known).features(cells.rows, cells.columns, expected)
        return cls(model, cells, turns[cells.rows] % count, expected, features)

    @property
    def mistakes(self) -> Floats:
        return self.cells.values - self.expected
