"""What a chair can put right in a review."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from fnmatch import fnmatchcase

from psp_engine.errors import PspError
from psp_engine.insights import GradePolicy


@dataclass(frozen=True)
class Placement:
    """Where a gradebook belongs. As a correction, None keeps what was recognised."""

    course: str | None = None
    term: str | None = None
    finished: bool | None = None
    included: bool | None = None


@dataclass(frozen=True)
class Choices:
    """Each key is a name, or a pattern such as "cs*" in any case. Later entries win.

    Args:
        pass_marks: By course, in percent.
        placements: By gradebook.
    """

    pass_marks: Mapping[str, float] = field(default_factory=dict)
    placements: Mapping[str, Placement] = field(default_factory=dict)

    def __post_init__(self) -> None:
        for mark in self.pass_marks.values():
            GradePolicy(pass_mark=mark)

    def pass_mark(self, course: str, otherwise: float | None) -> float | None:
        marks = [mark for pattern, mark in self.pass_marks.items() if _matches(pattern, course)]
        return marks[-1] if marks else otherwise

    def correct(self, name: str, placement: Placement) -> Placement:
        for pattern, correction in self.placements.items():
            if _matches(pattern, name):
                given = {part: value for part, value in asdict(correction).items() if value is not None}
                placement = replace(placement, **given)
        return placement


def require_matches(patterns: Iterable[str], names: Iterable[str], noun: str) -> None:
    """A mistyped name would otherwise leave a default in force unnoticed."""
    names = list(names)
    for pattern in patterns:
        if names and not any(_matches(pattern, name) for name in names):
            raise PspError(f"No {noun} is called “{pattern}”. The {noun}s are: {', '.join(names)}.")


def _matches(pattern: str, name: str) -> bool:
    return pattern == name or fnmatchcase(_plain(name), _plain(pattern))


def _plain(text: str) -> str:
    return text.casefold().replace("_", " ")
