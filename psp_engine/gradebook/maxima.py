"""Guess what each task is marked out of, where the file does not say."""

import numpy as np

from psp_engine.arrays import Floats

_USUAL_MAXIMA = np.array([1, 2, 3, 4, 5, 10, 15, 20, 25, 30, 40, 50, 60, 100, 150, 200, 250, 300, 500, 1000])


def infer_maxima(points: Floats) -> Floats:
    """Return the smallest usual maximum that holds each column of a students × tasks table."""
    highest = np.fmax.reduce(points, axis=0, initial=0)
    place = np.minimum(np.searchsorted(_USUAL_MAXIMA, highest), len(_USUAL_MAXIMA) - 1)
    return np.maximum(_USUAL_MAXIMA[place], highest)
