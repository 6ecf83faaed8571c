"""Tell the students' rows from those about tasks, from summaries and from notes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from psp_engine.arrays import Ints
from psp_engine.errors import GradebookError
from psp_engine.readers.doubtful_row import DoubtfulRow
from psp_engine.readers.reading import Report, SetAside
from psp_engine.readers.table import Table
from psp_engine.readers.vocabulary import SUMMARY_ROW, TASK_FACTS, fold, look_up

_EDGE = 12
_FACT_NAMES = {"max_points": "maxima", "category": "categories", "weight": "weights", "due": "dates"}


def split_rows(
    table: Table, identity: list[int], answers: Mapping[str, str], report: Report
) -> tuple[Table, dict[str, list[str]]]:
    """Return the table with students only, and the cells of the rows that give facts about tasks."""
    grid, aside = table.grid, {}
    facts: dict[str, list[str]] = {}
    for row in table.above:
        cells = grid.row(row)
        fact = look_up(TASK_FACTS, next(filter(None, cells)))
        if fact and np.count_nonzero(grid.codes[row]) > 2:
            facts[fact] = cells
        aside[row] = f"the tasks' {_FACT_NAMES[fact]}" if fact in facts else "above the header"

    doubtful = dict(_doubtful_rows(table, identity))
    keyworded = {row for row, label in doubtful.items() if _is_keyword(label)}
    students = table.rows[~np.isin(table.rows, list(keyworded))]
    for row, label in doubtful.items():
        doubt = DoubtfulRow(table, identity, students, row, label)
        among_summaries = row - 1 in keyworded or row + 1 in keyworded
        fact, reason = doubt.verdict(among_summaries, facts, answers, report)
        if fact:
            facts.setdefault(fact, grid.row(row))
            reason = f"the tasks' {_FACT_NAMES[fact]}"
        if reason:
            aside[row] = reason
            students = students[1:] if row in students[:1] else students
    aside |= dict.fromkeys(_test_students(table, identity), "a test student")

    for row, reason in sorted(aside.items()):
        report.set_aside.append(SetAside(f"Row {row + 1}", next(filter(None, grid.row(row))), reason))
    rows = table.rows[~np.isin(table.rows, list(aside))]
    if not len(rows):
        raise GradebookError("The file has a header row but no students.")
    return replace(table, rows=rows), facts


def _doubtful_rows(table: Table, identity: list[int]) -> Iterator[tuple[int, str]]:
    """Yield, with its label, each row that is not plainly a student's."""
    grid = table.grid
    codes = grid.block(table.rows, identity or [0])
    filled = np.count_nonzero(codes, axis=1)
    # Rows of other kinds lie at the ends of the table, or of a block of it.
    gaps = np.diff(table.rows, append=table.rows[-1]) > 1
    at_edge = gaps | np.roll(gaps, 1)
    at_edge[:_EDGE] = at_edge[-_EDGE:] = True
    summaries = [
        code for code in np.unique(codes[filled == 1]) if SUMMARY_ROW.fullmatch(grid.texts[code].lower())
    ]
    repeats_header = grid.texts[codes[:, 0]] == (table.headers[(identity or [0])[0]] or None)
    doubtful = (
        (filled == 0) | (filled == 1) & (at_edge | np.isin(codes, summaries).any(axis=1)) | repeats_header
    )
    for row, own in zip(table.rows[doubtful], codes[doubtful], strict=True):
        yield row, grid.texts[own[own > 0][0]] if own.any() else next(filter(None, grid.row(row)))


def _is_keyword(label: str) -> bool:
    return look_up(TASK_FACTS, label) is not None or SUMMARY_ROW.fullmatch(fold(label)) is not None


def _test_students(table: Table, identity: list[int]) -> Ints:
    pattern, texts = re.compile(table.layout.test_student, re.IGNORECASE), table.grid.texts
    codes = table.grid.block(table.rows, identity)
    found = [code for code in np.unique(codes) if pattern.fullmatch(texts[code])]
    hits = table.rows[np.isin(codes, found).any(axis=1)]
    # Where most rows match, the pattern has met real students' pseudonyms.
    return hits if len(hits) <= max(1, len(table.rows) / 2) else hits[:0]
