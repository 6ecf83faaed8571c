"""GAK beside a 100-trial Optuna search over Surprise's SVD, one thread each, on the same hidden tenth.

Usage: python tests/benchmarks/optuna_svd.py GRADEBOOK    (needs the `benchmarks` extra)
"""

import sys
import time

import numpy as np
import optuna
import pandas as pd
from surprise import SVD, Dataset, Reader
from surprise.model_selection import KFold, cross_validate

import psp_engine as psp
from psp_engine.metrics import rmse

# Surprise's defaults are made for ratings from 0 to 5.
STARS = 5


def by_optuna(training, rows, columns):
    cells = (training.scores / training.scale * STARS).stack().dropna().reset_index()
    ratings = Dataset.load_from_df(cells, Reader(rating_scale=(0, STARS)))

    def validation_error(trial):
        model = SVD(
            n_factors=trial.suggest_int("n_factors", 1, 64, log=True),
            n_epochs=trial.suggest_int("n_epochs", 20, 100),
            lr_all=trial.suggest_float("lr_all", 0.001, 0.05, log=True),
            reg_all=trial.suggest_float("reg_all", 0.005, 0.5, log=True),
            random_state=0,
        )
        return cross_validate(model, ratings, ["rmse"], KFold(3, random_state=0))["test_rmse"].mean()

    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
    study.optimize(validation_error, n_trials=100)
    best = SVD(**study.best_params, random_state=0).fit(ratings.build_full_trainset())
    pairs = zip(training.students.index[rows], training.tasks.index[columns], strict=True)
    return np.array([best.predict(*pair).est for pair in pairs]) / STARS * training.scale[columns]


def by_gak(training, rows, columns):
    return psp.predict(training, "gak", workers=1).table()[rows, columns]


optuna.logging.set_verbosity(optuna.logging.WARNING)
book = psp.read_gradebook(sys.argv[1])
hidden = book.fitted & (np.random.default_rng(0).random(book.shape) < 0.1)
rows, columns = np.nonzero(hidden)
training = book.replace(scores=book.scores.mask(hidden))
psp.search(training, "gak", ks=[1], generations=1)
figures = {}
for name, method in (("GAK", by_gak), ("Optuna", by_optuna)):
    start = time.perf_counter()
    errors = (method(training, rows, columns) - book.points[hidden]) / book.scale[columns] * 100
    figures[name] = {"seconds": time.perf_counter() - start, "rmse": rmse(errors)}
print(pd.DataFrame(figures).eval("ratio = GAK / Optuna").round(4))
