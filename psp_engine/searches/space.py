"""Map the unit cube, where strategies work, onto a model's settings."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from psp_engine.arrays import Floats

Objective = Callable[[Floats], Floats]
"""Takes a batch of points in the unit cube, one to a row, and returns their losses."""


# A log scale that should reach zero spans this ratio, and its lowest point stands for zero.
_SPAN_ABOVE_ZERO = 300


@dataclass(frozen=True)
class Dimension:
    """The range of one setting."""

    name: str
    low: float
    high: float
    log: bool = True
    whole: bool = False

    def decode(self, unit: Floats) -> list[float]:
        if not self.log:
            values = self.low + (self.high - self.low) * unit
        elif self.low > 0:
            values = self.low * (self.high / self.low) ** unit
        else:
            values = self.high * float(_SPAN_ABOVE_ZERO) ** (unit - 1) * (unit > 0)
        return (np.rint(values).astype(int) if self.whole else values).tolist()
