import numpy as np
import pytest

from psp_engine import CellState, GradebookError
from psp_engine.readers.terms import in_order
from tests.readers.files import reading_of

TRANSCRIPT = """
    student,major,term,course,department,level,grade
    01,Art,SP2025,c7,MATH,100,B
    01,Art,FA2024,c1,MATH,100,D
    01,Art,FA2024,c2,MATH,100,C
    02,Law,FA2024,c1,MATH,100,A-
    02,Law,SP2025,c7,MATH,100,W
    02,Law,SP2025,c8,CHEM,200,P
"""


def test_courses_become_tasks_and_constant_columns_side_columns():
    book = reading_of(TRANSCRIPT).book
    assert book.tasks["level"].to_dict() == {"c7": 100, "c1": 100, "c2": 100, "c8": 200}
    assert book.students["major"].to_dict() == {"01": "Art", "02": "Law"}
    assert book.scores.loc["02", "c1"] == 3.7
    assert book.states[1, 3] == CellState.EXCUSED
    assert set(book.tasks["max_points"]) == {4}


def test_offerings_are_averaged_within_a_term_and_the_later_score_stands():
    book = reading_of(TRANSCRIPT, task_columns=("department", "level")).book
    assert book.scores["MATH 100"].tolist() == [3, 3.7]
    records = book.records.query("student == '01'")
    assert list(zip(records["term"], records["points"], strict=True)) == [("FA2024", 1.5), ("SP2025", 3)]
    assert book.records["term"].max() == "SP2025"


def test_a_course_can_span_two_columns():
    book = reading_of("""
        ANONID,SUBJECT,CATALOG_NBR,TERM,GRD_PTS_PER_UNIT,GPAO
        1,MATH,115,1,3.0,3.1
        1,CHEM,115,2,2.0,3.2
        1,MATH,116,2,4.0,3.3
    """).book
    assert book.scores.loc["1"].to_dict() == {"MATH 115": 3, "CHEM 115": 2, "MATH 116": 4}


def test_unknown_headers_are_told_by_their_repeats():
    book = reading_of("kuka,mikä,tulos\na,X1,1\na,X2,2\nb,X1,3").book
    np.testing.assert_equal(book.points, [[1, 2], [3, np.nan]])
    assert book.records is None


def test_a_wide_table_with_course_and_grade_columns_stays_wide():
    assert list(reading_of("id,Course,Quiz,Lab 1,Grade\na,BIO,1,2,B\nb,BIO,3,4,A").book.tasks.index) == [
        "Quiz",
        "Lab 1",
    ]


def test_conflicting_rows_are_put_to_the_teacher():
    text = "id,task,score\na,Quiz,9\na,Quiz,5\nb,Quiz,7"
    assert reading_of(text).book.points[0, 0] == 5
    assert reading_of(text).open_questions[0].key == "repeats"
    assert reading_of(text, answers={"repeats": "max"}).book.points[0, 0] == 9


def test_an_unknown_task_column_is_refused():
    with pytest.raises(GradebookError, match="no column called “dept”"):
        reading_of(TRANSCRIPT, task_columns=("dept",))


@pytest.mark.parametrize(
    "terms",
    [
        "FA1993|IT1994|SP1994|S11994|S21994|FA1994",
        "2024SP|2024SU|2024FA|2025SP",
        "Fall 2024|Winter 2025|Spring 2025|Summer 2025|Fall 2025",
        "Fall 2024-25|Spring 2024-25|Fall 2025-26",
        "F99|S00|F00",
        "202390|202410|202430",
        "2024 S1|2024 S2|2025 S1",
        "2013B|2013J|2014B",
        "SoSe 2024|WiSe 2024/25|SoSe 2025",
        "2024-09-01|2025-01-15|2025-04-01",
        "1|2|10",
        "Term 2|Term 10",
    ],
)
def test_terms_are_put_in_the_order_they_happened(terms):
    assert in_order(terms.split("|")[::-1]) == terms.split("|")
