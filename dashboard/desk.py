"""Everything one visitor is working on. Pages read its properties and change it by its methods."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from cachetools import LRUCache

from dashboard.jobs import Job
from dashboard.runs import RunRecord
from psp_engine.errors import RunError

# The engine is imported where it is used, so that the first screen does not wait for it.
if TYPE_CHECKING:
    import pandas as pd

    from psp_engine.evaluation import RunResult, RunSettings
    from psp_engine.filtering import ActivityFilter
    from psp_engine.gradebook import Gradebook
    from psp_engine.readers import Reading

T = TypeVar("T")

_MOST_RUNS = 12
_MOST_CACHED = 48
_SECONDS_TO_STOP = 5


class Desk:
    def __init__(self, reading: Reading | None = None) -> None:
        self._reading = reading
        self._history: list[Gradebook] = []
        self._filter: ActivityFilter | None = None
        self._runs: list[RunRecord] = []
        self._picked_run: RunRecord | None = None
        self._jobs: dict[str, Job[Any]] = {}
        self._choices: dict[str, Any] = {}
        self._lasting_choices: dict[str, Any] = {}
        self._cache: LRUCache[Hashable, Any] = LRUCache(_MOST_CACHED)
        self._lock = threading.RLock()

    # The gradebook

    @property
    def reading(self) -> Reading | None:
        return self._reading

    @property
    def book(self) -> Gradebook | None:
        return self._reading.book if self._reading else None

    @property
    def history(self) -> list[Gradebook]:
        """Earlier offerings of the course."""
        return list(self._history)

    @property
    def filter(self) -> ActivityFilter:
        from psp_engine.filtering import DEFAULT_FILTER

        return self._filter or DEFAULT_FILTER

    def open(self, reading: Reading, history: Sequence[Gradebook] = ()) -> None:
        """Turn to another gradebook. Earlier runs stay, marked as stale."""
        if self.active_run:
            self.active_run.job.cancel()
        self._reading, self._history, self._filter, self._choices = reading, list(history), None, {}

    def revise(self, reading: Reading) -> None:
        """Take a corrected reading of the same gradebook, keeping the filter and choices."""
        self._reading = reading

    def set_history(self, history: Sequence[Gradebook]) -> None:
        self._history = list(history)

    def set_filter(self, rule: ActivityFilter) -> None:
        self._filter = rule

    def saved_books(self) -> list[Gradebook]:
        """The user's saved courses as last uploaded."""
        return []

    # Names

    @property
    def hide_names(self) -> bool:
        return self.choice("hide_names", False)

    def names(self, book: Gradebook) -> pd.Series:
        """By student id, a distinct label to show: the name, or a stand-in while names are hidden."""
        from dashboard.names import display_names

        hidden = self.hide_names
        return self.cached(("names", book.digest, hidden), lambda: display_names(book, hidden))

    # Runs

    @property
    def runs(self) -> list[RunRecord]:
        """Oldest first."""
        return list(self._runs)

    @property
    def active_run(self) -> RunRecord | None:
        return next((record for record in self._runs if not record.job.done), None)

    @property
    def finished_runs(self) -> list[RunRecord]:
        return [record for record in self._runs if record.job.result]

    @property
    def shown_run(self) -> RunRecord | None:
        """The run that the teacher picked, else the newest that is not stale, else the newest."""
        finished = self.finished_runs
        fresh = [record for record in finished if not self.staleness(record)]
        candidates = fresh or finished
        return self._picked_run if self._picked_run in candidates else next(reversed(candidates), None)

    @property
    def result(self) -> RunResult | None:
        """The shown run's result, unless it is stale."""
        record = self.shown_run
        return record.result if record and not self.staleness(record) else None

    def staleness(self, record: RunRecord) -> str | None:
        """Say what has changed since the run, if anything."""
        if self.book is None or record.run.book.digest != self.book.digest:
            return "gradebook"
        return "filter" if record.run.settings.filter != self.filter else None

    def start_run(self, settings: RunSettings) -> RunRecord:
        """Run on the open gradebook with the desk's filter, or raise `RunError` to say why not."""
        from psp_engine.evaluation import Run

        with self._lock:
            if self.book is None:
                raise RunError("Open a gradebook first.")
            if self.active_run:
                raise RunError("Another run is under way. Wait for it, or stop it on the Run page.")
            run = Run(self.book, replace(settings, filter=self.filter))
            number = self._runs[-1].number + 1 if self._runs else 1
            record = RunRecord(number, run, Job(run.execute, run.cancel))
            self._runs, self._picked_run = [*self._runs, record][-_MOST_RUNS:], None
            return record

    def pick_run(self, record: RunRecord) -> None:
        self._picked_run = record

    # What other pages keep

    def job(self, name: str) -> Job[Any] | None:
        return self._jobs.get(name)

    def start_job(self, name: str, work: Callable[[], T], stop: Callable[[], None] = lambda: None) -> Job[T]:
        """Start background work in place of any earlier job of that name."""
        with self._lock:
            if name in self._jobs:
                self._jobs[name].cancel()
            self._jobs[name] = Job(work, stop)
            return self._jobs[name]

    def stop_jobs(self) -> None:
        jobs = [*self._jobs.values(), *(record.job for record in self._runs)]
        for job in jobs:
            job.cancel()
        for job in jobs:
            job.wait(_SECONDS_TO_STOP)

    def choice(self, name: str, default: Any = None) -> Any:
        return self._choices.get(name, self._lasting_choices.get(name, default))

    def choose(self, name: str, value: Any, lasting: bool = False) -> None:
        """Keep a value until another gradebook is opened or, if `lasting`, beyond that."""
        (self._lasting_choices if lasting else self._choices)[name] = value

    def cached(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Compute once for each key, gradebook and history. Any other input belongs in the key."""
        key = (key, *(book.digest for book in (self.book, *self._history) if book))
        with self._lock:
            if key in self._cache:
                return self._cache[key]
        value = compute()
        with self._lock:
            self._cache[key] = value
        return value
