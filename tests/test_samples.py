import numpy as np
import pytest

from psp_engine import CellState, read_gradebook
from sample_data import FOLDER, LECTURE, SAMPLES, SMALL_CLASS, TRANSCRIPT
from sample_data.generate import write_samples


def test_the_files_are_what_the_generator_writes(tmp_path):
    write_samples(tmp_path)
    written = {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()}
    assert written == {path.name: path.read_text("utf-8") for path in FOLDER.glob("*.csv")}


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.title)
def test_each_sample_is_labelled_synthetic_and_matches_its_description(sample):
    book = read_gradebook(sample.path)
    assert "synthetic" in book.title
    assert sample.description.startswith(f"{book.shape[0]} students")
    assert not book.tasks["max_inferred"].any()


def test_the_small_class_is_in_mid_term_and_its_earlier_offering_is_finished():
    book, earlier = read_gradebook(SMALL_CLASS.path), read_gradebook(SMALL_CLASS.history[0])
    assert list(book.tasks.index) == list(earlier.tasks.index)
    assert book.scores["Final exam"].isna().all()
    assert earlier.fitted.any(axis=0).all()
    assert book.tasks["weight"].sum() == pytest.approx(100, abs=0.01)
    assert book.tasks["category"].nunique() == 4


def test_the_lecture_has_ceilings_zeros_excused_work_and_drop_outs():
    book = read_gradebook(LECTURE.path)
    assert np.mean(book.points == book.scale) > 0.03
    assert (book.points == 0).any()
    assert (book.states == CellState.EXCUSED).any()
    assert (~book.fitted[:, -5:].any(axis=1)).mean() > 0.05


def test_the_transcript_has_terms_in_order_and_both_side_tables():
    book = read_gradebook(TRANSCRIPT.path)
    assert list(book.records["term"].cat.categories[:3]) == ["FA2021", "SP2022", "FA2022"]
    assert {"programme", "entry_score"} <= set(book.students)
    assert {"department", "level"} <= set(book.tasks)
