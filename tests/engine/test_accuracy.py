"""The methods find structure that was planted, with the defaults that a teacher gets."""

import numpy as np
import pytest

import psp_engine as psp
from tests.planted import as_book, error_on_blanks, planted_table, with_blanks


def error(method, truth, table, book=None, **options):
    estimates = psp.predict(book or as_book(table), method, **options)
    return error_on_blanks(estimates.table() / 100, truth, table)


@pytest.mark.parametrize("method", ["gak", "grmf"])
def test_factors_beat_offsets_alone(method):
    truth = planted_table(rank=2)
    table = with_blanks(truth)
    # So strong a penalty holds every factor at zero.
    offsets_alone = error("grmf", truth, table, lam=1e6, alpha=0)
    assert error(method, truth, table) < 0.5 * offsets_alone


def test_grmf_resists_outliers_that_break_gak():
    truth = planted_table(students=80, tasks=24)
    clean = with_blanks(truth)
    random = np.random.default_rng(1)
    corrupted = np.where(random.random(clean.shape) < 0.12, 0 * clean, clean)
    assert error("gak", truth, corrupted) > 3 * error("gak", truth, clean)
    assert error("grmf", truth, corrupted) < 0.5 * error("gak", truth, corrupted)


def test_informative_side_columns_beat_none():
    random = np.random.default_rng(0)
    groups = random.integers(0, 4, 150)
    truth = planted_table(students=4, tasks=10, rank=3, noise=0)[groups] + random.normal(0, 0.03, (150, 10))
    table = with_blanks(truth, share=0.75)
    book = as_book(table, students={"programme": groups.astype(str)})
    with_columns = error("grmf", truth, table, book, student_features=["programme"])
    assert with_columns < 0.9 * error("grmf", truth, table, book)


@pytest.mark.parametrize("method", ["gak", "grmf"])
def test_settings_found_on_a_sample_suit_the_whole_class(method):
    truth = planted_table(students=600, noise=0.05)
    table = with_blanks(truth)
    sampled = error(method, truth, table, ks=[2, 4], search_scores=1500)
    assert sampled < 1.05 * error(method, truth, table, ks=[2, 4])


def test_gak_rechecks_what_it_found_on_a_sample_within_the_given_ranges():
    book = psp.Gradebook(planted_table() * 100)
    found = psp.search(book, "gak", ks=[2], generations=2, lam=0.1, search_scores=book.fitted.sum() // 4)
    first, second = (trials for _, trials in found.trials.groupby(found.trials["generation"] == 2))
    assert second["beta"].max() == pytest.approx(first["beta"][first["rmse"].idxmin()])
    assert found.chosen["beta"] == second["beta"][second["rmse"].idxmin()]
    assert set(found.trials["lam"]) == {0.1}
