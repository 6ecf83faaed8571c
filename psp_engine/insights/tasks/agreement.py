"""How far the tasks measure the same thing."""

import numpy as np
import pandas as pd

from psp_engine.gradebook import Gradebook
from psp_engine.insights.tasks.percents import FEWEST_MARKS, percents

# Pairs grow with the square of this, and a heatmap of more could not be read.
MOST_TASKS = 60


def correlations(book: Gradebook) -> pd.DataFrame:
    """Correlate each pair of the most-marked tasks over the students who have both."""
    return _comparable(book).corr(min_periods=FEWEST_MARKS)


def reliability(book: Gradebook) -> float:
    """Return Cronbach's alpha of the same tasks, weighted equally, or NaN if too few pairs overlap."""
    covariances = _comparable(book).cov(min_periods=FEWEST_MARKS).to_numpy()
    count = len(covariances)
    between = covariances[~np.eye(count, dtype=bool)]
    if count < 2 or np.isnan(between).mean() > 0.5:
        return np.nan
    shared = np.nanmean(between)
    total = np.diag(covariances).mean() + (count - 1) * shared
    return float(min(count * shared / total, 1)) if total > 0 else np.nan


def _comparable(book: Gradebook) -> pd.DataFrame:
    scores = percents(book)
    usable = (scores.count() >= FEWEST_MARKS) & (scores.std() > 1e-9) & (book.tasks["max_points"] > 0)
    return scores.loc[:, scores.columns.isin(scores.count()[usable].nlargest(MOST_TASKS).index)]
