"""The three calls of the Python interface."""

from pathlib import Path
from typing import Any

from psp_engine.evaluation.estimates import Estimates
from psp_engine.evaluation.result import RunResult
from psp_engine.evaluation.run import Run
from psp_engine.evaluation.settings import RunSettings
from psp_engine.gradebook import Gradebook
from psp_engine.methods.registry import DEFAULT_METHOD
from psp_engine.workers import WorkerChoice


def evaluate(
    book: Gradebook,
    method: str = DEFAULT_METHOD,
    *,
    workers: WorkerChoice = None,
    checkpoint: str | Path | None = None,
    **settings: Any,
) -> RunResult:
    """Do what the dashboard does: estimate the blanks, and measure the error on unseen scores.

    Args:
        workers: A number of threads, or an executor such as a Dask client's.
        checkpoint: A folder from which a stopped search resumes.
        settings: Fields of `RunSettings`, or the method's options.
    """
    if not isinstance(book, Gradebook):
        raise TypeError("This takes a Gradebook: use read_gradebook(path) or Gradebook(frame).")
    return Run(book, RunSettings.of(method=method, **settings), workers, checkpoint=checkpoint).execute()


def search(book: Gradebook, method: str = "gak", **settings: Any) -> RunResult:
    """Tune the method on all the scores, with the keywords of `evaluate`. See `trials` and `chosen`."""
    settings["folds"] = 0
    return evaluate(book, method, **settings)


def predict(book: Gradebook, method: str = DEFAULT_METHOD, **settings: Any) -> Estimates:
    """Return the same estimates as `evaluate`, without spending time on measuring their error."""
    return search(book, method, **settings).estimates
