"""Open a file of any kind as a sheet."""

from psp_engine.errors import GradebookError
from psp_engine.readers import limits
from psp_engine.readers.corrections import Corrections
from psp_engine.readers.delimited import decode, open_text
from psp_engine.readers.grid import Sheet
from psp_engine.readers.reading import Report
from psp_engine.readers.source import Source
from psp_engine.readers.workbook import is_workbook, open_workbook


def open_sheet(source: Source, corrections: Corrections, report: Report) -> Sheet:
    limits.check_file(len(source.data))
    if not source.data.strip():
        raise GradebookError("The file is empty.")
    if is_workbook(source.data):
        return open_workbook(source.data, corrections.sheet, report)
    text, report.encoding = decode(source.data, corrections.encoding)
    return open_text(text)
