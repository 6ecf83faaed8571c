"""The open gradebook, the hide-names switch and any run under way, on every page."""

import streamlit as st

from dashboard.components.page import remembered, watch
from dashboard.desk import Desk
from dashboard.text import counted, escape_markdown


def show_sidebar(desk: Desk) -> None:
    if book := desk.book:
        students, tasks = book.shape
        with st.container(gap=None):
            st.markdown(f"**{escape_markdown(book.title)}**")
            st.caption(f"{counted(students, 'student')} · {counted(tasks, 'task')}")
    st.toggle(
        "Hide names",
        help="For projecting. Each student becomes a number on every page and in downloads.",
        **remembered(desk, "hide_names", False, lasting=True),
    )
    if record := desk.active_run:
        from dashboard.components.running import show_progress

        watch(record.job, lambda: show_progress(record))
