"""One course over its terms, and what about it needs attention."""

from dataclasses import dataclass

from psp_engine.department.rates import trend
from psp_engine.department.sections import ACTUAL, FORECAST
from psp_engine.department.terms import Term

HIGH_FAILURE = 0.25
LOW_COMPLETION = 70


@dataclass(frozen=True)
class Course:
    """Every verdict is drawn from figures that are shown, so none gives away a withheld one.

    Args:
        terms: Oldest first.
        assumed: Nobody gave the pass mark, so it is the default.
        doubtful: The reader had to guess about one of its files.
    """

    name: str
    terms: tuple[Term, ...]
    pass_mark: float
    assumed: bool
    doubtful: bool

    @property
    def latest(self) -> Term:
        return self.terms[-1]

    @property
    def trend(self) -> str | None:
        """The latest failure rate against the finished terms before it, if there are any."""
        earlier = [term.failure for term in self.terms[:-1] if term.failure and term.basis == ACTUAL]
        return trend(self.latest.failure, earlier) if self.latest.failure and earlier else None

    def earlier_problems(self, label: str) -> int:
        """In how many earlier terms a task of this name stood out."""
        return sum(any(task.label == label for task in term.problems) for term in self.terms[:-1])

    @property
    def flags(self) -> list[str]:
        term = self.latest
        verb = {ACTUAL: "failed", FORECAST: "are likely to fail"}.get(term.basis, "are failing so far")
        checks = {
            f"Over a quarter {verb}": term.failure and term.failure.low > HIGH_FAILURE,
            "Failure rate is rising": self.trend == "Rising",
            "Much work is not handed in": term.completion is not None and term.completion < LOW_COMPLETION,
        }
        return [flag for flag, holds in checks.items() if holds]
