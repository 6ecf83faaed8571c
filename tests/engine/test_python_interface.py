"""What someone meets when typing into a notebook."""

import numpy as np
import pandas as pd
import pytest

import psp_engine as psp
from sample_data import SMALL_CLASS

BOOK = psp.read_gradebook(SMALL_CLASS.path)


def test_settings_may_be_written_as_on_the_command_line_or_with_numpy():
    loose = psp.RunSettings.of(
        method="GRMF", filter="25,75", task_features="category", seed=np.int64(3), ks=np.arange(1, 3)
    )
    exact = psp.RunSettings(
        "grmf", "quick", {"ks": [1, 2]}, psp.ActivityFilter(0.25, 0.75), (), ["category"], 5, 3
    )
    assert psp.RunSettings.from_json(loose.to_json()) == exact


def test_a_result_shows_its_errors_and_not_its_arrays():
    result = psp.evaluate(BOOK, "z_score")
    assert f"{result.summary['rmse']['task_mean']:.2f}" in repr(result)
    assert len(repr(result) + repr(result.estimates)) < 500


def test_a_search_claims_no_error():
    found = psp.search(BOOK, ks=[1])
    assert "trials" in repr(found)
    with pytest.raises(psp.RunError, match="held no scores out"):
        _ = found.summary


def test_a_gradebook_is_made_of_numbers():
    assert psp.Gradebook(np.array([[1, 2], [3, np.nan]])).fitted.sum() == 3
    for cell in ("Ana", np.inf):
        with pytest.raises(psp.GradebookError):
            psp.Gradebook(pd.DataFrame({"Quiz": [1, cell]}))
    with pytest.raises(TypeError, match="read_gradebook"):
        psp.predict(BOOK.scores)
