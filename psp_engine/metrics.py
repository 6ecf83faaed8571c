"""Measures of error, from predicted minus actual, and of ranges."""

import numpy as np

from psp_engine.arrays import Floats, Mask


def rmse(errors: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def mae(errors: Floats) -> float:
    """Mean absolute error, the second paper's Err1."""
    return float(np.mean(np.abs(errors)))


def accuracy(errors: Floats) -> float:
    """The second paper's Acc: the share within half a grade. Its equation 10 has the cases swapped."""
    return float(np.mean(np.abs(errors) < 0.5))


def in_range(actual: Floats, low: Floats, high: Floats) -> Mask:
    """Many scores lie exactly on a range's end, and must not miss it by a rounding error."""
    return (low - 1e-9 <= actual) & (actual <= high + 1e-9)
