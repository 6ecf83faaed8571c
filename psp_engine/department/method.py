"""How each column of a review is worked out, in a chair's words."""

from psp_engine.department.courses import LOW_COMPLETION
from psp_engine.department.rates import FEWEST_STUDENTS, LEAST_CHANGE
from psp_engine.insights.groups import SMALLEST_GROUP
from psp_engine.insights.tasks.statistics import HARD_GAP

METHOD = {
    "Needs attention": (
        "The whole interval of the failure rate is above a quarter, the rate is rising, or under "
        f"{LOW_COMPLETION}% of the work due is handed in. Courses differ in intake and purpose, so a flag is "
        "a reason to ask and no verdict on teaching. Sections of a term are pooled."
    ),
    "Work handed in": "The share of the work due so far that has a mark above zero. Excused work is not due.",
    "Failure rate": (
        "The share of students in the gradebook who end below the pass mark, those who left included. Grades "
        "are percentages by a saved course's policy, the file's task weights or else points, with missed "
        "work as zero, so they can differ from official results. It is actual once a course is finished, "
        "a forecast while work is to come, and “so far” if that work has no columns yet. The 95% interval "
        "allows for chance in who enrols, and for a forecast's error."
    ),
    "Trend": (
        "The latest failure rate against the earlier finished terms together. A change must be beyond chance "
        f"and at least {LEAST_CHANGE * 100:.0f} points."
    ),
    "Problem tasks": (
        f"Hard: a mean {HARD_GAP} points or more below the typical task's. Unlike the rest: students who do "
        "well elsewhere did little better. Often missed: far fewer marks than the typical task has."
    ),
    "Predictions": (
        "How far PSP's Auto method typically missed real scores that were hidden from it, in points of "
        "percent (root mean square error), beside the better of two plain averages on the same scores."
    ),
    "Small groups": (
        f"If under {SMALLEST_GROUP} students fail, pass or miss any work, the figure is withheld, and the "
        f"interval covers every count it could be. A term in which under {FEWEST_STUDENTS} students have "
        "a mark shows no results. No total includes a withheld figure."
    ),
}
