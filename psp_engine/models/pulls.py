"""How hard each score pulls on the Gaussian model, at a cost set by a student's scores or blanks."""

from typing import NamedTuple

import numpy as np

from psp_engine.arrays import Floats, Mask
from psp_engine.gradebook import KnownScores
from psp_engine.models._conditioning import condition


class Pulls(NamedTuple):
    """With P the inverse covariance of a student's tasks and d their deviations, let a = P d.

    Args:
        weights: Each cell's a.
        information: The sum over students of P.
        scatter: The sum over students of a aᵀ.
    """

    weights: Floats
    information: Floats
    scatter: Floats


def pulls_on(known: KnownScores, means: Floats, covariance: Floats) -> Pulls:
    """Each student costs the cube of their number of scores or of blanks, whichever is less."""
    deviations, weights = known.values - means[known.columns], np.empty(len(known))
    few = 2 * known.student_counts <= len(means)
    cells = few[known.rows]
    weights[cells], _, information, scatter = condition(
        known.student_counts[few], known.columns[cells], deviations[cells], covariance
    )
    if few.all():
        return Pulls(weights, information, scatter)
    blank = np.ones((np.count_nonzero(~few), len(means)), dtype=bool)
    blank[np.cumsum(~few)[known.rows[~cells]] - 1, known.columns[~cells]] = False
    others = _through_blanks(blank, deviations[~cells], covariance)
    weights[~cells] = others.weights
    return Pulls(weights, information + others.information, scatter + others.scatter)


def _through_blanks(blank: Mask, deviations: Floats, covariance: Floats) -> Pulls:
    """With Q the whole inverse covariance, o the scores and m the blanks, P = Qₒₒ − Qₒₘ Qₘₘ⁻¹ Qₘₒ."""
    precision, table = np.linalg.inv(covariance), np.zeros(blank.shape)
    table[~blank] = deviations
    tasks = np.flatnonzero(blank) % len(covariance)
    # Blanks filled with their expected deviations pull on nothing, and leave the scores' pulls right.
    table[blank], _, doubt, _ = condition(blank.sum(axis=1), tasks, -(table @ precision)[blank], precision)
    weights = table @ precision
    return Pulls(weights[~blank], len(table) * precision - precision @ doubt @ precision, weights.T @ weights)
