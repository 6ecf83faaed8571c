"""Say why a run cannot be made, before any time is spent on it."""

import numpy as np

from psp_engine.errors import RunError
from psp_engine.filtering import FilterAudit

FEWEST_SCORES = 8


def require_learnable(audit: FilterAudit) -> None:
    book = audit.book
    kept = book.fitted & audit.kept_students[:, None] & audit.kept_tasks
    for scored, subject, remedy in (
        (book.fitted, "This gradebook has", ""),
        (kept, "The filter leaves", " Lower its thresholds."),
    ):
        if not scored.any():
            raise RunError(f"{subject} no scores, so there is nothing to learn from.{remedy}")
        if scored.any(axis=1).sum() < 2:
            raise RunError(f"{subject} scores for only one student, and predictions need classmates.{remedy}")
        if scored.any(axis=0).sum() < 2:
            raise RunError(f"{subject} scores for only one task, and predictions need a second.{remedy}")
        if scored.sum() < FEWEST_SCORES:
            raise RunError(
                f"{subject} only {scored.sum()} scores, and a run needs at least {FEWEST_SCORES}.{remedy}"
            )
        if np.ptp(book.points[scored]) == 0:
            raise RunError(f"{subject} the same score everywhere, so there is no pattern to learn.{remedy}")
