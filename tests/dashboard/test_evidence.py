import numpy as np
import pandas as pd

import psp_engine as psp
from psp_engine.insights.evidence import cell_evidence


def hand_worked(first_row):
    scores = pd.DataFrame([first_row, [6, 10, 5], [8, 14, 7], [7, 12, 6]], columns=["Q1", "Lab", "Q2"])
    tasks = pd.DataFrame({"max_points": [10, 20, 10], "category": ["Quiz", "Lab", "Quiz"]}, scores.columns)
    return psp.evaluate(psp.Gradebook(scores, tasks), "z_score")


def test_reasons_match_a_hand_worked_class():
    # 90% against 70% on Q1, and 50% against 60% on the lab.
    evidence = cell_evidence(hand_worked([9, 10, np.nan]).estimates, 0, 2)
    assert evidence.reasons == [
        "3 classmates averaged 60% on this task.",
        "On 2 other tasks, this student was 5 percentage points above the class.",
        "On 1 other Quiz task, they were 20 percentage points above the class.",
        "That is little to go on.",
    ]
    np.testing.assert_allclose(evidence.nearby, [[90, 70], [50, 60], [np.nan, 60]])
    assert evidence.low <= evidence.predicted <= evidence.high


def test_a_score_is_not_evidence_for_its_own_prediction():
    low, high = (cell_evidence(hand_worked([9, 10, score]).held_out, 0, 2) for score in (0, 10))
    assert low.reasons == high.reasons


def test_a_student_without_scores_rests_on_the_class_and_is_less_certain():
    _, alone, unsure = cell_evidence(hand_worked([np.nan] * 3).estimates, 0, 0).reasons
    assert "class alone" in alone
    assert unsure.startswith("Less certain")


def test_a_cell_without_an_estimate_has_no_evidence():
    assert cell_evidence(hand_worked([9, 10, np.nan]).estimates, 1, 1) is None


def test_the_task_that_goes_most_closely_is_named():
    rng = np.random.default_rng(0)
    scores = pd.DataFrame(rng.uniform(0, 10, (30, 3)), columns=["Other", "Twin", "Target"]).assign(Flat=5)
    scores["Target"] = scores["Twin"].where(scores.index > 0)
    evidence = cell_evidence(psp.predict(psp.Gradebook(scores), "z_score"), 0, 2)
    assert "most closely with Twin" in evidence.reasons[-1]
