"""What to believe about tasks before a class is large enough to speak for each pair of them."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.sparse import csr_array

from psp_engine.arrays import Floats, Ints, Mask
from psp_engine.gradebook import KnownScores

_MEMORIES = (1, 4, 16)  # How many tasks it takes for a good or bad spell to fade.
_MOST_SHARED = 0.9


@dataclass(frozen=True, eq=False)
class TaskPrior:
    """Tasks resemble the rest of their category, and correlate by ability, kind and nearness.

    Args:
        category_means: For each task, the mean score in its category.
        means: Each task's mean, drawn a little towards that.
        variances: Each task's variance, drawn towards its category's.
        pair_counts: How many students have done both of two tasks.
        observed: The correlations among those students.
        structured: The nearest correlations that the structure can express.
    """

    category_means: Floats
    means: Floats
    variances: Floats
    pair_counts: Floats
    observed: Floats
    structured: Floats

    @classmethod
    def of(cls, known: KnownScores) -> "TaskPrior":
        category_means, means = pooled_means(known, known.values, 3)
        deviations = known.values - means[known.columns]
        variances = pooled_means(known, deviations**2, 25)[1] + 1e-6
        z_scores, present = (
            csr_array((values, known.columns, row_starts(known)), known.shape)
            for values in (deviations / np.sqrt(variances)[known.columns], np.ones(len(known)))
        )
        pair_counts = (present.T @ present).toarray()
        observed = (z_scores.T @ z_scores).toarray() / np.maximum(pair_counts, 1)
        structured = _nearest_structure(observed, pair_counts, known.side.categories, _profiles(known))
        return cls(category_means, means, variances, pair_counts, observed, structured)

    def covariance(self, students: float) -> Floats:
        """Weigh the structure as that many students against each pair's own."""
        trust = self.pair_counts / (self.pair_counts + students)
        sizes, axes = np.linalg.eigh(self.structured + trust * (self.observed - self.structured))
        # Pairs measured on different students can contradict one another.
        return self.scaled((axes * np.maximum(sizes, 1 - _MOST_SHARED)) @ axes.T)

    def scaled(self, correlations: Floats) -> Floats:
        return correlations * np.sqrt(np.outer(self.variances, self.variances))


def row_starts(known: KnownScores) -> Ints:
    """Where each student's cells begin, and lastly where they all end."""
    return np.concatenate([[0], np.cumsum(known.student_counts)])


def pooled_means(known: KnownScores, per_cell: Floats | Mask, caution: float) -> tuple[Floats, Floats]:
    """Return for each task its category's mean, and its own with `caution` such scores added."""
    categories, sums = known.side.categories + 1, known.task_sums(np.asarray(per_cell, dtype=float))
    overall = sums.sum() / max(len(known), 1)
    pooled = (np.bincount(categories, sums) + 5 * overall) / (np.bincount(categories, known.task_counts) + 5)
    return pooled[categories], (sums + caution * pooled[categories]) / (known.task_counts + caution)


def _profiles(known: KnownScores) -> Floats:
    """How each task is marked: work graded on completion looks unlike an exam, whatever its label."""
    hits = known.values >= 1, (known.values > 0) & (known.values < 1)
    return np.column_stack([pooled_means(known, hit, 3)[1] for hit in hits])


def _nearest_structure(observed: Floats, pair_counts: Floats, categories: Ints, profiles: Floats) -> Floats:
    """Mix valid correlation patterns with weights of zero or more, so that the mix is valid too."""
    correlations = np.eye(len(observed))
    one, other = np.triu_indices(len(observed), 1)
    evidence = np.sqrt(pair_counts[one, other])
    if evidence.any():
        fading = np.exp(np.outer(1 / np.array([np.inf, *_MEMORIES]), one - other))
        alike = np.exp(-2 * ((profiles[one] - profiles[other]) ** 2).sum(axis=1))
        patterns = np.vstack([fading, fading * (categories[one] == categories[other]), fading * alike])
        shares = nnls((patterns * evidence).T, observed[one, other] * evidence, maxiter=1000)[0]
        shares /= max(1, shares.sum() / _MOST_SHARED)
        correlations[one, other] = correlations[other, one] = shares @ patterns
    return correlations
