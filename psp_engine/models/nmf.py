"""Non-negative matrix factorisation."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from psp_engine.gradebook import KnownScores
from psp_engine.models.base import Model
from psp_engine.models.factors import Factors, Units, predict_cells


@dataclass(frozen=True)
class NonNegative(Model):
    """Minimise ½Σ(mᵢⱼ − uᵢ·vⱼ)² + λ/2 (‖U‖² + ‖V‖²) over the known cells, with U, V ≥ 0.

    The updates are Lee and Seung's multiplicative ones. A student or task without scores is
    predicted as an average one.
    """

    k: int = 2
    lam: float = 0.02
    sweeps: int = 60

    def fit(self, known: KnownScores, seed: int = 0) -> Factors:
        units = Units(np.full(known.shape[1], min(known.values.min(), 0)), np.ones(known.shape[1]))
        values = units.encode(known)
        starts = np.append(0, np.cumsum(known.student_counts))
        actual = csr_array((values, known.columns, starts), known.shape)
        fitted = actual.copy()
        table = np.random.default_rng(seed).uniform(0.5, 1.5, (sum(known.shape), 1 + self.k))
        table *= np.sqrt(values.mean() / self.k)
        table[:, 0] = 0
        students, tasks = np.split(table, known.shape[:1])
        losses = []
        for _ in range(self.sweeps):
            fitted.data = predict_cells(students, tasks, known.rows, known.columns)
            losses.append((np.sum((fitted.data - values) ** 2) + self.lam * np.sum(table**2)) / 2)
            students *= (actual @ tasks) / (fitted @ tasks + self.lam * students + 1e-12)
            fitted.data = predict_cells(students, tasks, known.rows, known.columns)
            tasks *= (actual.T @ students) / (fitted.T @ students + self.lam * tasks + 1e-12)
        for factors, counts in ((students, known.student_counts), (tasks, known.task_counts)):
            factors[counts == 0] = factors[counts > 0].mean(axis=0)
        return Factors(students, tasks, units, np.array(losses))
