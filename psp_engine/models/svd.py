"""Singular value decompositions of the known scores, at a cost that follows their number."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from psp_engine.arrays import Floats
from psp_engine.gradebook import KnownScores
from psp_engine.models.factors import Units

_SPARE_DIRECTIONS = 6
_POWER_STEPS = 4


def leading_factors(known: KnownScores, values: Floats, k: int) -> Floats:
    """Return (students + tasks) × k factors of a table of `values` in the known cells, 0 elsewhere."""
    table: Any = csr_array((values, (known.rows, known.columns)), known.shape)
    basis = np.random.default_rng(0).standard_normal((known.shape[1], k + _SPARE_DIRECTIONS))
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(table.T @ (table @ basis))[0]
    left, sizes, right = np.linalg.svd(table @ basis, full_matrices=False)
    factors = (np.vstack([left, basis @ right.T]) * np.sqrt(sizes))[:, :k]
    return np.pad(factors, [(0, 0), (0, k - factors.shape[1])])


def svd_start(known: KnownScores, k: int, offsets: bool) -> Floats:
    """Return (students + tasks) × (1 + k) in `Units.overall`: offsets, then factors of what they leave."""
    return known.latest(f"svd {offsets}", k, lambda: _decompose(known, k, offsets))


def _decompose(known: KnownScores, k: int, offsets: bool) -> Floats:
    values = Units.overall(known, offsets).encode(known)
    if offsets:
        tasks = known.task_sums(values) / (known.task_counts + 1)
        values = values - tasks[known.columns]
        students = known.student_sums(values) / (known.student_counts + 1)
        factors = leading_factors(known, values - students[known.rows], k)
        return np.column_stack([np.concatenate([students, tasks]), factors])
    # The first factor carries the mean, so that a blank counts as an average score and not as zero.
    mean = values.mean()
    level = np.sqrt(abs(mean)) * np.repeat([1, np.sign(mean)], known.shape)
    return np.column_stack([np.zeros_like(level), level, leading_factors(known, values - mean, k - 1)])
