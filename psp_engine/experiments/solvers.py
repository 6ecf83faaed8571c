"""How GRMF's two solvers converge: Zhang et al. (2020), Algorithm 1 and Figure 2."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar

import pandas as pd

from psp_engine.experiments.base import Findings
from psp_engine.experiments.splits import SplitExperiment, task_mean_figures
from psp_engine.gradebook import Gradebook
from psp_engine.methods.grmf import SOLVERS
from psp_engine.methods.options import as_range, require_counts
from psp_engine.metrics import mae
from psp_engine.workers import Workers


@dataclass(frozen=True, kw_only=True)
class Solvers(SplitExperiment):
    """Allow each solver 1, 2, … `sweeps` outer steps on the same objective, from the same start.

    Each point is a fit of its own, because the reweighted solver paces itself by the steps it is allowed.
    """

    name = "solvers"
    presets: ClassVar[dict[str, dict[str, Any]]] = {"quick": {}, "paper": {"offsets": False}}

    k: int = 3
    lam: float = 3.0
    alpha: float = 0.5
    offsets: bool = True
    sweeps: int = 20

    def steps(self, subject: Gradebook | None, workers: Workers) -> Iterator[Findings]:
        require_counts(k=self.k, sweeps=self.sweeps)
        as_range("lam", (self.lam,))
        (split, *_), source = self.splits(subject)

        def fit(job: tuple[str, int]) -> dict[str, Any]:
            solver, sweeps = job
            model = SOLVERS[solver](self.k, self.lam, self.alpha, offsets=self.offsets, sweeps=sweeps)
            fitted = model.fit(split.training, self.seed)
            figures = {"objective": fitted.convergence()[-1], "mae": mae(split.errors(fitted))}
            return {"solver": solver, "sweeps": sweeps} | figures

        curves = pd.DataFrame(workers.map(fit, product(SOLVERS, range(1, self.sweeps + 1))))
        average = task_mean_figures([split])["mae"]
        last = curves[curves["sweeps"] == self.sweeps].set_index("solver")
        paper, ours = last.loc["ladmpsap"], last.loc["reweighted"]
        verdict = (
            f"At step {self.sweeps}, the paper's solver has an objective of {paper['objective']:,.1f} and "
            f"the reweighted one {ours['objective']:,.1f}. They miss unseen scores by {paper['mae']:.1f} and "
            f"{ours['mae']:.1f} on average, and the task mean by {average:.1f}."
        )
        yield Findings({"curves": curves.assign(task_mean_mae=average)}, verdict, source)
