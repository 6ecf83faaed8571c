"""Gather a tested run of each estimating method in the background, reusing those already made."""

from threading import Event

from dashboard.desk import Desk
from psp_engine.errors import Cancelled, PspError
from psp_engine.evaluation import Run, RunResult, RunSettings
from psp_engine.filtering import ActivityFilter
from psp_engine.gradebook import Gradebook
from psp_engine.insights.make_up import ESTIMATORS


class Comparison:
    """By method name, `results` has the finished runs and `refusals` why others could not be made."""

    def __init__(self, book: Gradebook, activity: ActivityFilter) -> None:
        self.book, self.activity = book, activity
        self.results: dict[str, RunResult] = {}
        self.refusals: dict[str, str] = {}
        self._run: Run | None = None

    @classmethod
    def of(cls, desk: Desk, book: Gradebook) -> "Comparison":
        kept = desk.choice("comparison")
        if kept is None or (kept.book.digest, kept.activity) != (book.digest, desk.filter):
            if job := desk.job("comparison"):
                job.cancel()
            kept = cls(book, desk.filter)
            desk.choose("comparison", kept)
        for record in desk.finished_runs:
            result, method = record.result, record.run.settings.method
            if (
                method in ESTIMATORS
                and result.complete
                and len(result.held_out)
                and not desk.staleness(record)
            ):
                kept.results.setdefault(method, result)
        return kept

    @property
    def missing(self) -> list[str]:
        return [name for name in ESTIMATORS if name not in self.results and name not in self.refusals]

    @property
    def fraction(self) -> float:
        running = self._run.progress().fraction if self._run else 0
        return min((len(ESTIMATORS) - len(self.missing) + running) / len(ESTIMATORS), 1)

    def start(self, desk: Desk) -> None:
        stopped = Event()

        def stop() -> None:
            stopped.set()
            if run := self._run:
                run.cancel()

        desk.start_job("comparison", lambda: self._work(stopped), stop)

    def _work(self, stopped: Event) -> None:
        for name in self.missing:
            try:
                run = self._run = Run(self.book, RunSettings(name, filter=self.activity))
                if stopped.is_set():
                    return
                if (result := run.execute()).complete:
                    self.results[name] = result
            except Cancelled:
                return
            except PspError as error:
                self.refusals[name] = str(error)
            finally:
                self._run = None
