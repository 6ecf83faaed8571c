"""Scores on one scale, and each student's standing apart from a given score."""

import numpy as np
import pandas as pd

from psp_engine.gradebook import Gradebook

# Fewer marks than this support no correlation and no verdict.
FEWEST_MARKS = 8


def percents(book: Gradebook) -> pd.DataFrame:
    """By student id and task label, the scores in percent of each task's maximum."""
    return book.scores.where(book.fitted).div(book.scale).mul(100)


def standing_elsewhere(scores: pd.DataFrame, caution: float = 0) -> pd.DataFrame:
    """For each cell, the student's mean z-score on the other tasks, with `caution` average ones added."""
    spreads = scores.std()
    z_scores = ((scores - scores.mean()) / spreads.where(spreads > 1e-9)).to_numpy()
    known, values = ~np.isnan(z_scores), np.nan_to_num(z_scores)
    counts = known.sum(axis=1, keepdims=True) - known
    standing = (values.sum(axis=1, keepdims=True) - values) / np.where(counts > 0, counts + caution, np.nan)
    return pd.DataFrame(standing, scores.index, scores.columns)


def paired_correlation(one: pd.DataFrame, other: pd.DataFrame) -> pd.Series:
    """Correlate like-named columns; NaN where either is constant or too few rows have both."""
    both = one.notna() & other.notna()
    one, other = (table.where(both) - table.where(both).mean() for table in (one, other))
    spread = ((one**2).sum() * (other**2).sum()) ** 0.5
    return (one * other).sum() / spread.where((spread > 1e-6) & (both.sum() >= FEWEST_MARKS))
