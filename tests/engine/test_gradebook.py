import numpy as np
import pandas as pd
import pytest

from psp_engine import CellState, Gradebook, GradebookError
from psp_engine.gradebook import KnownScores, SideData

SCORES = pd.DataFrame({"Quiz": [8, np.nan], "Bonus": [2, 4]}, ["007", "7"])
TASKS = pd.DataFrame({"max_points": [np.nan, 0]}, ["Quiz", "Bonus"])


def test_nothing_handed_out_can_change_the_gradebook():
    book = Gradebook(SCORES, TASKS)
    scores, tasks = book.scores, book.tasks
    scores.iloc[0, 0], tasks["max_points"] = 1, 1
    assert book.digest == Gradebook(SCORES, TASKS).digest
    assert book.scores.iloc[0, 0] == 8
    with pytest.raises(ValueError, match="read-only"):
        book.points[0, 0] = 1
    with pytest.raises(AttributeError):
        book.scores = scores


def test_an_inferred_maximum_is_marked_and_bonus_work_has_a_scale():
    book = Gradebook(SCORES, TASKS)
    assert book.tasks["max_points"].tolist() == [10, 0]
    assert book.tasks["max_inferred"].tolist() == [True, False]
    assert book.scale[1] >= 4


def test_one_changed_cell_changes_the_digest():
    assert Gradebook(SCORES).digest != Gradebook(SCORES.replace(8, 9)).digest


def test_only_scored_cells_reach_a_model():
    states = [[CellState.SLIP, CellState.SCORED], [CellState.MISSING, CellState.SCORED]]
    assert KnownScores.from_book(Gradebook(SCORES, states=states)).columns.tolist() == [1, 1]


def test_two_students_cannot_share_an_id():
    with pytest.raises(GradebookError, match="id of their own"):
        Gradebook(SCORES.set_axis(["a", "a"]))


def test_a_number_and_a_category_weigh_the_same_as_side_columns():
    scores = pd.DataFrame({"Quiz": [1, 2, 3, 4]}, list("abcd"))
    students = pd.DataFrame({"age": [20, 30, np.nan, 40], "town": list("xyzx")}, list("abcd"))
    features = SideData.of(Gradebook(scores, students=students), ["age", "town"]).student_features
    assert [features[:, 0].var(), features[:, 1:].var(axis=0).sum()] == pytest.approx([1, 1])


def test_a_task_without_scores_is_sized_like_its_kind():
    scores = pd.DataFrame({"Quiz 1": [8, 10], "Quiz 2": [9, 10], "Exam 1": [71, 95], "Exam 2": np.nan})
    assert Gradebook(scores).tasks["max_points"].tolist() == [10, 10, 100, 100]


def test_new_scores_keep_the_states_of_unchanged_cells():
    excused = CellState.EXCUSED
    book = Gradebook(pd.DataFrame({"a": [np.nan, np.nan], "b": [1, 2]}), states=[[excused, 0], [excused, 0]])
    changed = book.replace(scores=pd.DataFrame({"new": [np.nan, np.nan], "a": [np.nan, 5]}))
    assert changed.states.tolist() == [[CellState.BLANK, excused], [CellState.BLANK, CellState.SCORED]]
