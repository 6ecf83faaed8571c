"""Show the forecast the start of finished courses, and compare its risks and ranges with what happened.

Gradebooks are named SOURCE_COURSE_TERM.csv and need a NAME.tasks.csv with weights. A course's history
is every offering that sorts before it and has the same tasks. The true final grade is worked out here,
as the weighted mean with work never handed in as zero.
"""

import argparse
import math
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score

import psp_engine as psp

SHARES_SEEN = (1 / 5, 1 / 3, 1 / 2)
RISK_BANDS = [0, 0.01, 0.05, 0.2, 0.4, 0.6, 0.8, 0.95, 1]


def grade(book, tasks):
    weights = book.tasks["weight"][tasks]
    return (book.scores / book.tasks["max_points"])[tasks].fillna(0) @ weights / weights.sum() * 100


def ridge(book, history, seen):
    def features(offering):
        percents = (offering.scores / offering.tasks["max_points"] * 100)[seen]
        return np.c_[percents.fillna(0), percents.isna()]

    finals = np.concatenate([grade(earlier, earlier.tasks.index) for earlier in history])
    model = RidgeCV(np.logspace(0, 6, 13)).fit(np.vstack([features(earlier) for earlier in history]), finals)
    return model.predict(features(book))


def replay(book, history, share, pass_mark):
    tasks = book.tasks.index
    seen = tasks[: math.ceil(len(tasks) * share - 1e-9)]
    if book.tasks["weight"][seen].sum() == 0:
        return None
    early = book.replace(scores=book.scores[seen].reindex(columns=tasks))
    start = time.process_time()
    table = psp.forecast(early, history, pass_mark).to_frame()
    seconds = time.process_time() - start
    actual = grade(book, tasks).to_numpy()
    return table.assign(
        actual=actual,
        failed=actual < pass_mark,
        covered=(table["low"] <= actual) & (actual <= table["high"]),
        current=grade(book, seen).to_numpy(),
        ridge=ridge(book, history, seen) if history else np.nan,
        seconds=seconds,
    )


def replays(folder, pass_marks):
    paths = sorted(path for path in folder.glob("*.csv") if len(path.suffixes) == 1)
    books = {path.stem: psp.read_gradebook(path) for path in paths}
    books = {name: book for name, book in books.items() if book.tasks["weight"].notna().all()}
    for name, book in books.items():
        source = name.split("_")[0]
        history = [
            earlier
            for other, earlier in books.items()
            if other < name
            and other.split("_")[:2] == name.split("_")[:2]
            and set(earlier.tasks.index) == set(book.tasks.index)
        ]
        for offerings in ([], history) if history else ([],):
            for share in SHARES_SEEN:
                if (table := replay(book, offerings, share, pass_marks.get(source, 60))) is not None:
                    yield table.assign(name=name, source=source, history=bool(offerings), share=share)


def accuracy(table):
    errors = {
        name: np.sqrt(np.mean((table[name] - table["actual"]) ** 2)) for name in ("final", "current", "ridge")
    }
    auc = roc_auc_score(table["failed"], table["risk"]) if table["failed"].nunique() == 2 else np.nan
    return pd.Series(errors | {"coverage": table["covered"].mean(), "auc": auc})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pass-mark", action="append", default=[], metavar="SOURCE=PERCENT", help="else 60")
    arguments = parser.parse_args()
    pass_marks = {source: float(mark) for source, mark in (pair.split("=") for pair in arguments.pass_mark)}
    table = pd.concat(replays(arguments.folder, pass_marks), ignore_index=True)
    by_replay = table.groupby(["history", "source", "name", "share"]).apply(accuracy)
    summary = by_replay.groupby(["history", "source"]).mean()
    summary["gradebooks"] = table.groupby(["history", "source"])["name"].nunique()
    print("RMSE of the forecast, the grade so far and a ridge regression; means over replays")
    print(summary.round(3).to_string(), end="\n\n")
    bands = pd.cut(table["risk"], RISK_BANDS, include_lowest=True).rename("band")
    for source, part in table.groupby("source"):
        calibration = part.groupby(["history", bands]).agg(
            forecasts=("risk", "size"), risk=("risk", "mean"), failed=("failed", "mean")
        )
        print(f"Calibration on {source}\n{calibration.unstack(0).round(3).to_string()}", end="\n\n")
    print(f"Slowest forecast: {table['seconds'].max():.2f} s of CPU")


if __name__ == "__main__":
    main()
