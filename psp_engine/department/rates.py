"""Failure rates with intervals. Small counts are dropped here, so nothing downstream can reveal them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from psp_engine.arrays import Floats
from psp_engine.insights.groups import SMALLEST_GROUP

# In a smaller class, those who pass or those who fail are always too few to show.
FEWEST_STUDENTS = 2 * SMALLEST_GROUP
LEAST_CHANGE = 0.05
_Z = 1.96
# How far a whole class's log-odds of failing may be from the forecast, as a standard deviation.
_CLASS_SURPRISE = 0.5


@dataclass(frozen=True)
class Rate:
    """From `least` to `most` of the `students` fail. The two differ only if the count is withheld.

    `low` to `high` is a 95% interval for the share.
    """

    students: int
    least: int
    most: int
    low: float
    high: float

    @property
    def share(self) -> float:
        return self.least / self.students if self.least == self.most else np.nan

    def __str__(self) -> str:
        if self.least == self.most:
            return f"{self.share:.0%}"
        return f"Under {SMALLEST_GROUP} {'pass' if self.least else 'fail'}"

    @property
    def interval(self) -> str:
        return f"{self.low * 100:.0f} to {self.high:.0%}"


def failure_rate(risks: Floats, forecast: bool) -> Rate | None:
    """Sum each student's chance of failing, which is 0 or 1 once the grade is final.

    A withheld count gets the interval that covers every count it could be.
    """
    students, count, few = len(risks), round(float(risks.sum())), SMALLEST_GROUP - 1
    if students < FEWEST_STUDENTS:
        return None
    if min(count, students - count) > few:
        return Rate(students, count, count, *_interval(count, risks, forecast))
    _, high = _interval(few, np.full(students, few / students), forecast)
    if count <= few:
        return Rate(students, 0, few, 0, high)
    return Rate(students, students - few, students, 1 - high, 1)


def trend(latest: Rate, earlier: Sequence[Rate]) -> str:
    """Compare with the earlier terms together, by Newcombe's interval for a difference.

    A withheld count is taken at whichever end makes a change least likely.
    """
    students = sum(rate.students for rate in earlier)
    least, most = (sum(getattr(rate, end) for rate in earlier) / students for end in ("least", "most"))
    at_least, at_most = latest.least / latest.students, latest.most / latest.students
    rise_doubt = np.hypot(at_least - latest.low, _wilson(most, students)[1] - most)
    fall_doubt = np.hypot(latest.high - at_most, least - _wilson(least, students)[0])
    if at_least - most > max(rise_doubt, LEAST_CHANGE):
        return "Rising"
    return "Falling" if least - at_most > max(fall_doubt, LEAST_CHANGE) else "No clear change"


def _interval(count: int, risks: Floats, forecast: bool) -> tuple[float, float]:
    """Widen Wilson's interval for a forecast, whose errors do not average out over a class."""
    share = count / len(risks)
    shift = _Z * _CLASS_SURPRISE * forecast
    low, high = (
        share + side * np.hypot(end - share, expit(logit(risks) + side * shift).mean() - risks.mean())
        for side, end in zip((-1, 1), _wilson(share, len(risks)), strict=True)
    )
    return max(float(low), 0), min(float(high), 1)


def _wilson(share: float, students: int) -> tuple[float, float]:
    weight = _Z**2 / students
    reach = np.sqrt(weight * share * (1 - share) + weight**2 / 4)
    return (share + weight / 2 - reach) / (1 + weight), (share + weight / 2 + reach) / (1 + weight)
