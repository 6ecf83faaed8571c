"""Choose which students and tasks a model learns from."""

from psp_engine.filtering.activity import DEFAULT_FILTER, FILTER_PRESETS, ActivityFilter
from psp_engine.filtering.audit import FilterAudit

__all__ = ["DEFAULT_FILTER", "FILTER_PRESETS", "ActivityFilter", "FilterAudit"]
