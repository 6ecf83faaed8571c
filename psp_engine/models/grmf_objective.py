"""GRMF's objective on one set of scores, shared by its two solvers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import block_diag, csr_array

from psp_engine.arrays import Floats
from psp_engine.gradebook import KnownScores
from psp_engine.models._reweighted import Sparse, misfit, penalties
from psp_engine.models._weights import empty_lanes, fill_lanes, start_lanes
from psp_engine.models.factors import Units
from psp_engine.models.graphs import student_graph, task_graph

if TYPE_CHECKING:
    from psp_engine.models.grmf import RobustFactorisation

OFFSET_RIDGE = 1.0
# A corner this small leaves |e| as it is, to float32's precision, and avoids 0 / 0.
_SHARP = 1e-9
_NEW_TASK_TRUST = 2.0


@dataclass(frozen=True, eq=False)
class Problem:
    """The objective of a batch of models on one set of scores, laid out for the kernels."""

    known: KnownScores
    units: Units
    cells: Sparse
    graph: Sparse
    ridge: Floats
    smooth: Floats
    corners: Floats
    robust: bool

    @classmethod
    def of(cls, models: Sequence["RobustFactorisation"], known: KnownScores) -> "Problem":
        first = models[0]
        units = Units.overall(known, first.offsets)
        settings = [(model.lam, model.alpha, max(model.rounding, _SHARP)) for model in fill_lanes(models)]
        lam, alpha, corners = np.array(settings, dtype=np.float32).T.copy()
        ridge, smooth = np.tile(lam, (1 + first.k, 1)), np.tile(alpha, (1 + first.k, 1))
        ridge[0], smooth[0] = OFFSET_RIDGE, alpha * first.offset_share
        cells = known.memo(("both ways", first.offsets), lambda: _cells_both_ways(known, units))
        graph = known.memo(("graphs", first.neighbours), lambda: _joint_graph(known, first.neighbours))
        return cls(known, units, cells, graph, ridge, smooth, corners, first.robust)

    def start(self, table: Floats) -> Floats:
        """Copy a (students + tasks) × (1 + K) table into every lane."""
        weights = empty_lanes(*table.shape)
        start_lanes(weights, table.astype(np.float32, order="C"), np.ones_like(self.ridge))
        return weights

    def value(self, weights: Floats) -> Floats:
        return self._misfit(weights) + self._penalties(weights).sum(axis=(0, 1))

    def balance(self, weights: Floats) -> Floats:
        """Trade each factor's size between students and tasks to least penalty, and return `value`.

        No prediction changes. Row-by-row steps alone find this balance very slowly.
        """
        students, tasks = self._penalties(weights)
        gain = np.divide(tasks, students, out=np.ones_like(tasks), where=(students > 0) & (tasks > 0)) ** 0.25
        gain[0] = 1
        weights[: self.known.shape[0]] *= gain.astype(np.float32)
        weights[self.known.shape[0] :] /= gain.astype(np.float32)
        return self._misfit(weights) + (students * gain**2 + tasks / gain**2).sum(axis=0)

    def _misfit(self, weights: Floats) -> Floats:
        return misfit(weights, self.cells, self.known.shape[0], self.corners, self.robust)

    def _penalties(self, weights: Floats) -> Floats:
        return penalties(weights, self.graph, self.ridge, self.smooth, self.known.shape[0]).astype(float)

    def place_unseen(self, weights: Floats) -> None:
        """Put each row without scores between its neighbours and the average row, not zero.

        A search judges α on tasks that have scores, so it cannot tell how much a new one needs its
        neighbours. For tasks they therefore always count.
        """
        seen = np.concatenate([self.known.student_counts, self.known.task_counts]) > 0
        is_task = np.arange(len(seen)) >= self.known.shape[0]
        for side, least_trust in ((~is_task, 0.0), (is_task, _NEW_TASK_TRUST)):
            if (unseen := side & ~seen).any():
                starts, others, edges = self.graph
                ties = csr_array((edges * seen[others], others, starts), (len(seen), len(seen)))[unseen]
                sums = np.asarray(ties @ weights.reshape(len(seen), -1)).reshape(-1, *weights.shape[1:])
                trust = np.maximum(self.smooth / self.ridge, least_trust)
                average = weights[side & seen].mean(axis=0)
                weights[unseen] = (trust * sums + average) / (trust * ties.sum(axis=1)[:, None, None] + 1)


def _cells_both_ways(known: KnownScores, units: Units) -> Sparse:
    by_task, values = np.argsort(known.columns, kind="stable"), units.encode(known)
    starts = np.cumsum(np.concatenate([[0], known.student_counts, known.task_counts]))
    others = np.concatenate([known.columns + known.shape[0], known.rows[by_task]])
    return starts, others.astype(np.int32), np.concatenate([values, values[by_task]], dtype=np.float32)


def _joint_graph(known: KnownScores, neighbours: int) -> Sparse:
    graph = csr_array(block_diag([student_graph(known, neighbours), task_graph(known, neighbours)]))
    return graph.indptr.astype(np.int64), graph.indices.astype(np.int32), graph.data.astype(np.float32)
