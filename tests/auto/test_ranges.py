"""Ranges on synthetic scores whose true percentiles are known."""

import numpy as np
import pytest

from psp_engine.gradebook import KnownScores
from psp_engine.methods.ranges import predict_ranges
from tests.planted import with_blanks

SHAPE = (600, 10)


def ranges_for_blanks(table, centre):
    """Return the low and high ends as tables, for a model that always predicts `centre`."""
    known = KnownScores.from_table(table)
    rows, columns = np.nonzero(np.isnan(table))
    ends = np.full((2, *table.shape), np.nan)
    ends[:, rows, columns] = predict_ranges(
        known, known, np.full(len(known), centre), rows, columns, np.full(len(rows), centre)
    )
    return ends


def noise():
    return np.random.default_rng(0).normal(size=SHAPE)


def test_each_task_gets_its_own_normal_percentiles():
    spreads = np.linspace(0.03, 0.12, SHAPE[1])
    low, high = ranges_for_blanks(with_blanks(0.5 + spreads * noise()), 0.5)
    np.testing.assert_allclose(np.nanmean(high - low, axis=0), 2 * 1.2816 * spreads, rtol=0.12)


def test_lopsided_errors_give_lopsided_ranges():
    table = 0.95 - np.random.default_rng(0).exponential(0.08, SHAPE)
    low, high = ranges_for_blanks(with_blanks(table), 0.87)
    assert np.nanmean(low) == pytest.approx(0.95 + 0.08 * np.log(0.1), abs=0.012)
    assert np.nanmean(high) == pytest.approx(0.95 + 0.08 * np.log(0.9), abs=0.012)


def test_erratic_students_get_wider_ranges_than_steady_ones():
    truth = 0.5 + np.repeat([0.03, 0.12], 300)[:, None] * noise()
    table = with_blanks(truth)
    low, high = ranges_for_blanks(table, 0.5)
    covered = np.where(np.isnan(table), (low <= truth) & (truth <= high), np.nan)
    steady, erratic = np.nanmean((high - low).reshape(2, -1), axis=1)
    assert erratic > 2.5 * steady
    assert np.nanmean(covered) == pytest.approx(0.8, abs=0.03)


def test_thin_evidence_widens_the_range():
    levels = np.random.default_rng(1).uniform(0.2, 0.8, SHAPE[0])
    table = levels[:, None] + 0.02 * noise()
    table[0], table[1, 1:], table[2, -1] = np.nan, np.nan, np.nan
    known = KnownScores.from_table(table)
    low, high = predict_ranges(known, known, levels[known.rows], np.arange(3), np.full(3, 9), np.full(3, 0.5))
    none, one, many = high - low
    assert none > 2 * one > 3 * many


@pytest.mark.parametrize("table", [[[0.5, np.nan]], [[1.0, 1.0], [1.0, np.nan]], [[0, 1.2], [np.nan] * 2]])
def test_a_range_holds_its_estimate_and_stays_on_the_scale(table):
    table = np.array(table)
    low, high = ranges_for_blanks(table, 1.0)[:, np.isnan(table)]
    assert ((low >= 0) & (low <= 1) & (high >= 1) & (high <= 1.2)).all()


def test_coverage_holds_with_only_a_few_errors_on_each_task():
    truth = 0.5 + 0.1 * np.random.default_rng(0).normal(size=(20, 500))
    table = with_blanks(truth, 0.4)
    low, high = ranges_for_blanks(table, 0.5)
    assert np.mean(((low <= truth) & (truth <= high))[np.isnan(table)]) == pytest.approx(0.8, abs=0.03)
