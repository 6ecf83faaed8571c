"""The course set-up on a desk, and what is computed from it."""

from dataclasses import replace
from typing import Any

from dashboard.desk import Desk
from psp_engine.gradebook import Gradebook
from psp_engine.insights import CourseSetup, Forecast, Ledger, forecast


def setup_of(desk: Desk) -> CourseSetup:
    return desk.choice("course_setup") or CourseSetup()


def keep_setup(desk: Desk, setup: CourseSetup) -> None:
    desk.choose("course_setup", setup)


def change_policy(desk: Desk, **changes: Any) -> None:
    setup = setup_of(desk)
    keep_setup(desk, replace(setup, policy=replace(setup.policy, **changes)))


def change_blanks(desk: Desk, **changes: Any) -> None:
    setup = setup_of(desk)
    keep_setup(desk, replace(setup, blanks=replace(setup.blanks, **changes)))


def ledger_of(desk: Desk, book: Gradebook) -> Ledger:
    setup = setup_of(desk)
    return desk.cached(("ledger", setup.to_json()), lambda: Ledger.of(book, setup))


def forecast_of(desk: Desk, book: Gradebook) -> Forecast:
    setup = setup_of(desk)
    return desk.cached(("forecast", setup.to_json()), lambda: forecast(book, desk.history, setup=setup))


def chance(risk: float, settled: bool) -> str:
    """Put a risk into words, claiming certainty only where no work is left to change it."""
    if settled:
        return "Yes" if risk else "No"
    return "under 1%" if risk < 0.01 else "over 95%" if risk > 0.95 else f"{risk:.0%}"
