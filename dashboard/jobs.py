"""Long work in a bounded pool, so that it outlives page changes and leaves pages responsive."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Generic, TypeVar

from psp_engine.errors import PspError

T = TypeVar("T")

# Each job spreads over all the cores; the second place lets a short job pass a long one.
_POOL = ThreadPoolExecutor(2, thread_name_prefix="psp-job")


class Job(Generic[T]):
    """Once `done`, it has a `result` or else an `error`, a plain sentence.

    Args:
        work: Runs in another thread, so it must not call Streamlit.
        stop: Makes `work` return or raise soon.
    """

    def __init__(self, work: Callable[[], T], stop: Callable[[], None] = lambda: None) -> None:
        self.result: T | None = None
        self.error: str | None = None
        self._stop = stop
        self._future = _POOL.submit(self._attempt, work)

    def _attempt(self, work: Callable[[], T]) -> None:
        try:
            self.result = work()
        except PspError as error:
            self.error = str(error)
        except Exception:
            logging.getLogger(__name__).exception("A background job failed")
            self.error = "Something went wrong inside PSP. Your gradebook is intact."

    @property
    def done(self) -> bool:
        return self._future.done()

    @property
    def queued(self) -> bool:
        return not (self._future.running() or self.done)

    def wait(self, seconds: float | None = None) -> None:
        if not self.done:
            wait([self._future], seconds)

    def cancel(self) -> None:
        self._stop()
        if self._future.cancel():
            self.error = "It was stopped before it began."
