"""Searches that do not learn from single trials: a grid, and chance."""

from collections.abc import Sequence

import numpy as np

from psp_engine.searches.space import Objective


def direct_search(objective: Objective, sides: Sequence[int], rounds: int = 1) -> None:
    """Try a grid with `sides` values along each axis: Gómez-Pulido et al. (2020), section 4.1.

    Each further round lays the same grid over the neighbourhood of the last one's best point.
    """
    axes = np.meshgrid(*(np.linspace(0, 1, side) for side in sides), indexing="ij")
    grid = np.stack(axes, axis=-1).reshape(-1, len(sides))
    low, high = np.zeros(len(sides)), np.ones(len(sides))
    for _ in range(rounds):
        points = low + grid * (high - low)
        best = points[np.argmin(objective(points))]
        reach = 0.6 * (high - low) / np.maximum(np.array(sides) - 1, 1)
        low, high = np.maximum(best - reach, 0), np.minimum(best + reach, 1)


def random_search(
    objective: Objective, dimensions: int, batch: int, rounds: int, random: np.random.Generator
) -> None:
    """The control that a cleverer search should beat."""
    for _ in range(rounds):
        objective(random.random((batch, dimensions)))
