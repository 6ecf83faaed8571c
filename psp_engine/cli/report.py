"""`psp report`: a course's or a student's report."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from psp_engine.cli.options import File, SavedCorrections, Seed, Students, Tasks
from psp_engine.cli.output import check_out, save
from psp_engine.errors import PspError

if TYPE_CHECKING:
    from psp_engine.exports.report import Report


def report(
    file: File,
    out: Annotated[Path, Option(help="The .html or .xlsx file to write.", show_default=False)],
    student: Annotated[str | None, Option(help="An id or a name; by default the whole course.")] = None,
    history: Annotated[list[Path] | None, Option(help="A finished offering. Repeatable.")] = None,
    pass_mark: Annotated[float | None, Option(help="In percent; by default the set-up's, or 60.")] = None,
    setup: Annotated[Path | None, Option(help="A course set-up saved from the Students page.")] = None,
    ended: Annotated[bool, Option("--ended", help="The course is over: no blank is still to come.")] = False,
    tasks: Tasks = None,
    students: Students = None,
    corrections: SavedCorrections = None,
    seed: Seed = 0,
) -> None:
    """Write a report on a course or one student: HTML to print, or a workbook."""
    from dataclasses import replace

    from psp_engine.exports.course_report import course_report
    from psp_engine.exports.student_report import student_report
    from psp_engine.insights import CourseSetup, forecast
    from psp_engine.readers import Corrections, Source, read_gradebook

    check_out(out, [file, tasks, students, setup, corrections, *(history or [])], (".html", ".xlsx"))
    saved = Corrections.from_json(Source.from_path(corrections).data) if corrections else Corrections()
    book, earlier = read_gradebook(file, tasks, students, saved), list(map(read_gradebook, history or []))
    if book.records is not None:
        raise PspError("A transcript has no course grade to report on.")
    course = CourseSetup.from_json(Source.from_path(setup).data) if setup else CourseSetup()
    course = replace(course, blanks=replace(course.blanks, ended=ended or course.blanks.ended))
    outlook = forecast(book, earlier, pass_mark, seed, course)
    if student is None:
        save_report(course_report(outlook, history=earlier, seed=seed), out)
        return
    names = book.students["name"]
    found = [student] if student in names.index else names.index[names.str.casefold() == student.casefold()]
    if len(found) != 1:
        raise PspError(f"{len(found) or 'No'} students have that id or name. Give one student's id.")
    save_report(student_report(outlook, found[0], names[found[0]], earlier, seed), out)


def save_report(contents: "Report", out: Path) -> None:
    save(out, contents.to_xlsx() if out.suffix.lower() == ".xlsx" else contents.to_html())
