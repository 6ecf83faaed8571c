"""The one interface of every model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from psp_engine.arrays import Floats, Ints
from psp_engine.gradebook import KnownScores


class Fitted(ABC):
    """What a model learned."""

    @abstractmethod
    def predict(self, rows: Ints, columns: Ints) -> Floats:
        """Predict fractions for any cells, also of empty rows and columns. NaN if the fit diverged."""

    def convergence(self) -> Floats:
        """The training loss after each pass; empty for a model that does not iterate."""
        return np.empty(0)


@dataclass(frozen=True)
class Model(ABC):
    """Settings only: fitting returns a new object and leaves the model unchanged."""

    batch_size: ClassVar[int] = 1

    @abstractmethod
    def fit(self, known: KnownScores, seed: int = 0) -> Fitted: ...

    @classmethod
    def try_batch(
        cls, models: Sequence[Self], known: KnownScores, rows: Ints, columns: Ints, seed: int
    ) -> tuple[Floats, Ints]:
        """Fit up to `batch_size` models; return each one's predictions and count of SGD updates."""
        predictions = [model.fit(known, seed).predict(rows, columns) for model in models]
        return np.array(predictions), np.zeros(len(models), dtype=np.int64)
