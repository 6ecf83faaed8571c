"""Tell a finished course from a running one. No export says which it is."""

from collections.abc import Sequence

import numpy as np

from psp_engine.gradebook import Gradebook
from psp_engine.insights import CourseSetup, Ledger, match_tasks
from psp_engine.insights.outline import time_order

_STAYERS = 2 / 3
_LEAST_TO_COME = 0.01
_LEAST_MATCH = 0.8
_OPENING = 0.75


def looks_finished(book: Gradebook, setup: CourseSetup, earlier: Sequence[Gradebook]) -> bool:
    """`earlier` are the gradebooks of the term before, which show work that has no column yet."""
    if setup.blanks.ended or setup.policy.unlisted:
        return setup.blanks.ended
    return _share_to_come(book, setup) < _LEAST_TO_COME and not any(
        _stops_short(book, other) for other in earlier
    )


def _share_to_come(book: Gradebook, setup: CourseSetup) -> float:
    """Where many leave, most of the class never does the last tasks.

    Such a task is over if it has marks for most of those who did the latest task that is known to be over.
    """
    ledger = Ledger.of(book, CourseSetup(blanks=setup.blanks))
    to_come = ledger.to_come
    order = time_order(book, ledger.past)[: ledger.past.sum()]
    if len(order) and (stayers := ledger.earned[:, order[-1]]).any():
        over = ledger.earned[stayers].mean(axis=0) >= _STAYERS
        over &= (ledger.blank_rules["reason"] != "not due yet").to_numpy()
        to_come = (to_come & ~over) | ledger.handed_in
    return float((ledger.shares * to_come).sum(axis=1).mean())


def _stops_short(book: Gradebook, earlier: Gradebook) -> bool:
    """Whether its tasks are just the opening ones of `earlier`. A redesign would drop some throughout."""
    held = earlier.tasks.index[time_order(earlier, earlier.started_tasks)[: earlier.started_tasks.sum()]]
    kept = np.flatnonzero(held.isin(match_tasks(book, earlier).values()))
    reach = kept.max(initial=-1) + 1
    return bool(len(kept) >= _LEAST_MATCH * max(book.shape[1], reach) and reach <= _OPENING * len(held))
