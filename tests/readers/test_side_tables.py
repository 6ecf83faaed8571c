"""Side tables and planned enrolments, as a spreadsheet leaves them."""

import pandas as pd
import pytest

from psp_engine.errors import GradebookError
from psp_engine.readers import Source
from psp_engine.readers.enrolments import read_enrolments
from tests.readers.files import reading_of

CLASS = "id,Quiz,Exam\n007,8,40\n012,9,35"


def test_the_key_need_not_come_first():
    book = reading_of(CLASS, "max,task\n12,Quiz\n60,Exam", "year,id\n2024,012\n2023,007").book
    assert (list(book.tasks["max_points"]), list(book.students["year"])) == ([12, 60], [2023, 2024])


def test_ids_and_dates_that_lost_their_format_still_fit():
    book = reading_of(CLASS, "task,due\nQuiz,46279\nExam,", "id,year\n12,2024\n7,2023\nTotal,").book
    assert book.tasks["due"]["Quiz"] == pd.Timestamp("2026-09-14")
    assert list(book.students["year"].astype(str)) == ["2023", "2024"]


def test_a_total_row_is_no_enrolment_and_a_half_empty_row_is_located():
    def planned(text):
        return read_enrolments(Source("plan.csv", text.encode()), reading_of(CLASS)).to_numpy().tolist()

    assert planned("student,course\n7,exam\nTotal,1") == [["007", "Exam"]]
    with pytest.raises(GradebookError, match="Row 3"):
        planned("student,course\n007,Exam\n012,")
