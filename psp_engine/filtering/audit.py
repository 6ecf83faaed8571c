"""Who and what a filter removed, and why."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats, Ints, Mask
from psp_engine.gradebook import Gradebook

if TYPE_CHECKING:
    from psp_engine.filtering.activity import ActivityFilter


@dataclass(frozen=True, eq=False)
class FilterAudit:
    """A filter's decisions on one gradebook, with the activity that each rests on."""

    book: Gradebook
    rule: "ActivityFilter"
    kept_students: Mask
    kept_tasks: Mask
    student_activity: Floats
    task_activity: Floats

    def keeps(self, rows: Ints, columns: Ints) -> Mask:
        return self.kept_students[rows] & self.kept_tasks[columns]

    def removed_students(self) -> pd.DataFrame:
        """By student id: name, scores, activity and reason."""
        rule, counts = self.rule, self.book.fitted.sum(axis=1)
        table = self.book.students[["name"]].assign(scores=counts, activity=self.student_activity)
        return _explained(table[~self.kept_students], rule.student_scores, rule.student_activity, "tasks")

    def removed_tasks(self) -> pd.DataFrame:
        """By task label: scores among the kept students, activity and reason."""
        rule, counts = self.rule, self.book.fitted[self.kept_students].sum(axis=0)
        table = pd.DataFrame({"scores": counts, "activity": self.task_activity}, self.book.tasks.index)
        return _explained(table[~self.kept_tasks], rule.task_scores, rule.task_activity, "kept students")

    def counts(self) -> pd.DataFrame:
        """The figures of the first paper's Table 2, before and after filtering."""
        scored = self.book.fitted
        kept = scored[np.ix_(self.kept_students, self.kept_tasks)]
        return pd.DataFrame({"before": _census(scored), "after": _census(kept)})


def _explained(table: pd.DataFrame, least_count: int, least_share: float, whole: str) -> pd.DataFrame:
    def reason(count: int, activity: float) -> str:
        if count == 0:
            return "No scores"
        if count < least_count:
            return f"Fewer than {least_count} scores"
        return f"Scores for {np.floor(activity * 100):.0f}% of the {whole}, below {least_share:.0%}"

    return table.assign(reason=list(map(reason, table["scores"], table["activity"])))


def _census(scored: Mask) -> dict[str, float]:
    return {
        "students": scored.shape[0],
        "tasks": scored.shape[1],
        "cells": scored.size,
        "known": scored.sum(),
        "unknown": (~scored).sum(),
        "least student activity": scored.mean(axis=1).min() if scored.size else np.nan,
        "least task activity": scored.mean(axis=0).min() if scored.size else np.nan,
    }
