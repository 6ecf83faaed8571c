"""Which tasks were too hard, too easy, or unlike the rest?"""

import streamlit as st

from dashboard.components.page import empty_state, heading, plain_errors, remembered, require_book
from dashboard.components.students.course import ledger_of
from dashboard.components.task_report import show_agreement, show_one_task, show_overview, show_slips
from dashboard.visitors import current_desk
from psp_engine.insights import task_statistics

VIEWS = {
    "All tasks": show_overview,
    "One task": show_one_task,
    "Agreement": show_agreement,
    "Possible slips": show_slips,
}

desk = current_desk()
heading("Tasks", "Which tasks were too hard, too easy, or unlike the rest?")
book = require_book(
    desk, "See how hard each task was, how well it tracks the others, and scores that may be slips."
)
if not book.fitted.any():
    with empty_state("assignment", "Nothing has been marked yet", "Come back once a task has scores."):
        st.stop()
view = st.segmented_control(
    "View",
    list(VIEWS),
    required=True,
    label_visibility="collapsed",
    **remembered(desk, "tasks_view", "All tasks", VIEWS),
)
with plain_errors():
    ledger, result = ledger_of(desk, book), desk.result
    table = desk.cached(
        ("task statistics", ledger.setup.to_json(), result),
        lambda: task_statistics(ledger, result.estimates if result else None),
    )
    VIEWS[view](desk, book, table[table["marks"] > 0])
