"""Write the sample files. The seeds are fixed, so the files come out the same each time."""

from pathlib import Path

import numpy as np

from sample_data import FOLDER, LECTURE, SMALL_CLASS, TRANSCRIPT
from sample_data.courses import offering, syllabus
from sample_data.transcripts import transcript


def write_samples(folder: Path) -> None:
    rng = np.random.default_rng(1)
    class_tasks, lecture_tasks = syllabus(rng), syllabus(rng)
    tables = {}
    for path, tasks, count, weeks in (
        (SMALL_CLASS.path, class_tasks, 32, 8),
        (SMALL_CLASS.history[0], class_tasks, 45, 12),
        (LECTURE.path, lecture_tasks, 600, 12),
    ):
        tables[path.stem] = offering(tasks, count, weeks, rng)
        tables[f"{path.stem}.tasks"] = tasks[["max_points", "weight", "category"]]
    stem = TRANSCRIPT.path.stem
    tables[stem], tables[f"{stem}.tasks"], tables[f"{stem}.students"] = transcript(300, rng)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", lineterminator="\n")


if __name__ == "__main__":
    write_samples(FOLDER)
