"""The course set-up on a desk, and what is computed from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import streamlit as st

from dashboard.desk import Desk
from dashboard.text import escape_markdown
from psp_engine.errors import RunError
from psp_engine.gradebook import Gradebook
from psp_engine.insights import CourseSetup, Forecast, Ledger, forecast
from psp_engine.insights.contacts import LEAST_RISK


def adopt_setup(desk: Desk, book: Gradebook, setup: CourseSetup) -> None:
    Ledger.of(book, setup)  # Refuses a set-up that cannot grade this book.
    desk.set_setup(setup)


def least_risk_of(desk: Desk) -> float:
    """The chance of failing from which a student is listed."""
    return float(desk.choice("least_risk", LEAST_RISK * 100)) / 100


def change_policy(desk: Desk, **changes: Any) -> None:
    setup = desk.setup
    desk.set_setup(replace(setup, policy=replace(setup.policy, **changes)))


def change_blanks(desk: Desk, **changes: Any) -> None:
    setup = desk.setup
    desk.set_setup(replace(setup, blanks=replace(setup.blanks, **changes)))


def ledger_of(desk: Desk, book: Gradebook) -> Ledger:
    setup = desk.setup
    return desk.cached(("ledger", setup.to_json()), lambda: Ledger.of(book, setup))


def forecast_of(desk: Desk, book: Gradebook) -> Forecast:
    setup = desk.setup
    return desk.cached(("forecast", setup.to_json()), lambda: forecast(book, desk.history, setup=setup))


@contextmanager
def not_yet() -> Iterator[None]:
    """Say calmly why the marks so far are not enough; it is no fault of the teacher's."""
    try:
        yield
    except RunError as reason:
        st.info(escape_markdown(reason), icon=":material/hourglass_empty:")


def likely(low: float, high: float) -> str:
    return f"likely {low:.0f}" + (f" to {high:.0f}" if round(high) > round(low) else "")
