"""A run as the dashboard keeps it: numbered, in the background, and tied to the data it saw."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dashboard.jobs import Job

if TYPE_CHECKING:
    from psp_engine.evaluation import Run, RunResult


@dataclass(frozen=True, eq=False)
class RunRecord:
    number: int
    run: "Run"
    job: "Job[RunResult]"

    @property
    def method_title(self) -> str:
        return self.run.settings.build_method().title

    @property
    def title(self) -> str:
        return f"Run {self.number} · {self.method_title}"

    @property
    def result(self) -> "RunResult":
        """Only for the records in `Desk.finished_runs`."""
        assert self.job.result is not None
        return self.job.result
