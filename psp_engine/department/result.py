"""Put a survey and a chair's choices together into a review. This half is quick."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial

import pandas as pd

from psp_engine.department.choices import Choices, Placement
from psp_engine.department.courses import Course
from psp_engine.department.finishing import latest_term_is_over, past_term_is_whole
from psp_engine.department.naming import key, oldest_first, recognise
from psp_engine.department.sections import ACTUAL, Section
from psp_engine.department.shelf import Shelf
from psp_engine.department.survey import Survey
from psp_engine.department.tables import figures
from psp_engine.department.terms import Term
from psp_engine.errors import PspError, RunError
from psp_engine.gradebook import Gradebook
from psp_engine.insights import GradePolicy


@dataclass(frozen=True, eq=False)
class Review:
    """It holds no student's name or score, and no figure that is withheld.

    Args:
        courses: In order of name. An order by any rate would rank the instructors.
        placements: By gradebook, where it was put.
        left_out: By file, why it is in no course.
    """

    courses: tuple[Course, ...]
    placements: Mapping[str, Placement]
    left_out: Mapping[str, str]
    seed: int

    @classmethod
    def of(cls, survey: Survey, choices: Choices) -> "Review":
        shelf = survey.shelf
        if shelf is None:
            raise RunError("The files have not been read yet.")
        placements = {
            name: choices.correct(name, placement)
            for name, placement in shelf.memo("places", lambda: _recognised(shelf)).items()
        }
        included = {name: place.course for name, place in placements.items() if place.included}
        left_out = shelf.left_out | {
            name: "It was left out on request." for name in placements if name not in included
        }
        courses = []
        for course, names in _grouped(included).items():
            own = {name: placements[name] for name in names}
            pass_mark = choices.pass_mark(course, _teachers_pass_mark(shelf, names))
            mark = GradePolicy().pass_mark if pass_mark is None else pass_mark
            if terms := _terms(survey, shelf, own, mark, left_out):
                doubtful = not shelf.doubtful.isdisjoint(names)
                courses.append(Course(course, terms, mark, pass_mark is None, doubtful))
        return cls(tuple(sorted(courses, key=_by_name)), placements, left_out, survey.seed)

    @property
    def flagged(self) -> list[Course]:
        return [course for course in self.courses if course.flags]

    @property
    def headlines(self) -> dict[str, str]:
        """Counts of courses only: a total of students could give away a withheld figure."""
        return {
            "Courses": str(len(self.courses)),
            "Need attention": str(len(self.flagged)),
            "Still running": str(sum(course.latest.basis != ACTUAL for course in self.courses)),
            "Gradebooks": str(len(self.placements.keys() - self.left_out.keys())),
        }

    def to_frame(self, every_term: bool = False) -> pd.DataFrame:
        """Return a row for each course's latest term, or for every term. Withheld figures are missing."""
        return figures(self.courses, every_term)


def _recognised(shelf: Shelf) -> dict[str, Placement]:
    found, placements = recognise(shelf.books), {}
    for names in _grouped({name: course for name, (course, _) in found.items()}).values():
        by_term = _grouped({name: found[name][1] for name in names})
        terms = [by_term[term] for term in oldest_first(by_term)]
        before = [shelf.books[name] for term in terms[-2:-1] for name in term]
        for name in names:
            book, setup = shelf.books[name], shelf.setups[name]
            if name in terms[-1]:
                finished = latest_term_is_over(book, setup, found[name][1], before)
            else:
                finished = past_term_is_whole(book, setup)
            placements[name] = Placement(*found[name], finished, included=True)
    return placements


def _teachers_pass_mark(shelf: Shelf, names: list[str]) -> float | None:
    """The mark that the course's set-ups agree on, other than the default."""
    marks = {shelf.setups[name].policy.pass_mark for name in names} - {GradePolicy().pass_mark}
    return marks.pop() if len(marks) == 1 else None


def _terms(
    survey: Survey, shelf: Shelf, placements: dict[str, Placement], pass_mark: float, left_out: dict[str, str]
) -> tuple[Term, ...]:
    """Summarise a course's terms, each forecast learning from the finished ones before it."""
    by_term = _grouped({name: place.term for name, place in placements.items()})
    history: list[Gradebook] = []
    terms = []
    for term in oldest_first(by_term):
        sections = {}
        for name in by_term[term]:
            setup, ended = shelf.setups[name], bool(placements[name].finished)
            policy, blanks = replace(setup.policy, pass_mark=pass_mark), replace(setup.blanks, ended=ended)
            setup = replace(setup, policy=policy, blanks=blanks)
            work = partial(Section.of, shelf.books[name], setup, history, survey.seed)
            try:
                sections[name] = shelf.memo((name, pass_mark, ended, *history), work)
            except PspError as error:
                left_out[name] = str(error)
        history += [shelf.books[name] for name in sections if placements[name].finished]
        measured = [survey.accuracies.get(shelf.books[name].digest) for name in sections]
        if sections:
            terms.append(Term.of(term, list(sections.values()), list(filter(None, measured))))
    return tuple(terms)


def _grouped(labels: Mapping[str, str | None]) -> dict[str, list[str]]:
    """Gather the names whose labels are one, under the first spelling."""
    spellings: dict[str, str] = {}
    groups: dict[str, list[str]] = {}
    for name, label in labels.items():
        groups.setdefault(spellings.setdefault(key(label or ""), label or ""), []).append(name)
    return groups


def _by_name(course: Course) -> str:
    return re.sub(r"\d+", lambda number: number[0].zfill(9), course.name.casefold())
