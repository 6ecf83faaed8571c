"""`psp forecast`: final grades, the contact list or a backtest."""

from pathlib import Path
from typing import Annotated

from typer import Option

from psp_engine.cli.options import File, Out, Seed, Students, Tasks
from psp_engine.cli.output import check_out, emit, progress_bar, tell
from psp_engine.errors import PspError


def forecast(
    file: File,
    history: Annotated[
        list[Path] | None, Option(help="A finished offering of the course. Repeatable.")
    ] = None,
    pass_mark: Annotated[float | None, Option(help="In percent; by default the set-up's, or 60.")] = None,
    setup: Annotated[Path | None, Option(help="A course set-up saved from the Students page.")] = None,
    ended: Annotated[bool, Option("--ended", help="The course is over: no blank is still to come.")] = False,
    contacts: Annotated[bool, Option("--contacts", help="List only whom to contact, with reasons.")] = False,
    backtest: Annotated[bool, Option("--backtest", help="Show how early it would have been right.")] = False,
    tasks: Tasks = None,
    students: Students = None,
    seed: Seed = 0,
    out: Out = None,
) -> None:
    """Forecast each student's final grade, its 80% range and the chance of failing."""
    from dataclasses import replace

    from psp_engine import insights
    from psp_engine.readers import read_gradebook

    if contacts and backtest:
        raise PspError("Choose either --contacts or --backtest.")
    history = history or []
    sides = [
        path.with_suffix(f".{side}.csv")
        for path in (file, *history)
        if path.name
        for side in ("tasks", "students")
    ]
    check_out(out, [file, tasks, students, setup, *history, *sides])
    try:
        course = insights.CourseSetup.from_json(setup.read_bytes()) if setup else insights.CourseSetup()
    except OSError as error:
        raise PspError(f"Could not read {setup}: {error.strerror}.") from error
    if pass_mark is not None:
        course = replace(course, policy=replace(course.policy, pass_mark=pass_mark))
    if ended:
        course = replace(course, blanks=replace(course.blanks, ended=True))
    with progress_bar("Forecasting") as advance:
        book, earlier = read_gradebook(file, tasks, students), [read_gradebook(path) for path in history]
        advance(0.5)
        if backtest:
            table, basis = insights.backtest(book, earlier, course, seed), "Errors are in points of percent."
        else:
            result = insights.forecast(book, earlier, seed=seed, setup=course)
            table, basis = insights.contact_list(result) if contacts else result.to_frame(), result.basis
            table.insert(1, "name", book.students["name"][table["student"]].to_numpy())
    tell(f"{course.policy.describe(book)} {basis}")
    emit(table.round(3), out)
