"""`psp terms`, `psp next-term` and `psp graphs`: the second paper's work on transcripts."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from psp_engine.cli import run_options as run
from psp_engine.cli.opening import open_file
from psp_engine.cli.options import File, Out, SavedCorrections, Students, TaskColumns, Tasks, WorkerCount
from psp_engine.cli.output import emit, watch

Methods = Annotated[list[str] | None, Option("--method", help="A method to test. Repeatable.")]
SixGrades = Annotated[bool, Option("--six-grades", help="Regrade on the second paper's scale of 1 to 6.")]


def terms(
    file: File,
    methods: Methods = None,
    last: Annotated[int, Option(min=1, help="How many of the latest terms to test.")] = 6,
    six_grades: SixGrades = False,
    activity: run.Filter = None,
    tasks: Tasks = None,
    students: Students = None,
    task_columns: TaskColumns = None,
    corrections: SavedCorrections = None,
    student_features: run.StudentFeatures = None,
    task_features: run.TaskFeatures = None,
    saved: run.Saved = None,
    seed: run.Seed = None,
    workers: WorkerCount = None,
    out: Out = None,
) -> None:
    """Predict each term of a transcript from the terms before it, and report Err1, RMSE and Acc."""
    from psp_engine.transcripts import TermByTerm, on_six_grade_scale
    from psp_engine.transcripts.terms import DEFAULT_METHODS

    book = open_file(file, tasks, students, corrections, task_columns, out).book
    book = on_six_grade_scale(book) if six_grades else book
    settings = run.settings_from(
        saved, None, None, None, activity, student_features, task_features, seed, "grmf"
    )
    test = TermByTerm(book, settings, methods or DEFAULT_METHODS, last, workers)
    emit(watch("Terms", test.execute, lambda: test.fraction, test.cancel).drop(columns="title").round(4), out)


def next_term(
    file: File,
    planned: Annotated[Path, Argument(help="The planned enrolments: a student and a course in each row.")],
    method: run.Method = None,
    preset: run.Preset = None,
    overrides: run.Overrides = None,
    six_grades: SixGrades = False,
    activity: run.Filter = None,
    tasks: Tasks = None,
    students: Students = None,
    task_columns: TaskColumns = None,
    corrections: SavedCorrections = None,
    student_features: run.StudentFeatures = None,
    task_features: run.TaskFeatures = None,
    saved: run.Saved = None,
    seed: run.Seed = None,
    workers: WorkerCount = None,
    out: Out = None,
) -> None:
    """Predict the grades of planned enrolments from a transcript, with GRMF by default."""
    from psp_engine.readers import Source
    from psp_engine.readers.enrolments import read_enrolments
    from psp_engine.transcripts import on_six_grade_scale
    from psp_engine.transcripts.planning import plan_run, planned_grades

    reading = open_file(file, tasks, students, corrections, task_columns, out, also_read=planned)
    book = on_six_grade_scale(reading.book) if six_grades else reading.book
    settings = run.settings_from(
        saved, method, preset, overrides, activity, student_features, task_features, seed, "grmf"
    )
    job = plan_run(book, read_enrolments(Source.from_path(planned), reading), settings, workers)
    result = watch("Next term", job.execute, lambda: job.progress().fraction, job.cancel)
    emit(planned_grades(result.estimates).round(3), out)


def graphs(
    file: File,
    neighbours: Annotated[int, Option(min=1, help="How many nearest others each is joined to.")] = 5,
    tasks: Tasks = None,
    students: Students = None,
    task_columns: TaskColumns = None,
    corrections: SavedCorrections = None,
    student_features: run.StudentFeatures = None,
    task_features: run.TaskFeatures = None,
    out: Out = None,
) -> None:
    """List the edges of GRMF's student and task graphs."""
    import pandas as pd

    from psp_engine.insights.graph_map import graph_maps

    book = open_file(file, tasks, students, corrections, task_columns, out).book
    maps = graph_maps(book, student_features or (), task_features or (), neighbours)
    edges = pd.concat({kind: graph.edges() for kind, graph in maps.items()}, names=["graph"])
    emit(edges.reset_index("graph").round(4), out)
