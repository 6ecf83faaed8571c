"""What a cell can be, and what each state means for fitting, estimating and the course grade."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, IntEnum

import numpy as np

from psp_engine.arrays import Ints, Mask


class CellState(IntEnum):
    """Why a cell has a score or lacks one. A zero is a score like any other."""

    SCORED = 0
    BLANK = 1
    MISSING = 2
    EXCUSED = 3
    NOT_ASSIGNED = 4
    AWAITING = 5
    UNREADABLE = 6
    SLIP = 7
    DOUBTED_ZERO = 8


class InGrade(Enum):
    """How a cell enters the course grade."""

    EARNED = "counts as marked"
    ZERO = "counts as zero"
    LEFT_OUT = "is left out"
    TO_COME = "is still to come"
    DEPENDS = "is zero once most of the class has a mark, and still to come before that"


@dataclass(frozen=True)
class Meaning:
    """`fitted`: models learn from the cell. `estimated`: it gets an estimate without being asked."""

    label: str
    fitted: bool
    estimated: bool
    in_grade: InGrade


MEANINGS = {
    CellState.SCORED: Meaning("scored", True, False, InGrade.EARNED),
    CellState.BLANK: Meaning("blank", False, True, InGrade.DEPENDS),
    # Work not handed in says nothing about how well it would have been done.
    CellState.MISSING: Meaning("not handed in", False, True, InGrade.ZERO),
    CellState.EXCUSED: Meaning("excused", False, False, InGrade.LEFT_OUT),
    CellState.NOT_ASSIGNED: Meaning("not assigned", False, False, InGrade.LEFT_OUT),
    CellState.AWAITING: Meaning("awaiting marking", False, True, InGrade.TO_COME),
    CellState.UNREADABLE: Meaning("unreadable", False, True, InGrade.TO_COME),
    # The number stays as written, but nothing rests on it until the teacher confirms it.
    CellState.SLIP: Meaning("likely slip", False, False, InGrade.TO_COME),
    # A task with nothing but zeros is usually unmarked, and must not make a whole class seem to fail.
    CellState.DOUBTED_ZERO: Meaning("zero, perhaps not marked yet", True, False, InGrade.TO_COME),
}


def cells_where(states: Ints, holds: Callable[[Meaning], bool]) -> Mask:
    """Mark the cells whose state's meaning passes `holds`."""
    return np.array([holds(MEANINGS[state]) for state in CellState])[states]
