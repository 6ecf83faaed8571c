"""Find scores that are more likely typing slips than marks."""

import numpy as np

from psp_engine.arrays import Floats, Ints, Mask
from psp_engine.gradebook.maxima import usual_maximum

# Extra credit seldom passes 1.2 times the maximum, while a doubled digit or lost point gives about 10.
PAST_STATED = 1.5
_PAST_INFERRED = 3


def find_slips(points: Floats, task: Ints, maxima: Floats) -> Mask:
    """Mark the few scores of a task that lie far outside its range.

    Args:
        task: Each score's task.
        maxima: By task, NaN where unknown.
    """

    def count(cells: Mask) -> Ints:
        return np.bincount(task[cells], minlength=len(maxima))

    def highest(cells: Mask) -> Floats:
        found = np.zeros(len(maxima))
        np.maximum.at(found, task[cells], points[cells])
        return found

    ceiling = np.where(maxima > 0, PAST_STATED * maxima, np.inf)
    if not (maxima > 0).all():
        positive = points > 0
        counts, tops = count(positive), highest(positive)
        near_top = points > (tops / _PAST_INFERRED)[task]
        rest = usual_maximum(highest(positive & ~near_top))
        # Among a handful of scores, one 9 beside 1s and 2s is ordinary; 850 is not.
        stands_out = (count(near_top) <= np.maximum(1, counts / 20)) & (counts >= np.where(tops > 150, 3, 12))
        stands_out &= np.isnan(maxima) & (tops > 10)
        ceiling = np.where(stands_out, _PAST_INFERRED * rest, ceiling)
    outside = (points > ceiling[task]) | (points < np.where(maxima == 0, -np.inf, 0)[task])
    # When most scores are outside, it is the range that is wrong.
    return outside & (count(outside) <= np.maximum(1, count(~np.isnan(points)) / 2))[task]
