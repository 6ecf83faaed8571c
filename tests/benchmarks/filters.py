"""Does any activity filter beat learning from everything?

Usage: python tests/benchmarks/filters.py FOLDER

Each figure is held-out RMSE with the filter over RMSE without it, on the same cells, as a geometric
mean over the folder's gradebooks. Below 1, the filter helps.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import psp_engine as psp
from psp_engine.evaluation.filter_effect import filter_effect

THRESHOLDS = [(0.1, 0), (0.25, 0), (0.5, 0), (0, 0.25), (0, 0.5), (0.25, 0.5), (0.25, 0.75)]

books = [
    psp.read_gradebook(path) for path in sorted(Path(sys.argv[1]).glob("*.csv")) if len(path.suffixes) == 1
]
table = {}
for students, tasks in THRESHOLDS:
    ratios, refused = [], 0
    for book in books:
        try:
            effect = filter_effect(psp.ActivityFilter(students, tasks).apply(book))
            ratios.append((effect["filtered"] / effect["unfiltered"])[["kept", "all"]])
        except psp.RunError:
            refused += 1
    table[f"{students:.0%} / {tasks:.0%}"] = np.exp(np.log(pd.DataFrame(ratios)).mean()).to_dict() | {
        "nothing left": refused
    }
print(pd.DataFrame(table).T.round(4).to_string())
