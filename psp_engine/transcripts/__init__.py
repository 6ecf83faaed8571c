"""Predict course grades from a transcript, as in Zhang et al. (2020), section 5.4."""

from psp_engine.transcripts.planning import next_term
from psp_engine.transcripts.scale import on_six_grade_scale
from psp_engine.transcripts.terms import TermByTerm, evaluate_terms, over_all_terms

__all__ = ["TermByTerm", "evaluate_terms", "next_term", "on_six_grade_scale", "over_all_terms"]
