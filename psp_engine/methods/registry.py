"""Find a method by name."""

from dataclasses import fields
from importlib import import_module
from typing import Any

from psp_engine.errors import RunError
from psp_engine.methods.base import Method
from psp_engine.methods.options import conform

# Imported on demand, so that one method's libraries do not delay another.
_HOMES = {
    "auto": "auto.Auto",
    "gak": "gak.Gak",
    "grmf": "grmf.Grmf",
    "direct": "gak.Direct",
    "ga3": "gak.Ga3",
    "ps3": "gak.Ps3",
    "random": "gak.RandomSearch",
    "rmf_mm": "rivals.RmfMm",
    "grals": "rivals.Grals",
    "mf": "rivals.Mf",
    "nmf": "rivals.Nmf",
    "pmf": "rivals.Pmf",
    "knn_mean": "rivals.KnnMean",
    "task_mean": "averages.TaskMeanMethod",
    "z_score": "averages.ZScoreMethod",
}
METHOD_NAMES = tuple(_HOMES)
DEFAULT_METHOD = "auto"


def method_type(name: str) -> type[Method]:
    if name not in _HOMES:
        raise RunError(f"There is no method called “{name}”. Choose from {', '.join(METHOD_NAMES)}.")
    module, attribute = _HOMES[name].split(".")
    return getattr(import_module(f"psp_engine.methods.{module}"), attribute)


def build_method(name: str, preset: str = "quick", **options: Any) -> Method:
    """Start from a preset of the named method and override some of its options."""
    kind = method_type(name)
    if preset not in kind.presets:
        raise RunError(f"{kind.title} has no preset “{preset}”. Choose from {', '.join(kind.presets)}.")
    known = {field.name: field.default for field in fields(kind)}
    for option in options:
        if option not in known:
            raise RunError(f"{kind.title} has no option “{option}”. It has {', '.join(known) or 'none'}.")
    checked = {name: conform(name, value, known[name]) for name, value in options.items()}
    return kind(**kind.presets[preset] | checked)
