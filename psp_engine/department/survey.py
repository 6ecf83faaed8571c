"""The slow half of a review, which can be watched and stopped: read every file and measure its error."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from psp_engine.department.accuracy import Accuracy, BareScores, measure
from psp_engine.department.inputs import Input, openers
from psp_engine.department.shelf import Shelf
from psp_engine.errors import Cancelled, RunError
from psp_engine.gradebook import Gradebook
from psp_engine.workers import WorkerChoice, Workers

Accuracies = dict[str, Accuracy | None]

_READING_SHARE = 0.1
_MOST_IN_FLIGHT = 64


class Survey:
    """Nothing here depends on a chair's choices, so changing those never repeats it.

    Args:
        measured: The `accuracies` to use and add to, so that surveys with one seed can share their work.

    Attributes:
        shelf: None until every file is read.
        accuracies: By digest, filling up while `execute` works.
    """

    def __init__(
        self,
        inputs: Sequence[Input],
        workers: WorkerChoice = None,
        seed: int = 0,
        measured: Accuracies | None = None,
    ) -> None:
        if seed < 0:
            raise RunError("The seed must be 0 or more.")
        self.seed, self.accuracies = seed, {} if measured is None else measured
        self.shelf: Shelf | None = None
        self._openers, self._opened, self._workers = openers(inputs), 0, Workers(workers)
        if not self._openers:
            raise RunError("There is no gradebook to review: PSP looks for CSV, Excel and ODS files.")

    @property
    def fraction(self) -> float:
        if self.shelf is None:
            return _READING_SHARE * self._opened / len(self._openers)
        waiting = [book.digest not in self.accuracies for book in self.shelf.books.values()]
        return 1 - (1 - _READING_SHARE) * sum(waiting) / max(len(waiting), 1)

    def cancel(self) -> None:
        self._workers.cancel()

    def execute(self) -> "Survey":
        """After `cancel`, keep the errors measured so far; raise `Cancelled` if files are still unread."""
        shelf = Shelf()
        with self._workers:
            for name, opener in self._openers:
                self._workers.call(partial(shelf.add, name, opener))
                self._opened += 1
            self.shelf = shelf
            waiting = [book for book in shelf.books.values() if book.digest not in self.accuracies]
            # These threads only wait, one for each gradebook, so that each result is kept as it comes.
            with ThreadPoolExecutor(_MOST_IN_FLIGHT) as steering, suppress(Cancelled):
                list(steering.map(self._measure, sorted(waiting, key=lambda book: -book.points.size)))
        return self

    def _measure(self, book: Gradebook) -> None:
        job = partial(measure, seed=self.seed)
        (self.accuracies[book.digest],) = self._workers.farm_out(job, [BareScores.of(book)])
