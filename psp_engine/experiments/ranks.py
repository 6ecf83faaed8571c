"""Error against rank: Zhang et al. (2020), Figure 3a."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import pandas as pd

from psp_engine.experiments.base import Findings
from psp_engine.experiments.splits import SplitExperiment, errors_by_k, task_mean_figures
from psp_engine.gradebook import Gradebook
from psp_engine.methods.grmf import Grmf
from psp_engine.methods.rivals import Grals, Mf, RmfMm
from psp_engine.workers import Workers

_PLAIN_DESCENT = {option: Mf.presets["paper"][option] for option in ("epochs", "beta", "lam")}


@dataclass(frozen=True, kw_only=True)
class Ranks(SplitExperiment):
    """Tune each of the four methods of the paper's Table 1 afresh at each of `ks`."""

    name = "ranks"
    presets: ClassVar[dict[str, dict[str, Any]]] = {"quick": {}, "paper": {"offsets": False}}

    test_scores: int = 200
    ks: tuple[int, ...] = (1, 2, 3, 4, 6, 8, 12)
    offsets: bool = True

    def steps(self, subject: Gradebook | None, workers: Workers) -> Iterator[Findings]:
        splits, source = self.splits(subject)
        shared: dict[str, Any] = {"ks": self.ks, "offsets": self.offsets, "validation_scores": 200}
        methods = [
            *(kind(rounds=1, **shared) for kind in (Grmf, RmfMm, Grals)),
            Mf(generations=1, **shared, **({} if self.offsets else _PLAIN_DESCENT)),
        ]
        by_method = {method.title: errors_by_k(method, splits, workers, self.seed) for method in methods}
        curves = pd.concat(by_method, names=["method"]).reset_index("method").reset_index(drop=True)
        average = task_mean_figures(splits)["mae"]
        ends = curves.groupby("method", sort=False)["mae"].agg(["min", "max"])
        spans = ", ".join(f"{title} {low:.1f} to {high:.1f}" for title, (low, high) in ends.iterrows())
        verdict = f"Mean error on unseen scores over these ranks: {spans}. The task mean has {average:.1f}."
        yield Findings({"curves": curves.assign(task_mean_mae=average)}, verdict, source)
