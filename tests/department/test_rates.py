import numpy as np
import pytest
from scipy.stats import binomtest

from psp_engine.department.rates import failure_rate, trend


def rate(failed, students, forecast=False):
    return failure_rate((np.arange(students) < failed) * 1.0, forecast)


@pytest.mark.parametrize(("failed", "students"), [(5, 10), (7, 39), (520, 1792)])
def test_an_actual_rate_has_wilsons_interval(failed, students):
    found, expected = rate(failed, students), binomtest(failed, students).proportion_ci(method="wilson")
    assert found.share == failed / students
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=1e-4)


@pytest.mark.parametrize("forecast", [False, True])
@pytest.mark.parametrize("students", [10, 11, 37, 900])
def test_every_count_under_five_gives_the_same_rate(students, forecast):
    for counts, words in ((range(5), "Under 5 fail"), (range(students - 4, students + 1), "Under 5 pass")):
        (only,) = {rate(failed, students, forecast) for failed in counts}
        assert str(only) == words
        assert np.isnan(only.share)
        assert all(only.low <= failed / students <= only.high for failed in counts)


def test_a_class_under_ten_has_no_rate():
    assert rate(4, 9) is None


def test_a_forecast_is_less_certain_until_the_outcomes_are_known():
    actual, open_forecast = rate(300, 1000), failure_rate(np.full(1000, 0.3), forecast=True)
    assert open_forecast.share == actual.share
    assert open_forecast.high - open_forecast.low > 3 * (actual.high - actual.low)
    assert rate(300, 1000, forecast=True) == actual


@pytest.mark.parametrize(
    ("latest", "earlier", "verdict"),
    [
        ((40, 100), [(10, 100), (12, 100)], "Rising"),
        ((2, 100), [(30, 100)], "Falling"),
        ((9, 30), [(5, 30)], "No clear change"),
        ((3300, 10000), [(3000, 10000)], "No clear change"),
        # Clear against none of 40, but the withheld count might be four.
        ((8, 40), [(0, 40)], "No clear change"),
    ],
)
def test_a_trend_needs_a_clear_and_sizeable_change(latest, earlier, verdict):
    assert trend(rate(*latest), [rate(*counts) for counts in earlier]) == verdict
