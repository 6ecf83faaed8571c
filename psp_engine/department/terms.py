"""What may be shown of one course in one term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from psp_engine.department.accuracy import Accuracy
from psp_engine.department.rates import FEWEST_STUDENTS, Rate, failure_rate
from psp_engine.department.sections import ACTUAL, FORECAST, SO_FAR, Section
from psp_engine.insights.groups import SMALLEST_GROUP
from psp_engine.insights.tasks.percents import FEWEST_MARKS
from psp_engine.insights.tasks.statistics import HARD_GAP

_PROBLEMS = {"hard": "hard", "unlike": "unlike the rest", "often_missed": "often missed"}
# A task that nearly everyone does well tracks nothing, and is no matter for a chair.
_NEAR_FULL_MARKS = 90


@dataclass(frozen=True)
class ProblemTask:
    label: str
    problem: str
    mean: int


@dataclass(frozen=True)
class Term:
    """Sections are pooled and never shown apart, since that would compare their instructors.

    Whatever is withheld is None.

    Args:
        completion: The percent of the work due that was handed in.
        median: The middle grade, in percent.
        problems: The tasks that stand out, lowest mean first.
    """

    name: str
    sections: int
    basis: str
    students: int | None = None
    failure: Rate | None = None
    completion: int | None = None
    median: int | None = None
    problems: tuple[ProblemTask, ...] = ()
    accuracy: Accuracy | None = None

    @classmethod
    def of(cls, name: str, sections: Sequence[Section], accuracies: Sequence[Accuracy]) -> "Term":
        name, bases = name or "Undated", {section.basis for section in sections}
        basis = next(basis for basis in (SO_FAR, FORECAST, ACTUAL) if basis in bases)
        grades, risks, due, done = (
            np.concatenate([getattr(section, part) for section in sections])
            for part in ("grades", "risks", "due", "done")
        )
        # A forecast for a whole class from a few marks would only echo those marks.
        if min(len(grades), sum(section.marked for section in sections)) < FEWEST_STUDENTS:
            return cls(name, len(sections), basis, len(grades) if len(grades) >= SMALLEST_GROUP else None)
        few = min((done < due).sum(), (done > 0).sum()) < SMALLEST_GROUP
        return cls(
            name,
            len(sections),
            basis,
            len(grades),
            failure_rate(risks, FORECAST in bases),
            completion=None if few else round(100 * done.sum() / due.sum()),
            median=round(float(np.median(grades))),
            problems=_problems(pd.concat([section.tasks for section in sections])),
            accuracy=Accuracy.pooled(accuracies) if accuracies else None,
        )


def _problems(tasks: pd.DataFrame) -> tuple[ProblemTask, ...]:
    totals = tasks.assign(total=tasks["mean"] * tasks["marks"])[["total", "marks", *_PROBLEMS]]
    totals = totals.groupby(level=0, sort=False).sum()
    totals["mean"] = means = totals["total"] / totals["marks"]
    # The verdicts are single sections', and the mean that is shown must bear them out.
    totals["hard"] *= means <= means[totals["marks"] >= FEWEST_MARKS].median() - HARD_GAP
    totals["unlike"] *= means < _NEAR_FULL_MARKS
    found = [
        ProblemTask(str(label), problem, round(row["mean"]))
        for label, row in totals.iterrows()
        if (problem := " and ".join(words for verdict, words in _PROBLEMS.items() if row[verdict]))
    ]
    return tuple(sorted(found, key=lambda task: task.mean))
