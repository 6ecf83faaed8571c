import pytest

from psp_engine.department.naming import oldest_first, recognise, split_name
from tests.insights.courses import finished_course

NINE_TASKS, FOUR_TASKS = finished_course(12), finished_course(12, tasks=4)


@pytest.mark.parametrize(
    ("name", "course", "term"),
    [
        ("oulad_BBB_2013J", "oulad BBB", "2013J"),
        ("osu_cse2221_2022sp_b", "osu cse2221", "2022sp"),
        ("CS101 Fall 2024", "CS101", "Fall 2024"),
        ("Fall 2024/CS101 section 2", "CS101", "Fall 2024"),
        ("CS101_FA24_grades (1)", "CS101", "FA24"),
        ("CS101-202410-001", "CS101", "202410"),
        ("2024-12-18T1432_Grades-CS101", "CS101", "2024-12"),
        ("Chemistry 1 (Spring 2024-25)", "Chemistry 1", "Spring 2024-25"),
        ("MATH 2010", "MATH 2010", ""),
        ("MATH 2010 Fall 2024", "MATH 2010", "Fall 2024"),
        ("Fall 2024 MATH 2010", "MATH 2010", "Fall 2024"),
        ("MATH 2010 Fall 24", "MATH 2010", "Fall 24"),
        ("Calculus 2010 Fall 2024", "Calculus 2010", "Fall 2024"),
        ("Biology 2010", "Biology", "2010"),
        ("western_science_y2", "western science y2", ""),
    ],
)
def test_a_name_splits_into_course_and_term(name, course, term):
    assert split_name(name) == (course, term)


def test_terms_are_ordered_in_time():
    for terms in (["2013B", "2013J", "2014B"], ["2022sp", "2022au", "Spring 2023", ""], ["last year", ""]):
        assert oldest_first(reversed(terms)) == terms


def courses(books):
    return [course for course, _ in recognise(books).values()]


def test_the_same_tasks_do_not_join_courses_with_different_names():
    names = ["Calculus 2023", "Calculus II 2024", "CS101 2023", "CS102 2024"]
    assert len(set(courses(dict.fromkeys(names, NINE_TASKS)))) == 4


def test_tasks_decide_where_names_leave_it_open():
    books = {"CS101 Fall 2023": NINE_TASKS, "CS 101 Intro Fall 2024": NINE_TASKS, "Fall 2025": NINE_TASKS}
    assert courses(books | {"CS101 Lab Spring 2024": FOUR_TASKS}) == ["CS101"] * 3 + ["CS101 Lab"]


def test_names_that_say_nothing_stay_apart():
    assert courses({"grades": NINE_TASKS, "grades (2)": NINE_TASKS}) == ["grades", "grades (2)"]
