"""One course over its terms, and what about it needs attention."""

from dataclasses import dataclass

from psp_engine.department.rates import trend
from psp_engine.department.sections import ACTUAL, FORECAST, SO_FAR
from psp_engine.department.terms import Term

HIGH_FAILURE = 0.25
LOW_COMPLETION = 70
_FAILING = {ACTUAL: "failed", FORECAST: "are likely to fail", SO_FAR: "are failing so far"}
_BELOW = {
    ACTUAL: "ended below {:g}%",
    FORECAST: "are likely to end below {:g}%",
    SO_FAR: "are below {:g}% so far",
}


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
        """The latest failure rate against the finished terms before it, if there are any.

        A rate so far has none: it cannot be compared with rates at the end of a term.
        """
        if self.latest.basis == SO_FAR:
            return None
        earlier = [term.failure for term in self.terms[:-1] if term.failure and term.basis == ACTUAL]
        return trend(self.latest.failure, earlier) if self.latest.failure and earlier else None

    def earlier_problems(self, label: str) -> int:
        """In how many earlier terms a task of this name stood out."""
        return sum(any(task.label == label for task in term.problems) for term in self.terms[:-1])

    @property
    def flags(self) -> list[str]:
        term = self.latest
        # Nobody is said to fail by a pass mark that may not be the course's.
        verb = (_BELOW if self.assumed else _FAILING)[term.basis].format(self.pass_mark)
        checks = {
            f"Over a quarter {verb}": term.failure and term.failure.low > HIGH_FAILURE,
            "Failure rate is rising": self.trend == "Rising",
            "Much work is not handed in": term.completion is not None and term.completion < LOW_COMPLETION,
        }
        return [flag for flag, holds in checks.items() if holds]
