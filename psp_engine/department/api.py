"""`psp.review`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from psp_engine.department.choices import Choices, Placement, require_matches
from psp_engine.department.inputs import Input
from psp_engine.department.result import Review
from psp_engine.department.survey import Survey
from psp_engine.errors import RunError
from psp_engine.workers import WorkerChoice


def review(
    gradebooks: str | Path | Sequence[Input],
    pass_mark: float | Mapping[str, float] | None = None,
    placements: Mapping[str, Placement] | None = None,
    workers: WorkerChoice = None,
    seed: int = 0,
) -> Review:
    """Review a department's courses. A file that cannot be used is listed in `left_out`.

    Args:
        gradebooks: A folder, or a list of folders, paths, open gradebooks and pairs of a gradebook
            and its `CourseSetup`.
        pass_mark: In percent: one for all, or by course name or a pattern such as "cs*".
        placements: Corrections to the course, term or status, by gradebook name or pattern.
        workers: A number of threads, or an executor such as a Dask client's.
    """
    marks = pass_mark if isinstance(pass_mark, Mapping) else {} if pass_mark is None else {"*": pass_mark}
    choices = Choices(marks, placements or {})
    survey = Survey([gradebooks] if isinstance(gradebooks, str | Path) else gradebooks, workers, seed)
    return checked_review(survey.execute(), choices)


def checked_review(survey: Survey, choices: Choices) -> Review:
    """Refuse a review of nothing, and choices that name nothing."""
    result = Review.of(survey, choices)
    if not result.courses:
        name, reason = next(iter(result.left_out.items()))
        raise RunError(f"No file could be reviewed. {name}: {reason}")
    require_matches(choices.placements, result.placements, "gradebook")
    require_matches(choices.pass_marks, (course.name for course in result.courses), "course")
    return result
