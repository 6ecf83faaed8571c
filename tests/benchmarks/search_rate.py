"""SGD updates a second in whole GAK searches: beside Surprise's SGD, and with two workers against one.

Usage: python tests/benchmarks/search_rate.py GRADEBOOK    (needs the `benchmarks` extra)
"""

import sys
import time
from functools import partial

import numpy as np
import pandas as pd
from surprise import SVD, Dataset, Reader

import psp_engine as psp

EPOCHS = 100
KS = (2, 8, 32, 128)


def best_of_three(work):
    """Return the least seconds, and what `work` returned."""
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        outcome = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), outcome


def rates(book, ratings, k):
    def search(workers):
        return psp.search(book, ks=[k], population=150, generations=3, epochs=EPOCHS, workers=workers).trials

    (one, trials), (two, same) = best_of_three(lambda: search(1)), best_of_three(lambda: search(2))
    theirs, _ = best_of_three(lambda: SVD(k, EPOCHS, biased=False, lr_all=0.02, reg_all=0.005).fit(ratings))
    rate = trials["updates"][np.isfinite(trials["rmse"])].sum() / one
    return {
        "million updates a second": rate / 1e6,
        "times Surprise": rate / (ratings.n_ratings * EPOCHS / theirs),
        "two workers": one / two,
        "same trials": trials.equals(same),
    }


book = psp.read_gradebook(sys.argv[1])
cells = (book.scores / book.scale).stack().dropna().reset_index()
ratings = Dataset.load_from_df(cells, Reader(rating_scale=(0, 1))).build_full_trainset()
print(pd.DataFrame({f"K = {k}": rates(book, ratings, k) for k in KS}).T.infer_objects().round(2))
for method in ("gak", "grmf", "auto"):
    one, two = (best_of_three(partial(psp.evaluate, book, method, workers=count))[0] for count in (1, 2))
    print(f"A default {method} run with two workers: {one / two:.2f} times as fast")
