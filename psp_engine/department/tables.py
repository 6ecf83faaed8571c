"""A review as tables: figures for a spreadsheet, and words for a page."""

from collections.abc import Sequence

import pandas as pd

from psp_engine.department.courses import Course
from psp_engine.department.rates import FEWEST_STUDENTS
from psp_engine.department.sections import FORECAST
from psp_engine.department.terms import Term
from psp_engine.insights.groups import SMALLEST_GROUP

WITHHELD = "Withheld"
_MOST_NAMED = 2


def figures(courses: Sequence[Course], every_term: bool) -> pd.DataFrame:
    """Rates and grades are in percent, and errors in points of percent."""
    rows = []
    for course in courses:
        for term in course.terms if every_term else [course.latest]:
            rate, accuracy, latest = term.failure, term.accuracy, term is course.latest
            rows.append(
                {
                    "course": course.name,
                    "term": term.name,
                    "sections": term.sections,
                    "students": term.students,
                    "completion": term.completion,
                    "median_grade": term.median,
                    "pass_mark": course.pass_mark,
                    "pass_mark_assumed": course.assumed,
                    "basis": term.basis,
                    "failure_rate": rate and rate.share * 100,
                    "failure_low": rate and rate.low * 100,
                    "failure_high": rate and rate.high * 100,
                    "withheld": _withheld(term),
                    "trend": course.trend if latest else None,
                    "problem_tasks": "; ".join(f"{task.label} ({task.problem})" for task in term.problems),
                    "error": accuracy and accuracy.auto,
                    "average_error": accuracy and accuracy.average,
                    "attention": "; ".join(course.flags if latest else []),
                }
            )
    return pd.DataFrame(rows).round(1)


def overview(courses: Sequence[Course]) -> pd.DataFrame:
    """A row for each course, on its latest term."""
    return pd.DataFrame(map(in_words, courses))


def in_words(course: Course) -> dict[str, str]:
    return {
        "Course": course.name,
        "Needs attention": "; ".join(course.flags),
        "Latest term": course.latest.name,
        **_enrolment(course.latest),
        "Pass mark": _pass_mark(course),
        "Failure rate (95% interval)": _failure(course.latest),
        "Trend": course.trend or "–",
        "Problem tasks": _problem_tasks(course.latest),
        "Predictions": _trust(course.latest),
    }


def by_term(course: Course) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Term": term.name + (f" ({term.sections} sections)" if term.sections > 1 else ""),
            **_enrolment(term),
            "Median grade": _median(term),
            "Predictions": _trust(term),
            "Failure rate (95% interval)": _failure(term),
        }
        for term in course.terms
    )


def problem_tasks(course: Course) -> pd.DataFrame:
    """The latest term's, with how often each stood out before."""
    earlier = len(course.terms) - 1
    return pd.DataFrame(
        {"Problem task": task.label, "Why": task.problem.capitalize(), "Mean mark": f"{task.mean}%"}
        | ({"Earlier terms too": f"{course.earlier_problems(task.label)} of {earlier}"} if earlier else {})
        for task in course.latest.problems
    )


def summary(course: Course) -> str:
    sentences = [f"Pass mark {_pass_mark(course)}", *course.flags]
    if course.doubtful:
        sentences.append("PSP had to guess at maxima or cells in a file, so check how it was read")
    return ". ".join(sentences) + "."


def _pass_mark(course: Course) -> str:
    return f"{course.pass_mark:g}%{' (assumed)' if course.assumed else ''}"


def _enrolment(term: Term) -> dict[str, str]:
    return {
        "Students": f"Under {SMALLEST_GROUP}" if term.students is None else f"{term.students:,}",
        "Work handed in": WITHHELD if term.completion is None else f"{term.completion}%",
    }


def _median(term: Term) -> str:
    return WITHHELD if term.median is None else f"{'est. ' * (term.basis == FORECAST)}{term.median}%"


def _failure(term: Term) -> str:
    return f"{term.failure} ({term.failure.interval}), {term.basis}" if term.failure else WITHHELD


def _withheld(term: Term) -> str:
    if term.failure is None:
        return f"Under {FEWEST_STUDENTS} students have a mark"
    return str(term.failure) if term.failure.least < term.failure.most else ""


def _problem_tasks(term: Term) -> str:
    more = len(term.problems) - _MOST_NAMED
    named = ", ".join(task.label for task in term.problems[:_MOST_NAMED])
    return named + (f" and {more} more" if more > 0 else "") or ("None" if term.failure else WITHHELD)


def _trust(term: Term) -> str:
    return str(term.accuracy or ("Not measured" if term.failure else WITHHELD))
