"""The three calls of the Python interface. Keywords are `RunSettings` fields or the method's options."""

from typing import Any

from psp_engine.evaluation.estimates import Estimates
from psp_engine.evaluation.result import RunResult
from psp_engine.evaluation.run import Run
from psp_engine.evaluation.settings import RunSettings
from psp_engine.gradebook import Gradebook
from psp_engine.methods.registry import DEFAULT_METHOD


def evaluate(
    book: Gradebook, method: str = DEFAULT_METHOD, *, workers: int | None = None, **settings: Any
) -> RunResult:
    """Do what the dashboard does: estimate the blanks, and measure the error on unseen scores."""
    return Run(book, RunSettings.of(method=method, **settings), workers).execute()


def search(book: Gradebook, method: str = "gak", *, workers: int | None = None, **settings: Any) -> RunResult:
    """Tune the method on all the scores; see the result's `trials` and `chosen`."""
    return evaluate(book, method, workers=workers, **settings | {"folds": 0})


def predict(
    book: Gradebook, method: str = DEFAULT_METHOD, *, workers: int | None = None, **settings: Any
) -> Estimates:
    """Return the same estimates as `evaluate`, without spending time on measuring their error."""
    return search(book, method, workers=workers, **settings).estimates
