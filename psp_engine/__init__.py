"""Predict the scores that a gradebook lacks, and measure how far to trust them."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `psp --help` does not wait for pandas and numba.
_HOMES = {
    "ActivityFilter": "filtering",
    "CellState": "gradebook",
    "Gradebook": "gradebook",
    "GradebookError": "errors",
    "PspError": "errors",
    "RunError": "errors",
    "RunSettings": "evaluation",
    "evaluate": "evaluation",
    "evaluate_terms": "transcripts",
    "forecast": "insights",
    "next_term": "transcripts",
    "on_six_grade_scale": "transcripts",
    "predict": "evaluation",
    "read_gradebook": "readers",
    "review": "department",
    "search": "evaluation",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
