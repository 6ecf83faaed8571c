"""The Gaussian model's inner loop: one small inverse for each student."""

import numpy as np
from numba import njit

from psp_engine.arrays import Floats, Ints


@njit(nogil=True, cache=True, fastmath=True)
def _invert(matrix: Floats) -> None:
    """Gauss-Jordan in place. A covariance needs no pivoting, and at this size LAPACK is slower."""
    size = len(matrix)
    pivot_row = np.empty(size)
    for pivot in range(size):
        scale = 1 / matrix[pivot, pivot]
        matrix[pivot, pivot] = 1
        for column in range(size):
            pivot_row[column] = matrix[pivot, column] * scale
        for row in range(size):
            factor = matrix[row, pivot]
            matrix[row, pivot] = 0
            for column in range(size):
                matrix[row, column] -= factor * pivot_row[column]
        for column in range(size):
            matrix[pivot, column] = pivot_row[column]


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
            deviations[asked] += covariance[columns[asked], known_columns[cell]] * weights[cell]
    return deviations
