"""The Gaussian model's inner loop: one small inverse for each student."""

import numpy as np
from numba import njit

from psp_engine.arrays import Floats, Ints


@njit(nogil=True, cache=True, fastmath=True)
def _invert(matrix: Floats) -> None:
    """Invert a covariance in place by Goodnight's sweep, which beats LAPACK at these sizes."""
    size = len(matrix)
    line = np.empty(size)
    for pivot in range(size):
        scale = 1 / matrix[pivot, pivot]
        for other in range(size):
            line[other] = matrix[max(pivot, other), min(pivot, other)]
        for row in range(size):
            factor = line[row] * scale
            for column in range(row + 1):
                matrix[row, column] -= factor * line[column]
        for other in range(size):
            matrix[max(pivot, other), min(pivot, other)] = line[other] * scale
        matrix[pivot, pivot] = -scale
    for row in range(size):
        for column in range(row + 1):
            matrix[row, column] = matrix[column, row] = -matrix[row, column]


@njit(nogil=True, cache=True, fastmath=True)
def condition(
    counts: Ints, columns: Ints, deviations: Floats, covariance: Floats
) -> tuple[Floats, Floats, Floats, Floats]:
    """With P the inverse covariance of a student's tasks and d their deviations, let a = P d.

    Return a and the diagonal of P for each cell, then the sums over students of P and of a aᵀ.
    """
    weights, precisions = np.zeros(len(columns)), np.empty(len(columns))
    information, scatter = np.zeros(covariance.shape), np.zeros(covariance.shape)
    start = 0
    for count in counts:
        tasks = columns[start : start + count]
        inverse = np.empty((count, count))
        for one in range(count):
            for other in range(count):
                inverse[one, other] = covariance[tasks[one], tasks[other]]
        _invert(inverse)
        for one in range(count):
            precisions[start + one] = inverse[one, one]
            for other in range(count):
                weights[start + one] += inverse[one, other] * deviations[start + other]
        for one in range(count):
            for other in range(count):
                information[tasks[one], tasks[other]] += inverse[one, other]
                scatter[tasks[one], tasks[other]] += weights[start + one] * weights[start + other]
        start += count
    return weights, precisions, information, scatter


@njit(nogil=True, cache=True, fastmath=True)
def expected_deviations(
    starts: Ints, known_columns: Ints, weights: Floats, covariance: Floats, rows: Ints, columns: Ints
) -> Floats:
    deviations = np.zeros(len(rows))
    for asked in range(len(rows)):
        for cell in range(starts[rows[asked]], starts[rows[asked] + 1]):
            deviations[asked] += covariance[known_columns[cell], columns[asked]] * weights[cell]
    return deviations
