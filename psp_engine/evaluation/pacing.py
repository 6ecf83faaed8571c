"""How far a run has got, and how long the rest will take."""

import time
from collections.abc import Sequence

import numpy as np


class Pacer:
    """Corrects a plan of each step's seconds by the pace of the steps done."""

    def __init__(self, plan: Sequence[float]) -> None:
        self.plan = np.array(plan)
        self._marks: list[float] = []

    def mark(self) -> None:
        """Call at the start, and after each step."""
        self._marks.append(time.perf_counter())

    @property
    def seconds_spent(self) -> float:
        return time.perf_counter() - self._marks[0] if self._marks else 0.0

    @property
    def seconds_left(self) -> float:
        marks = self._marks.copy()
        if not marks:
            return float(self.plan.sum())
        done = len(marks) - 1
        # The plan counts as a second of evidence, so that one odd step does not swing the estimate.
        ahead = self.plan[done:] * (marks[-1] - marks[0] + 1) / (self.plan[:done].sum() + 1)
        return float(ahead.sum() - min(time.perf_counter() - marks[-1], 0.9 * ahead[:1].sum()))
