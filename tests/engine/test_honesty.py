"""No held-out score may reach a scaling, a graph, a search or a fit."""

import numpy as np
import pytest

import psp_engine as psp
from psp_engine.methods.registry import METHOD_NAMES, build_method
from tests.planted import as_book, planted_table, with_blanks

SMALL = {"ks": (1, 2), "population": 6, "generations": 2, "epochs": 10, "sweeps": 4, "rounds": 1}


def small_options(method):
    return {name: value for name, value in SMALL.items() if hasattr(build_method(method), name)}


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_changing_held_out_scores_changes_no_prediction_of_them(method):
    # No maxima are given, so the change also moves the maxima that the whole gradebook suggests.
    table = with_blanks(planted_table(students=20, tasks=8)) / 2
    options = small_options(method) | {"folds": 2}
    before = psp.evaluate(as_book(table, maximum=None), method, **options)
    fold = before.held_out.take(before.folds == 0)
    table[fold.rows, fold.columns] = 1 - table[fold.rows, fold.columns]
    after = psp.evaluate(as_book(table, maximum=None), method, **options)
    assert not np.array_equal(before.book.scale, after.book.scale)
    for field in ("predicted", "low", "high"):
        old, new = getattr(before.held_out, field), getattr(after.held_out, field)
        np.testing.assert_array_equal(old[before.folds == 0], new[after.folds == 0])
        assert not np.array_equal(old[before.folds == 1], new[after.folds == 1])


@pytest.mark.parametrize("method", ["auto", "gak", "grmf"])
def test_nothing_is_learned_from_pure_noise(method):
    noise = np.random.default_rng(0).random((40, 12))
    result = psp.evaluate(as_book(noise), method, **small_options(method))
    assert result.summary["rmse"][method] > 0.97 * 100 * noise.std()


@pytest.mark.parametrize("method", ["auto", "gak", "grmf"])
def test_the_result_does_not_depend_on_the_workers(method):
    book = as_book(with_blanks(planted_table(students=30, tasks=8)))
    one, three = (psp.evaluate(book, method, workers=count, **small_options(method)) for count in (1, 3))
    assert one.trials.equals(three.trials)
    assert one.held_out.to_frame().equals(three.held_out.to_frame())
    assert one.estimates.to_frame().equals(psp.predict(book, method, **small_options(method)).to_frame())


def test_a_background_column_feeds_a_model_only_when_picked():
    table = with_blanks(planted_table(students=30, tasks=8))
    plain, described = as_book(table), as_book(table, students={"age": np.arange(30)})
    unpicked = psp.predict(described, "grmf", alpha=3).predicted
    np.testing.assert_array_equal(unpicked, psp.predict(plain, "grmf", alpha=3).predicted)
    assert not np.array_equal(
        unpicked, psp.predict(described, "grmf", alpha=3, student_features=["age"]).predicted
    )
