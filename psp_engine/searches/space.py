"""Map the unit cube, where strategies work, onto a model's settings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from psp_engine.arrays import Floats

Objective = Callable[[Floats], Floats]
"""Takes a batch of points in the unit cube, one to a row, and returns their losses."""


@dataclass(frozen=True)
class Dimension:
    """The range of one setting. On a log scale, `zero_at_low` turns the lowest end into 0, or off."""

    name: str
    low: float
    high: float
    log: bool = True
    whole: bool = False
    zero_at_low: bool = False

    def decode(self, unit: Floats) -> list[float]:
        if self.log:
            values = self.low * (self.high / self.low) ** unit
        else:
            values = self.low + (self.high - self.low) * unit
        if self.zero_at_low:
            values = np.where(unit > 0, values, 0.0)
        return (np.rint(values).astype(int) if self.whole else values).tolist()
