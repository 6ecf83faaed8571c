"""Tell the students' rows from those about tasks, from summaries and from notes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from psp_engine.arrays import Floats, Ints
from psp_engine.errors import GradebookError
from psp_engine.readers.reading import Report, SetAside
from psp_engine.readers.table import Table
from psp_engine.readers.vocabulary import SUMMARY_ROW, TASK_FACTS, fold, look_up

_EDGE = 12
_FACT_NAMES = {"max_points": "maxima", "category": "categories", "weight": "weights", "due": "dates"}
_SUMMARY = "a summary of the class"
_ALSO_NAMES = {
    "max": np.fmax,
    "maximo": np.fmax,
    "maxima": np.fmax,
    "high": np.fmax,
    "min": np.fmin,
    "low": np.fmin,
}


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

    for row, label in _doubtful_rows(table, identity):
        fact = look_up(TASK_FACTS, label)
        if fold(label) in _ALSO_NAMES and not _is_no_student(table, row, label, identity, answers, report):
            continue
        if fold(label) == "max" and any(SUMMARY_ROW.fullmatch(fold(other)) for other in _beside(table, row)):
            aside[row] = _SUMMARY
        elif fact:
            facts.setdefault(fact, grid.row(row))
            aside[row] = f"the tasks' {_FACT_NAMES[fact]}"
        elif reason := _other_reason(table, row, label, identity):
            aside[row] = reason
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


def _beside(table: Table, row: int) -> list[str]:
    return [next(filter(None, table.grid.row(other))) for other in table.rows[abs(table.rows - row) == 1]]


def _numbers(table: Table, rows: Ints, skipped: list[int]) -> Floats:
    return table.numbers(rows, [at for at in range(len(table.headers)) if at not in skipped])


def _is_no_student(
    table: Table, row: int, label: str, identity: list[int], answers: Mapping[str, str], report: Report
) -> bool:
    """Max and Min are also people. Their rows are in doubt only if they bound the others' scores."""
    others = table.rows[table.rows != row][:500]
    if not len(others):
        return False
    own, rest = _numbers(table, np.array([row]), identity)[0], _numbers(table, others, identity)
    extreme = _ALSO_NAMES[fold(label)]
    bound = extreme.reduce(rest, axis=0)
    exact = extreme(own, bound) == own
    holds = exact | ((own * 1.2 >= bound) & (extreme is np.fmax))  # allowing for extra credit
    known = ~np.isnan(bound)
    if known.any() and (holds[known].mean() < 0.75 or exact[known].mean() < 0.5):
        return False
    if np.count_nonzero(table.grid.block(others, identity), axis=1).min() > 1:
        return True
    options = {"no": "No, it describes the tasks", "yes": "Yes, a student"}
    return report.ask(answers, f"student:{fold(label)}", f"Is row {row + 1} a student?", options) == "no"


def _other_reason(table: Table, row: int, label: str, identity: list[int]) -> str | None:
    cells = table.grid.row(row)
    if cells == table.headers:
        return "the header again"
    if SUMMARY_ROW.fullmatch(fold(label)):
        return _SUMMARY
    if identity and not any(cells[at] for at in identity):
        own = _numbers(table, np.array([row]), identity)[0]
        if np.isnan(own).all():
            return "no student and no scores"
        return _SUMMARY if row == table.rows[-1] and _sums_up(table, own, identity) else None
    alone = np.count_nonzero(table.grid.codes[row]) == 1
    if not any(map(str.isalnum, "".join(cells))) or (alone and re.match(r"```|# |.*: |(\S+ ){6}", label)):
        return "a note"
    return None


def _sums_up(table: Table, own: Floats, identity: list[int]) -> bool:
    """Tell whether an unlabelled last row holds the averages or the sums of the rows above."""
    rest = _numbers(table, table.rows[:-1], identity)
    sums, counts = np.nansum(rest, axis=0), np.count_nonzero(~np.isnan(rest), axis=0)
    fits = np.isclose(own, sums) | np.isclose(own, sums / np.maximum(counts, 1), atol=0.051)
    return len(rest) > 1 and fits[~np.isnan(own)].mean() > 0.75


def _test_students(table: Table, identity: list[int]) -> Ints:
    pattern, texts = re.compile(table.layout.test_student, re.IGNORECASE), table.grid.texts
    codes = table.grid.block(table.rows, identity)
    found = [code for code in np.unique(codes) if pattern.fullmatch(texts[code])]
    hits = table.rows[np.isin(codes, found).any(axis=1)]
    # Where most rows match, the pattern has met real students' pseudonyms.
    return hits if len(hits) <= max(1, len(table.rows) / 2) else hits[:0]
