"""Wall time and peak memory of default runs, as the dashboard makes them, each in a process of its own.

Usage: python tests/benchmarks/runs.py METHODS INPUT...

METHODS is a list such as auto,gak,grmf. An INPUT is a gradebook's path, or the size of a synthetic
one: 2000x50, or 20000x800x0.05 to fill only that share of the cells. Compilation is not timed.
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

import psp_engine as psp


def synthetic_book(students, tasks, filled=0.9):
    """Three latent skills, noise, a ceiling and some zeros, in whole points out of 100."""
    random = np.random.default_rng(0)
    students, tasks = int(students), int(tasks)
    rows, columns = np.nonzero(random.random((students, tasks), dtype=np.float32) < filled)
    skills, demands = random.normal(size=(students, 3)), random.normal([8, 0, 0], 3, (tasks, 3))
    scores = random.normal(75, 6, tasks)[columns] + np.einsum("ck,ck->c", skills[rows], demands[columns])
    points = np.full((students, tasks), np.nan)
    points[rows, columns] = random.normal(scores, 8).clip(0, 100).round() * (random.random(len(rows)) > 0.02)
    return psp.Gradebook(pd.DataFrame(points, copy=False), pd.DataFrame({"max_points": [100] * tasks}))


def open_input(name):
    return psp.read_gradebook(name) if Path(name).exists() else synthetic_book(*map(float, name.split("x")))


def measure(method, name):
    psp.evaluate(synthetic_book(12, 6), method)
    book = open_input(name)
    start, processor = time.perf_counter(), time.process_time()
    result = psp.evaluate(book, method)
    return {
        "input": Path(name).name,
        "scores": book.fitted.sum(),
        "method": method,
        "seconds": time.perf_counter() - start,
        "core seconds": time.process_time() - processor,
        "MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        // (2**20 if sys.platform == "darwin" else 2**10),
        "rmse": result.summary["rmse"][method],
    }


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        jobs = [
            pool.submit(measure, method, name) for name in sys.argv[2:] for method in sys.argv[1].split(",")
        ]
        print(pd.DataFrame(job.result() for job in jobs).round(2).to_string(index=False))
