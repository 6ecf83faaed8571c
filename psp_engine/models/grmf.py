"""Graph-regularised robust matrix factorisation: the model that GRMF tunes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.sparse import block_diag, csr_array

from psp_engine.arrays import Floats
from psp_engine.gradebook import KnownScores
from psp_engine.models._lanes import LANES
from psp_engine.models._reweighted import Sparse, objective, sweep
from psp_engine.models._weights import empty_lanes, fill_lanes, start_lanes
from psp_engine.models.batched import Batch, BatchedModel
from psp_engine.models.factors import Units
from psp_engine.models.graphs import student_graph, task_graph
from psp_engine.models.svd import svd_start

OFFSET_RIDGE = 1.0
# A corner this small leaves |e| as it is, to float32's precision, and avoids 0 / 0.
_SHARP = 1e-9


@dataclass(frozen=True)
class RobustFactorisation(BatchedModel):
    """Zhang, Yun, Dai, Cui and Shang (2020), equation 7: over the known cells, minimise

        Σ|mᵢⱼ − uᵢ·vⱼ| + λ/2 (‖U‖² + ‖V‖²) + α/2 (tr UᵀHᵤU + tr VᵀHᵥV),

    where Hᵤ and Hᵥ are the Laplacians of the student and task graphs, and scores are in units of a
    typical task's standard deviation. A student or task without scores follows its neighbours.

    Args:
        rounding: Round off the corner of |e| within this distance of zero; 0 is the paper's loss.
            Large errors still count linearly, but the fit no longer snaps to whole marks.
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
        losses = [problem.objective(weights)]
        # A tight bound pins a fit to the cells it already meets, so the bound starts loose.
        for looseness in np.geomspace(1, 0.5 / first.sweeps, first.sweeps):
            before = weights.copy()
            corners = np.maximum(problem.corners, looseness, dtype=np.float32)
            sweep(weights, *problem.terms, corners, first.robust, int(not first.offsets))
            # A loose bound does not guarantee descent: a lane that rose goes back, to try a tighter one.
            after = problem.objective(weights)
            rose = ~(after <= losses[-1])
            if rose.any():
                np.copyto(weights, before, where=rose)
            losses.append(np.where(rose, losses[-1], after))
        return Batch(weights, problem.units, np.array(losses), np.zeros(LANES, dtype=np.int64))


@dataclass(frozen=True, eq=False)
class Problem:
    """The objective of a batch of models on one set of scores, laid out for the kernels."""

    units: Units
    cells: Sparse
    graph: Sparse
    ridge: Floats
    smooth: Floats
    corners: Floats
    robust: bool

    @classmethod
    def of(cls, models: Sequence[RobustFactorisation], known: KnownScores) -> "Problem":
        first = models[0]
        units = Units.overall(known, first.offsets)
        settings = [(model.lam, model.alpha, max(model.rounding, _SHARP)) for model in fill_lanes(models)]
        lam, alpha, corners = np.array(settings, dtype=np.float32).T.copy()
        ridge, smooth = np.tile(lam, (1 + first.k, 1)), np.tile(alpha, (1 + first.k, 1))
        ridge[0], smooth[0] = OFFSET_RIDGE, alpha * first.offset_share
        neighbours = first.neighbours if alpha.any() else 0
        cells = known.memo(("both ways", first.offsets), lambda: _cells_both_ways(known, units))
        graph = known.memo(("graphs", neighbours), lambda: _joint_graph(known, neighbours))
        return cls(units, cells, graph, ridge, smooth, corners, first.robust)

    @property
    def terms(self) -> tuple[Sparse, Sparse, Floats, Floats]:
        return self.cells, self.graph, self.ridge, self.smooth

    def start(self, table: Floats) -> Floats:
        """Copy a (students + tasks) × (1 + K) table into every lane."""
        weights = empty_lanes(*table.shape)
        start_lanes(weights, table.astype(np.float32, order="C"), np.ones_like(self.ridge))
        return weights

    def objective(self, weights: Floats) -> Floats:
        return objective(weights, *self.terms, self.corners, self.robust)


def _cells_both_ways(known: KnownScores, units: Units) -> Sparse:
    by_task, values = np.argsort(known.columns, kind="stable"), units.encode(known)
    starts = np.cumsum(np.concatenate([[0], known.student_counts, known.task_counts]))
    others = np.concatenate([known.columns + known.shape[0], known.rows[by_task]])
    return starts, others.astype(np.int32), np.concatenate([values, values[by_task]], dtype=np.float32)


def _joint_graph(known: KnownScores, neighbours: int) -> Sparse:
    graph = csr_array(block_diag([student_graph(known, neighbours), task_graph(known, neighbours)]))
    return graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data.astype(np.float32)
