"""The second paper's Table 1: users below 200 and films below 300 of MovieLens 100K, in five folds.

Usage: python tests/benchmarks/movielens.py FOLDER

FOLDER holds GroupLens's u.data, u.user and u.item, or RecBole's ml-100k.inter, .user and .item.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import psp_engine as psp
from psp_engine.metrics import mae, rmse

USER_COLUMNS = ["age", "gender", "occupation"]
PUBLISHED = {"grmf": (0.735, 0.957), "mf": (1.549, 1.007), "grals": (0.770, 1.008), "rmf_mm": (0.776, 1.104)}


def read_movielens(folder):
    """Return the subset as a gradebook, and the names of its film columns."""
    if (folder / "u.data").exists():
        ratings = pd.read_csv(folder / "u.data", sep="\t", header=None)
        users = pd.read_csv(folder / "u.user", sep="|", header=None, index_col=0)
        items = pd.read_csv(folder / "u.item", sep="|", header=None, index_col=0, encoding="latin-1")
        films = items.loc[:, 5:].add_prefix("genre ").assign(year=items[2].str[-4:].astype(float))
    else:
        ratings = pd.read_csv(folder / "ml-100k.inter", sep="\t")
        users, items = (
            pd.read_csv(folder / f"ml-100k.{kind}", sep="\t", index_col=0) for kind in ("user", "item")
        )
        films = (
            items.iloc[:, 2]
            .str.get_dummies(" ")
            .assign(year=pd.to_numeric(items.iloc[:, 1], errors="coerce"))
        )
    ratings = ratings.set_axis(["user", "film", "rating", "time"], axis=1).query("user < 200 and film < 300")
    scores = ratings.pivot(index="user", columns="film", values="rating")
    users = users.iloc[:, :3].set_axis(USER_COLUMNS, axis=1)
    return psp.Gradebook(scores, films.assign(max_points=5), users), list(films)


def five_fold_errors(book, method, **settings):
    """Each fold's ratings are removed from the gradebook, so the method tunes itself without them."""
    rows, columns = np.nonzero(book.fitted)
    folds = np.random.default_rng(0).permutation(len(rows)) % 5
    errors = []
    for fold in range(5):
        hidden = rows[folds == fold], columns[folds == fold]
        points = book.points.copy()
        points[hidden] = np.nan
        training = book.replace(scores=pd.DataFrame(points, book.students.index, book.tasks.index))
        # A film whose only ratings are hidden gets no estimate, and is charged the overall mean.
        predicted = psp.predict(training, method, **settings).table()[hidden]
        errors.extend(np.nan_to_num(predicted, nan=np.nanmean(points)) - book.points[hidden])
    return mae(np.array(errors)), rmse(np.array(errors))


if __name__ == "__main__":
    book, film_columns = read_movielens(Path(sys.argv[1]))
    side = {"student_features": USER_COLUMNS, "task_features": film_columns}
    table = {method: (*five_fold_errors(book, method, **side), *paper) for method, paper in PUBLISHED.items()}
    table["grmf, no side columns"] = (*five_fold_errors(book, "grmf"), np.nan, np.nan)
    table["grmf, no graphs"] = (*five_fold_errors(book, "grmf", alpha=0), np.nan, np.nan)
    table["grmf, exact L1"] = (*five_fold_errors(book, "grmf", rounding=0, **side), np.nan, np.nan)
    print(f"{book.fitted.sum():,} ratings")
    print(pd.DataFrame(table, ["Err1", "RMSE", "paper's Err1", "paper's RMSE"]).T.round(3).to_string())
