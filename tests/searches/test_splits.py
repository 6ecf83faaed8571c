import numpy as np

from psp_engine.gradebook import KnownScores
from psp_engine.splits import deal_folds, diagonal_cells, sample_students, validation_folds
from tests.planted import planted_known


def test_the_diagonal_skips_blanks_and_restarts_at_the_end_of_a_row():
    pattern = ["xxx", "x.x", "xxx", "x..", "xxx", "...", "xxx"]
    known = KnownScores.from_table(np.where(np.array([list(row) for row in pattern]) == "x", 1.0, np.nan))
    picked = known.take(diagonal_cells(known))
    assert list(zip(picked.rows, picked.columns, strict=True)) == [(0, 0), (1, 2), (2, 0), (4, 0), (6, 1)]


def test_each_student_is_spread_evenly_over_the_folds():
    known = planted_known()
    counts = np.zeros((known.shape[0], 5))
    np.add.at(counts, (known.rows, deal_folds(known, 5, seed=0)), 1)
    assert np.ptp(counts, axis=1).max() <= 1


def test_a_large_class_needs_fewer_validation_folds():
    assert len(validation_folds(planted_known(), 5000, seed=0)) == 5
    assert len(validation_folds(planted_known(students=3000), 5000, seed=0)) == 1


def test_a_sample_keeps_whole_students():
    known = planted_known()
    sample = sample_students(known, 200, seed=0)
    kept = sample.student_counts > 0
    assert 200 <= len(sample) < 200 + known.shape[1]
    np.testing.assert_array_equal(sample.student_counts[kept], known.student_counts[kept])
