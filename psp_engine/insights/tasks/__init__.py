"""How each task behaved, how well the tasks agree, and which scores look like slips."""

from psp_engine.insights.tasks.agreement import correlations, reliability
from psp_engine.insights.tasks.statistics import task_statistics
from psp_engine.insights.tasks.surprises import surprising_scores

__all__ = ["correlations", "reliability", "surprising_scores", "task_statistics"]
