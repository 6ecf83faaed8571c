"""Run a method on a gradebook: estimates for the blanks, and errors on scores it never saw."""

from psp_engine.evaluation.api import evaluate, predict, search
from psp_engine.evaluation.estimates import Estimates
from psp_engine.evaluation.result import RunResult
from psp_engine.evaluation.run import Progress, Run
from psp_engine.evaluation.settings import RunSettings

__all__ = ["Estimates", "Progress", "Run", "RunResult", "RunSettings", "evaluate", "predict", "search"]
