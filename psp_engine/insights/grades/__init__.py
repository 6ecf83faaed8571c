"""The course grade: the teacher's rules, what each cell counts as, and the arithmetic."""

from psp_engine.insights.grades.approval import ApprovedMark, Option
from psp_engine.insights.grades.ledger import Ledger
from psp_engine.insights.grades.lms_total import compare_with_lms
from psp_engine.insights.grades.policy import GradePolicy
from psp_engine.insights.grades.setup import BlankRules, CourseSetup

__all__ = ["ApprovedMark", "BlankRules", "CourseSetup", "GradePolicy", "Ledger", "Option", "compare_with_lms"]
