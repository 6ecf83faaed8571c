"""What the scores mean for a teacher: course grades, forecasts, whom to contact and task statistics."""

from psp_engine.insights.contacts import contact_list
from psp_engine.insights.forecasting.api import forecast
from psp_engine.insights.forecasting.backtest import backtest
from psp_engine.insights.forecasting.matching import match_tasks
from psp_engine.insights.forecasting.result import Forecast
from psp_engine.insights.grades import ApprovedMark, BlankRules, CourseSetup, GradePolicy, Ledger
from psp_engine.insights.tasks import task_statistics

__all__ = [
    "ApprovedMark",
    "BlankRules",
    "CourseSetup",
    "Forecast",
    "GradePolicy",
    "Ledger",
    "backtest",
    "contact_list",
    "forecast",
    "match_tasks",
    "task_statistics",
]
