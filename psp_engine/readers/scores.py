"""Turn score cells into points and states, the same way for wide and long tables."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from psp_engine.arrays import Floats, Ints
from psp_engine.gradebook import CellState
from psp_engine.gradebook.maxima import usual_maximum
from psp_engine.readers.cells import CODE_MEANINGS, Cell, Notation, decimal_marks
from psp_engine.readers.corrections import Corrections
from psp_engine.readers.doubts import ask_about_tasks
from psp_engine.readers.entries import Entries
from psp_engine.readers.grid import column_letters
from psp_engine.readers.reading import OddCell, Report
from psp_engine.readers.slips import find_slips

_LISTED_ODD_CELLS = 1000
_LISTED_CODES = 100
# A number that means the same whichever sign separates thousands.
_PLAIN = r"(?:[0-9]{1,9}(?:\.(?:[0-9]{1,2}|[0-9]{4,}))?|0\.[0-9]+)"


def read_scores(
    entries: Entries, notation: Notation, corrections: Corrections, report: Report
) -> tuple[Floats, Ints, Floats]:
    """Return each entry's points and state, and the tasks' maxima with any that the cells reveal."""
    codes, texts = entries.grid.codes[entries.row, entries.position], entries.grid.texts
    typed = dict(_typed_cells(entries, corrections))
    codes[list(typed)] = len(texts) + np.arange(len(typed))
    texts = np.concatenate([texts, np.array(list(typed.values()), dtype=object)])

    values, out_of, states, cells = _read_texts(texts, codes, notation, corrections, report)
    points, states = values[codes], states[codes]
    maxima = entries.tasks["max_points"].to_numpy(dtype=float, copy=True)
    if not np.isnan(out_of).all():
        shares = out_of[codes]
        _fail_beside_passes(entries, codes, cells, points, shares, states, corrections)
        _shares_to_points(entries, points, shares, maxima)

    slips = find_slips(points, entries.task, maxima)
    slips[list(typed)] = False
    states[slips] = CellState.SLIP
    ask_about_tasks(entries, points, states, maxima, corrections, report)
    for odd in np.flatnonzero((states == CellState.UNREADABLE) | slips)[:_LISTED_ODD_CELLS]:
        place = f"{column_letters(entries.position[odd])}{entries.row[odd] + 1}"
        student, task = entries.ids[entries.student[odd]], entries.tasks.index[entries.task[odd]]
        report.odd_cells.append(OddCell(place, student, task, texts[codes[odd]], CellState(states[odd])))
    return points, states, maxima


def _typed_cells(entries: Entries, corrections: Corrections) -> Iterator[tuple[int, str]]:
    keys = entries.tasks["key"].tolist()
    for student, by_task in corrections.cells.items():
        if student in entries.ids:
            own = np.flatnonzero(entries.student == entries.ids.get_loc(student))
            for entry in own.tolist():
                says = entries.grid.texts[entries.grid.codes[entries.row[entry], entries.position[entry]]]
                if should_say := by_task.get(keys[entries.task[entry]], {}).get(says):
                    yield entry, should_say


def _read_texts(
    texts: np.ndarray, codes: Ints, notation: Notation, corrections: Corrections, report: Report
) -> tuple[Floats, Floats, Ints, dict[int, Cell]]:
    """Read each distinct text once. The last result has the cells that are no plain numbers."""
    values, out_of = np.full(len(texts), np.nan), np.full(len(texts), np.nan)
    states = np.full(len(texts), CellState.SCORED, dtype=np.int8)
    used = np.flatnonzero(np.bincount(codes))
    written = pd.Series(texts[used], index=used, dtype=str)
    is_plain = written.str.fullmatch(_PLAIN)
    plain, others = written[is_plain], written[~is_plain]
    values[plain.index] = plain.astype("float64[pyarrow]").to_numpy(dtype=float)

    if report.sheet is None:  # A workbook's numbers are not written in any locale.
        notation = _with_grouping(notation, plain, others, corrections, report)
    cells = {code: notation.read(texts[code]) for code in others.index}
    for code, cell in cells.items():
        states[code], values[code], out_of[code] = cell[:3]
        if cell.code in notation.codes:
            report.codes[cell.code] = notation.codes[cell.code]
        elif cell.code and cell.state == CellState.SCORED:
            report.letters = dict(notation.letters)
        elif cell.code and len(report.codes) < _LISTED_CODES:
            report.codes[cell.code] = "unreadable"
    return values, out_of, states, cells


def _with_grouping(
    notation: Notation, plain: pd.Series, others: pd.Series, corrections: Corrections, report: Report
) -> Notation:
    """Decide whether 1,234 and 1.234 are thousands, by how the file's other numbers are written."""
    certain, doubtful = decimal_marks(others)
    if not doubtful:
        return notation
    if plain.str.contains(".", regex=False).any():
        certain.add(".")
    if len(certain) == 1:
        return replace(notation, grouping="." if "," in certain else ",")
    # Where nothing shows otherwise, a point is a decimal mark, unless the other scores run into hundreds.
    in_hundreds = bool(plain.str.fullmatch(r"[2-9][0-9]{2}").any())
    grouping = ""
    for sign, example in doubtful.items():
        options = {"decimal": "A decimal number", "thousands": "A number in the thousands"}
        if sign == "," or in_hundreds:
            options = dict(reversed(options.items())) if in_hundreds else options
            answer = report.ask(corrections.answers, f"grouping:{sign}", f"What is {example}?", options)
            grouping += sign * (answer == "thousands")
    return replace(notation, grouping=grouping)


def _fail_beside_passes(
    entries: Entries,
    codes: Ints,
    cells: dict[int, Cell],
    points: Floats,
    out_of: Floats,
    states: Ints,
    corrections: Corrections,
) -> None:
    """On a task marked P or Complete, F and Incomplete are its other outcome."""
    for passed, failed in (("p", "f"), ("complete", "incomplete")):
        if failed not in corrections.codes:
            passes = [code for code, cell in cells.items() if cell.code == passed and cell.value == 1]
            fails = np.isin(codes, [code for code, cell in cells.items() if cell.code == failed])
            fails &= entries.count(np.isin(codes, passes))[entries.task] > 0
            states[fails], points[fails], out_of[fails] = CODE_MEANINGS["zero"][:3]


def _shares_to_points(entries: Entries, points: Floats, out_of: Floats, maxima: Floats) -> None:
    """Put 85%, 17/20, B and "pass" on their tasks' scales, which they set where nothing else does."""
    shares = ~np.isnan(out_of)
    task, out_of = entries.task[shares], out_of[shares]
    numbers = ~shares & ~np.isnan(points)
    highest = np.zeros(len(maxima))
    np.maximum.at(highest, entries.task[numbers], points[numbers])
    # "Pass" says nothing of the scale, so any other share outvotes it.
    votes = pd.Series(np.where(out_of == 1, 1e-9, 1)).groupby([task, out_of]).sum().sort_values(kind="stable")
    commonest = np.full(len(maxima), np.nan)
    commonest[votes.index.get_level_values(0)] = votes.index.get_level_values(1)
    # Percentages and letters do not say what the plain numbers beside them are out of.
    by_numbers = np.isin(commonest, (1, 100)) & (highest > 0)
    unknown = np.isnan(maxima) & ~by_numbers
    maxima[unknown] = commonest[unknown]
    scale = np.where(np.isnan(maxima), usual_maximum(highest), maxima)[task]
    as_written = (scale == out_of) | (scale == 0)
    points[shares] = np.where(as_written, points[shares], np.round(points[shares] / out_of * scale, 10))
