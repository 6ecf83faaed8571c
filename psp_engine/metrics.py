"""Measures of error. Each takes predicted minus actual."""

import numpy as np

from psp_engine.arrays import Floats


def rmse(errors: Floats) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def mae(errors: Floats) -> float:
    """Mean absolute error, the second paper's Err1."""
    return float(np.mean(np.abs(errors)))
