"""Graph-regularised robust matrix factorisation: the model that GRMF tunes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from psp_engine.gradebook import KnownScores
from psp_engine.models._lanes import LANES
from psp_engine.models._reweighted import sweep
from psp_engine.models.batched import Batch, BatchedModel
from psp_engine.models.grmf_objective import Problem
from psp_engine.models.svd import svd_start


@dataclass(frozen=True)
class RobustFactorisation(BatchedModel):
    """Zhang, Yun, Dai, Cui and Shang (2020), equation 7: over the known cells, minimise

        Σ|mᵢⱼ − uᵢ·vⱼ| + λ/2 (‖U‖² + ‖V‖²) + α/2 (tr UᵀHᵤU + tr VᵀHᵥV),

    where Hᵤ and Hᵥ are the Laplacians of the student and task graphs, and scores are in units of a
    typical task's standard deviation. A student or task without scores follows its neighbours.

    Args:
        rounding: Round off the corner of |e| within this distance of zero; 0 is the paper's loss.
            Large errors still count linearly, but the fit no longer snaps to whole marks.
        neighbours: How many nearest students or tasks each is joined to; 0 for no graphs.
        offsets: Also learn a number for each student and task, which the paper does not.
        offset_share: The share of α that applies to the offsets.
        robust: False replaces |e| by e²/2, which gives GRALS, or PMF when α is 0.
        sweeps: How many times the solver visits every student and task.
    """

    k: int = 4
    lam: float = 4.0
    alpha: float = 1.0
    rounding: float = 0.0
    neighbours: int = 5
    offsets: bool = True
    offset_share: float = 0.4
    robust: bool = True
    sweeps: int = 10

    @classmethod
    def train(cls, models: Sequence[Self], known: KnownScores, seed: int) -> Batch:
        """The models may differ in `lam`, `alpha` and `rounding`."""
        first = models[0]
        problem = Problem.of(models, known)
        weights = problem.start(svd_start(known, first.k, first.offsets))
        losses = [problem.value(weights)]
        terms = problem.cells, problem.graph, problem.ridge, problem.smooth
        # A tight bound pins a fit to the cells it already meets, so the bound starts loose.
        for looseness in np.geomspace(1, 0.5 / first.sweeps, first.sweeps):
            before = weights.copy()
            corners = np.maximum(problem.corners, looseness, dtype=np.float32)
            sweep(weights, *terms, corners, first.robust, int(not first.offsets))
            # A loose bound does not guarantee descent: a lane that rose goes back, to try a tighter one.
            after = problem.balance(weights)
            rose = ~(after <= losses[-1])
            if rose.any():
                np.copyto(weights, before, where=rose)
            losses.append(np.where(rose, losses[-1], after))
        problem.place_unseen(weights)
        return Batch(weights, problem.units, np.array(losses), np.zeros(LANES, dtype=np.int64))
