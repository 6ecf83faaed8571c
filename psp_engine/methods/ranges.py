"""80% ranges, learned from the errors that a model made on scores it had not seen."""

import numpy as np

from psp_engine.arrays import Floats, Ints
from psp_engine.gradebook import KnownScores


def predict_ranges(
    known: KnownScores,
    tried: KnownScores,
    tried_predicted: Floats,
    rows: Ints,
    columns: Ints,
    predicted: Floats,
) -> tuple[Floats, Floats]:
    """Return the low and high ends around `predicted`, given the predictions for the `tried` cells."""
    low, high = np.quantile(tried.values - tried_predicted, [0.1, 0.9])
    return known.clip(predicted + min(low, 0), columns), known.clip(predicted + max(high, 0), columns)
