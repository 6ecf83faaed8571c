"""PSP's methods beside public tools, on the same hidden tenths of real scores.

Usage: python tests/benchmarks/peers.py FOLDER    (needs the `benchmarks` extra)

Each figure is an error over that of Surprise's tuned SVD, as a geometric mean over the gradebooks.
"""

import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer
from sklearn.preprocessing import StandardScaler
from surprise import SVD, Dataset, Reader
from surprise.model_selection import GridSearchCV, KFold

import psp_engine as psp
from psp_engine.metrics import mae, rmse

# Surprise's defaults are made for ratings from 0 to 5.
STARS = 5
GRID = {"n_factors": [2, 8, 32], "reg_all": [0.02, 0.06, 0.2], "lr_all": [0.005, 0.02], "n_epochs": [50]}
TEST_SCORES = 400
REFERENCE = "Surprise SVD"


def by_psp(method, book):
    return psp.predict(book, method).table() / book.scale


def by_imputer(imputer, book):
    scaler = StandardScaler()
    filled = imputer.fit_transform(scaler.fit_transform(book.points / book.scale))
    return scaler.inverse_transform(filled).clip(0, 1)


def by_surprise(book):
    cells = pd.DataFrame(book.points / book.scale * STARS).stack().dropna().reset_index()
    ratings = Dataset.load_from_df(cells, Reader(rating_scale=(0, STARS)))
    grid = GridSearchCV(SVD, GRID | {"random_state": [0]}, ["rmse"], KFold(3, random_state=0), refit=True)
    grid.fit(ratings)
    return np.reshape([grid.predict(*cell).est for cell in np.ndindex(book.shape)], book.shape) / STARS


iterative = partial(IterativeImputer, keep_empty_features=True, random_state=0)
forest = ExtraTreesRegressor(30, min_samples_leaf=3, max_features=0.5, random_state=0)
TOOLS = {
    **{method: partial(by_psp, method) for method in ("auto", "grmf", "gak", "z_score", "task_mean")},
    REFERENCE: by_surprise,
    "iterative imputer": partial(by_imputer, iterative()),
    "iterative forest": partial(by_imputer, iterative(forest, max_iter=3)),
    "KNN imputer": partial(by_imputer, KNNImputer(n_neighbors=10, keep_empty_features=True)),
}


def measure(book):
    """A small class gives up several tenths in turn, until it has been tested on enough scores."""
    tenths = np.random.default_rng(1).integers(10, size=book.shape)
    errors = {name: [] for name in TOOLS}
    for tenth in range(min(-(-10 * TEST_SCORES // book.fitted.sum()), 10)):
        visible = book.fitted & (tenths != tenth)
        hidden = book.fitted & ~visible & visible.any(axis=0)
        training = book.replace(scores=book.scores.where(visible))
        for name, tool in TOOLS.items():
            errors[name].extend(((tool(training) * training.scale - book.points) / book.scale)[hidden])
    errors = pd.DataFrame(errors)
    figures = pd.DataFrame({"rmse": errors.apply(rmse), "mae": errors.apply(mae)})
    return (figures / figures.loc[REFERENCE]).assign(best=figures["rmse"] == figures["rmse"].min())


warnings.simplefilter("ignore", ConvergenceWarning)
paths = sorted(path for path in Path(sys.argv[1]).glob("*.csv") if len(path.suffixes) == 1)
ratios = pd.concat(measure(psp.read_gradebook(path)) for path in paths).groupby(level=0)
table = ratios[["rmse", "mae"]].agg(lambda column: np.exp(np.log(column).mean()))
print(table.assign(best_on=ratios["best"].sum()).sort_values("rmse").round(3).to_string())
