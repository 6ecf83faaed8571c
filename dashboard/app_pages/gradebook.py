"""Was my file read right?"""

from typing import TYPE_CHECKING

import streamlit as st

from dashboard.components.courses import manage, show_courses, show_whereabouts
from dashboard.components.page import heading, plain_errors
from dashboard.components.uploads import show_openers, show_side_tables
from dashboard.hosting import uploads_allowed
from dashboard.visitors import current_desk

if TYPE_CHECKING:
    from psp_engine.readers import Reading

desk = current_desk()


def show_choices() -> None:
    show_courses(desk)
    show_openers(desk)
    show_whereabouts(desk)


def show_welcome() -> None:
    heading("Open a gradebook", "See the scores it lacks, who needs help, and how far to trust the answers.")
    show_choices()


def show_next_steps() -> None:
    from dashboard.components.running import start_default_run

    with st.container(horizontal=True):
        if st.button("Estimate missing scores", type="primary", icon=":material/grid_on:"):
            with plain_errors():
                if not (desk.result or desk.active_run):
                    start_default_run(desk)
                st.switch_page("app_pages/scores.py")
        if st.button("See whom to contact", icon=":material/group:"):
            st.switch_page("app_pages/students.py")
        if st.button("Filter out inactive students", icon=":material/filter_alt:"):
            st.switch_page("app_pages/filter.py")
        if (course := desk.course) and st.button("Manage this course", icon=":material/settings:"):
            manage(desk, course.id, course.title)


def show_open_book(reading: "Reading") -> None:
    from dashboard.components.news import show_news
    from dashboard.reading_review import show_reading

    heading("Gradebook", "Was my file read right?")
    show_next_steps()
    label = "Upload a newer export, or open another gradebook" if desk.course else "Open another gradebook"
    with st.expander(label, icon=":material/upload:", key=f"open_{id(reading)}"):
        show_choices()
    with st.container():
        if course := desk.course:
            show_news(desk, course, reading.book)
    if (corrections := show_reading(reading, desk.hide_names)) is not None:
        with plain_errors():
            desk.revise(reading.corrected(corrections))
            st.rerun()
    if uploads_allowed():
        with st.expander("Side tables", icon=":material/table_rows:"):
            show_side_tables(desk, reading)


if desk.reading:
    show_open_book(desk.reading)
else:
    show_welcome()
