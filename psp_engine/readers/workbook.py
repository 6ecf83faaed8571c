"""XLSX, XLS and ODS workbooks."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from itertools import islice
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum, SheetVisibleEnum

from psp_engine.errors import GradebookError
from psp_engine.readers.grid import Sheet, tidy
from psp_engine.readers.reading import Report
from psp_engine.readers.workbook_size import check_archive

_ARCHIVE, _LEGACY = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    """Go by content: Blackboard names its text files .xls."""
    return data.startswith((_ARCHIVE, _LEGACY))


def open_workbook(data: bytes, wanted: str | None, report: Report) -> Sheet:
    """Open the wanted sheet, or else the first that is more than a cover page."""
    with _plain_errors():
        if data.startswith(_ARCHIVE):
            check_archive(data, report)
        book = CalamineWorkbook.from_filelike(BytesIO(data))
        tables = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        report.sheets = tuple(sheet.name for sheet in tables)
        shown = [sheet.name for sheet in tables if sheet.visible == SheetVisibleEnum.Visible]
        if wanted not in report.sheets:
            wanted = _main_sheet(book, shown or list(report.sheets))
            if len(shown) > 1:
                report.notes.append(f"The workbook has {len(shown)} sheets, and “{wanted}” was read.")
        report.sheet = wanted
        sheet = book.get_sheet_by_name(str(wanted), load_merged_cells=False)
    return Sheet(lambda: _rows(sheet), sheet.height, lambda: sum(map(any, sheet.iter_rows())))


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except (GradebookError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:  # A panic in calamine's Rust code is no Exception.
        raise GradebookError("The workbook is damaged or protected by a password.") from error


def _main_sheet(book: CalamineWorkbook, names: list[str]) -> str:
    if len(names) == 1:
        return names[0]
    numbers = [
        sum(
            cell[:1].isdigit()
            for row in islice(_rows(book.get_sheet_by_name(name, load_merged_cells=False)), 30)
            for cell in row
        )
        for name in names
    ]
    return next(name for name, found in zip(names, numbers, strict=True) if found >= max(numbers) / 2)


def _rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    if sheet.end is None:
        return
    for row in sheet.iter_rows(preserve_errors=True):
        # Empty columns on the left are restored, so that cells keep their addresses.
        yield [""] * (sheet.end[1] + 1 - len(row)) + list(map(_text, row))


def _text(cell: Any) -> str:
    if isinstance(cell, float):
        return f"{cell:.15g}"
    if isinstance(cell, str):
        return cell if cell.isascii() else tidy(cell)
    if isinstance(cell, CellError):
        return cell.value
    return cell.isoformat() if isinstance(cell, datetime.date) else str(cell)
