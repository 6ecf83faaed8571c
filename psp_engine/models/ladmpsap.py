"""GRMF by the second paper's own solver."""

from dataclasses import asdict, dataclass

import numpy as np

from psp_engine.gradebook import KnownScores
from psp_engine.models._ladmpsap import solve_step
from psp_engine.models.base import Model
from psp_engine.models.factors import Factors, predict_cells
from psp_engine.models.grmf import RobustFactorisation
from psp_engine.models.grmf_objective import Problem
from psp_engine.models.svd import svd_start

_FIRST_CAUTION = 1 / 32
_INNER_ITERATIONS = 60
_LEAST_STEP = 1e-6


@dataclass(frozen=True)
class LadmpsapFactorisation(Model):
    """Zhang et al. (2020), Algorithm 1, on the objective of `RobustFactorisation`, whose settings it shares.

    Each of the `sweeps` outer steps minimises a bound: the L1 norm of the linearised residual, the
    penalties, and ½Σ nᵢ‖Δᵢ‖², where nᵢ counts a row's known cells. Smaller proximal weights are much
    faster, so they start small and double whenever a step fails to lower the objective.
    """

    k: int = 4
    lam: float = 4.0
    alpha: float = 1.0
    rounding: float = 0.0
    neighbours: int = 5
    offsets: bool = True
    offset_share: float = 0.4
    sweeps: int = 20

    def fit(self, known: KnownScores, seed: int = 0) -> Factors:
        problem = Problem.of([RobustFactorisation(**asdict(self))], known)
        students, targets = known.shape[0], problem.units.encode(known)
        cells = np.column_stack([known.rows, known.columns + students])
        counts = np.concatenate([known.student_counts, known.task_counts])
        penalties = np.array([problem.ridge[:, 0], problem.smooth[:, 0]], dtype=float)
        table, multipliers = svd_start(known, self.k, self.offsets), np.zeros(len(known))
        losses, caution = [problem.value(problem.start(table))[0]], _FIRST_CAUTION
        for _ in range(self.sweeps):
            residuals = targets - predict_cells(table[:students], table[students:], known.rows, known.columns)
            step = solve_step(
                *(table, cells, residuals, multipliers, problem.graph, penalties, caution * counts),
                *(float(self.rounding), int(not self.offsets), _INNER_ITERATIONS),
            )
            loss = problem.value(problem.start(table + step))[0]
            if loss <= losses[-1]:
                table = table + step
            else:
                loss, caution = losses[-1], min(2 * caution, 1)
            losses.append(loss)
            if np.abs(step).max() < _LEAST_STEP:
                break
        weights = problem.start(table)
        problem.place_unseen(weights)
        table = weights[:, :, 0].astype(float)
        return Factors(table[:students], table[students:], problem.units, np.array(losses))
