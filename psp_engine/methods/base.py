"""The one interface of every self-tuning method."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from psp_engine.gradebook import KnownScores
from psp_engine.searches.evaluator import Candidate
from psp_engine.workers import Workers


@dataclass(frozen=True)
class Method(ABC):
    """A method works in steps, such as one for each K, so that a run can be watched and stopped.

    Its fields are the options that a researcher may set, and each preset is a set of them.
    """

    title: ClassVar[str]
    presets: ClassVar[dict[str, dict[str, Any]]] = {"quick": {}}

    @abstractmethod
    def plan(self, known: KnownScores) -> list[float]:
        """Return the rough core-seconds of each step."""

    @abstractmethod
    def steps(self, known: KnownScores, workers: Workers, seed: int) -> Iterator[Candidate]:
        """Yield each step's best model, under a label of its own.

        The number of steps depends on `known.shape` at most.
        """

    def choose(self, candidates: Sequence[Candidate]) -> Candidate:
        """Pick the earliest, simplest candidate that is within a standard error of the best."""
        best = min(candidates, key=lambda candidate: candidate.loss)
        for candidate in candidates:
            excess = candidate.losses - best.losses
            if excess.mean() <= excess.std() / np.sqrt(len(excess)):
                return candidate
        return best
