"""Which method is best for this class, and by how much?"""

from functools import partial

import streamlit as st

from dashboard.charts.errors import is_by_k, k_chart, leaderboard_chart
from dashboard.charts.style import show
from dashboard.components import run_report
from dashboard.components.page import heading, plain_errors, require_book, watch
from dashboard.components.run_form import choose_settings
from dashboard.components.running import pick_run, show_failure, show_staleness, show_stoppable_progress
from dashboard.runs import RunRecord
from dashboard.visitors import current_desk
from psp_engine.evaluation import Run
from psp_engine.gradebook import Gradebook
from psp_engine.wording import duration

desk = current_desk()


def show_launcher(book: Gradebook) -> None:
    with st.container(border=True), plain_errors():
        front, launch = st.columns([3, 1])
        settings = choose_settings(desk, book, front)
        seconds = desk.cached(("seconds", settings.to_json()), lambda: Run(book, settings).expected_seconds)
        launch.space("small")
        if launch.button("Start", type="primary", icon=":material/play_arrow:", width="stretch"):
            desk.start_run(settings)
            st.rerun()
        launch.caption(f"Takes about {duration(seconds)}", text_alignment="center")


def show_live(record: RunRecord) -> None:
    show_stoppable_progress(record)
    curve = record.run.progress().curve
    if curve.empty:
        st.caption("The first result will appear here. You can use the other pages meanwhile.")
    elif is_by_k(curve):
        show(k_chart({record.method_title: curve}, {}), "RMSE against K so far", key="live")
    else:
        show(leaderboard_chart(curve.assign(kind="other")), "The models tried so far", key="live")


def show_result(record: RunRecord) -> None:
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.header(record.title, anchor=False)
        pick_run(desk, record)
        if st.button("See the scores", icon=":material/arrow_forward:", icon_position="right"):
            st.switch_page("app_pages/scores.py")
    show_staleness(desk, record)
    run_report.show_verdict(desk, record)
    run_report.show_figures(record.result)
    run_report.show_comparison(desk, record)
    runs, search = st.tabs(["Runs side by side", "Inside the search"], key="details", on_change="rerun")
    with runs:
        run_report.show_runs(desk)
    if search.open:
        with search:
            run_report.show_search(record.result)


heading("Run", "Which method is best for this class, and by how much?")
book = require_book(desk, "Test each method on scores that you already know, beside a plain average.")
if active := desk.active_run:
    with st.container(border=True):
        watch(active.job, partial(show_live, active))
else:
    show_launcher(book)
    show_failure(desk)
if shown := desk.shown_run:
    show_result(shown)
elif not active:
    st.caption(
        "A run hides some of your real scores, predicts them, and compares its error with a plain "
        "average's. Then it learns from all the scores and estimates the blanks."
    )
