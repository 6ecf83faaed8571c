"""Read plain wide and long tables."""

from io import BytesIO

import pandas as pd

from psp_engine.errors import GradebookError
from psp_engine.gradebook import Gradebook
from psp_engine.readers.corrections import NO_CORRECTIONS, Corrections
from psp_engine.readers.reading import Reading, Report
from psp_engine.readers.source import Source


def _table(source: Source) -> pd.DataFrame:
    try:
        if source.data.startswith(b"PK"):
            return pd.read_excel(BytesIO(source.data), engine="calamine", index_col=0)
        return pd.read_csv(BytesIO(source.data), index_col=0, converters={0: str})
    except Exception as error:
        raise GradebookError("The file cannot be read as a table.") from error


def read(
    source: Source,
    tasks: Source | None = None,
    students: Source | None = None,
    corrections: Corrections = NO_CORRECTIONS,
) -> Reading:
    table, records = _table(source), None
    people = _table(students) if students else None
    if table.index.has_duplicates:
        keys = list(corrections.task_columns) or [c for c in table if c in ("course", "task")]
        records = pd.DataFrame(
            {
                "student": table.index,
                "task": table[keys].astype(str).agg(" ".join, axis=1).to_numpy(),
                "points": pd.to_numeric(table.iloc[:, -1], errors="coerce").to_numpy(),
            }
        )
        scores = records.pivot_table("points", "student", "task", sort=False)
        records = (
            records.assign(
                term=pd.Categorical(
                    table["term"],
                    sorted(set(table["term"]), key=lambda t: "".join(filter(str.isdigit, str(t)))[-4:]),
                    ordered=True,
                )
            )
            if "term" in table
            else None
        )
    else:
        scores = table.select_dtypes("number")
        people = (
            table.drop(columns=scores.columns)
            .rename(columns=str.lower)
            .join(people if people is not None else [])
        )
    if scores.empty:
        raise GradebookError("The file has no tasks.")
    book = Gradebook(scores, _table(tasks) if tasks else None, people, records=records, title=source.stem)
    ids = book.scores.index
    return Reading(
        book,
        source,
        tasks,
        students,
        corrections,
        "Plain sheet",
        Report(),
        None,
        ids.to_frame(),
        {t: t for t in book.tasks.index},
    )
