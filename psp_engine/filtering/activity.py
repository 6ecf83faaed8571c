"""The activity filter of Gómez-Pulido et al. (2020), section 3.3."""

from dataclasses import dataclass

import numpy as np

from psp_engine.arrays import Floats, Mask
from psp_engine.errors import RunError
from psp_engine.filtering.audit import FilterAudit
from psp_engine.gradebook import Gradebook, InGrade
from psp_engine.gradebook.states import cells_where


@dataclass(frozen=True)
class ActivityFilter:
    """Drop empty tasks, then inactive students, then tasks that few of the rest have done.

    Activity is the share of the expected work that has a score. Excused and unassigned work is not
    expected. The filter looks at which cells have scores, never at the scores.

    Args:
        student_activity: The least share of the tasks that a student must have done.
        task_activity: The least share of the remaining students who must have done a task.
        student_scores: The fewest scores that a student must have.
        task_scores: The fewest scores that a task must have among the remaining students.
    """

    student_activity: float = 0.0
    task_activity: float = 0.0
    student_scores: int = 1
    task_scores: int = 1

    def __post_init__(self) -> None:
        if not (0 <= self.student_activity <= 1 and 0 <= self.task_activity <= 1):
            raise RunError("Activity thresholds are shares from 0 to 1, such as 0.25 for 25%.")

    @classmethod
    def parse(cls, text: str) -> "ActivityFilter":
        """Take a preset's name, or the student and task percents as in "25,75"."""
        if text.lower() in FILTER_PRESETS:
            return FILTER_PRESETS[text.lower()]
        try:
            students, tasks = (float(percent.strip(" %")) / 100 for percent in text.split(","))
            return cls(students, tasks)
        except (ValueError, RunError):
            raise RunError(
                f"A filter is {', '.join(FILTER_PRESETS)} or two percents such as 25,75."
            ) from None

    def apply(self, book: Gradebook) -> FilterAudit:
        scored = book.fitted
        expected = cells_where(book.states, lambda meaning: meaning.in_grade is not InGrade.LEFT_OUT)
        student_activity, kept_students = _judge(
            scored, expected & book.started_tasks, self.student_activity, self.student_scores
        )
        task_activity, kept_tasks = _judge(
            scored[kept_students].T, expected[kept_students].T, self.task_activity, self.task_scores
        )
        return FilterAudit(book, self, kept_students, kept_tasks, student_activity, task_activity)


def _judge(scored: Mask, expected: Mask, least_share: float, least_count: int) -> tuple[Floats, Mask]:
    counts = scored.sum(axis=1)
    activity = counts / np.maximum(expected.sum(axis=1), 1)
    return activity, (activity >= least_share - 1e-9) & (counts >= max(least_count, 1))


DEFAULT_FILTER = ActivityFilter()
FILTER_PRESETS = {
    "default": DEFAULT_FILTER,
    "paper": ActivityFilter(student_activity=0.25, task_activity=0.75),
    # Zhang et al. (2020), section 5.4.1.
    "transcript": ActivityFilter(student_scores=4, task_scores=15),
}
