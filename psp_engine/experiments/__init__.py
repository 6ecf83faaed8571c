"""The two papers' experiments, as settings that can be saved and run: `build_experiment(name).run(book)`."""

from psp_engine.experiments.base import Attempt, Experiment, Findings
from psp_engine.experiments.registry import EXPERIMENTS, build_experiment, read_settings, write_settings

__all__ = [
    "EXPERIMENTS",
    "Attempt",
    "Experiment",
    "Findings",
    "build_experiment",
    "read_settings",
    "write_settings",
]
