"""Factorisations whose kernels train a batch of settings in the time of one."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from psp_engine.arrays import Floats, Ints
from psp_engine.gradebook import KnownScores
from psp_engine.models._lanes import LANES
from psp_engine.models._weights import predict_lanes
from psp_engine.models.base import Model
from psp_engine.models.factors import Factors, Units


@dataclass(frozen=True, eq=False)
class Batch:
    """Trained lanes. `losses` is passes × lanes, and a lane whose last loss is not finite diverged."""

    weights: Floats
    units: Units
    losses: Floats
    updates: Ints

    @property
    def diverged(self) -> np.ndarray:
        return ~np.isfinite(self.losses[-1])


@dataclass(frozen=True)
class BatchedModel(Model):
    """A lane's result does not depend on which other settings share its batch."""

    batch_size = LANES

    @classmethod
    @abstractmethod
    def train(cls, models: Sequence[Self], known: KnownScores, seed: int) -> Batch: ...

    def fit(self, known: KnownScores, seed: int = 0) -> Factors:
        batch = self.train([self], known, seed)
        learned = np.where(batch.diverged[0], np.nan, batch.weights[:, :, 0].astype(float))
        students, tasks = np.split(learned, known.shape[:1])
        return Factors(students, tasks, batch.units, batch.losses[:, 0].astype(float))

    @classmethod
    def try_batch(
        cls, models: Sequence[Self], known: KnownScores, rows: Ints, columns: Ints, seed: int
    ) -> tuple[Floats, Ints]:
        batch = cls.train(models, known, seed)
        values = predict_lanes(batch.weights, rows, columns + known.shape[0]).T
        values[batch.diverged] = np.nan
        return batch.units.decode(values[: len(models)], columns), batch.updates[: len(models)]
