"""The table that the batched kernels train: (students + tasks) × (1 + K) × LANES float32s.

Each student or task has an offset and then its factors. Each lane is one fit.
"""

import math
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numba import njit

from psp_engine.arrays import Floats, Ints
from psp_engine.models._lanes import LANES, load, multiply_add, splat, store

T = TypeVar("T")
_CACHE_LINE = 64


def empty_lanes(*shape: int) -> Floats:
    """Return `shape` × LANES float32s that start on a cache line, so that no load straddles two."""
    size = math.prod(shape) * LANES
    spare = np.empty(size + LANES, dtype=np.float32)
    skip = -spare.ctypes.data % _CACHE_LINE // spare.itemsize
    return spare[skip : skip + size].reshape(*shape, LANES)


def fill_lanes(models: Sequence[T]) -> list[T]:
    """Spare lanes repeat the last model, so that they never keep a finished batch running."""
    return [*models, *[models[-1]] * (LANES - len(models))]


@njit(nogil=True, cache=True)
def start_lanes(weights: Floats, start: Floats, sizes: Floats) -> None:
    """Set each lane to the same rows × (1 + K) `start`, times its own (1 + K) × LANES `sizes`."""
    rows, width = start.shape
    for row in range(rows):
        for k in range(width):
            store(weights, row * width + k, splat(start[row, k]) * load(sizes, k))


@njit(nogil=True, inline="always")
def lane_prediction(weights: Floats, student: int, task: int) -> Any:
    """Both rows' offsets plus the dot product of their factors."""
    width = weights.shape[1]
    total = load(weights, student * width) + load(weights, task * width)
    for k in range(1, width):
        total = multiply_add(load(weights, student * width + k), load(weights, task * width + k), total)
    return total


@njit(nogil=True, cache=True)
def predict_lanes(weights: Floats, students: Ints, tasks: Ints) -> Floats:
    """Return cells × LANES predictions."""
    predicted = np.empty((len(students), LANES), dtype=np.float32)
    for cell in range(len(students)):
        store(predicted, cell, lane_prediction(weights, students[cell], tasks[cell]))
    return predicted
