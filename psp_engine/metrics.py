"""Measures of error. Each takes predicted minus actual."""

import numpy as np

from psp_engine.arrays import Floats


def rmse(errors: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def mae(errors: Floats) -> float:
    """Mean absolute error, the second paper's Err1."""
    return float(np.mean(np.abs(errors)))


def accuracy(errors: Floats) -> float:
    """The second paper's Acc: the share within half a grade. Its equation 10 has the cases swapped."""
    return float(np.mean(np.abs(errors) < 0.5))
