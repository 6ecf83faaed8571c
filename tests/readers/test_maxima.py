import numpy as np
import pandas as pd
import pytest

from psp_engine.gradebook import Gradebook
from psp_engine.gradebook.maxima import infer_maxima


@pytest.mark.parametrize(
    ("scores", "maximum"),
    [
        ([7, 9.5], 10),
        ([104, 101, 88], 100),
        ([11, 8, 9, 7], 10),
        ([12, 11, 11, 9], 15),
        ([4.33, 3], 4),
        ([0], 1),
    ],
)
def test_one_task(scores, maximum):
    assert infer_maxima(np.array(scores, dtype=float)[:, None]).item() == maximum


def test_a_rare_course_takes_the_transcripts_scale():
    points = np.full((40, 4), np.nan)
    points[:20, 0], points[20:, 1], points[0, 2] = 4, 3.7, 1
    assert infer_maxima(points).tolist() == [4, 4, 4, 4]


def test_a_hard_exam_takes_the_shared_scale_but_a_short_quiz_keeps_its_own():
    assert infer_maxima(np.tile([95.0, 88, 58, 10], (12, 1))).tolist() == [100, 100, 100, 10]


def test_an_unmarked_task_is_sized_by_its_name_before_its_category():
    scores = pd.DataFrame(
        {"Midterm Exam": [95, 60], "Reading 1": [2, 1], "Final Exam": np.nan, "Poster": np.nan}
    )
    tasks = pd.DataFrame({"category": "Assignment"}, scores.columns)
    assert Gradebook(scores, tasks).tasks["max_points"].tolist() == [100, 2, 100, 2]
