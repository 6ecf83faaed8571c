"""Was my file read right?"""

from typing import TYPE_CHECKING

import streamlit as st

from dashboard.components.page import heading, plain_errors
from dashboard.components.uploads import show_openers, show_side_tables
from dashboard.visitors import current_desk

if TYPE_CHECKING:
    from psp_engine.readers import Reading

desk = current_desk()


def show_welcome() -> None:
    heading("Open a gradebook", "See the scores it lacks, who needs help, and how far to trust the answers.")
    show_openers(desk)
    st.caption(":material/lock: Your file stays on this computer. PSP sends nothing anywhere.")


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


def show_open_book(reading: "Reading") -> None:
    from dashboard.reading_review import show_reading

    heading("Gradebook", "Was my file read right?")
    show_next_steps()
    with st.expander("Open another gradebook", icon=":material/upload:", key=f"open_{id(reading.source)}"):
        show_openers(desk)
    if (corrections := show_reading(reading, desk.hide_names)) is not None:
        with plain_errors():
            desk.revise(reading.corrected(corrections))
            st.rerun()
    with st.expander("Side tables", icon=":material/table_rows:"):
        show_side_tables(desk, reading)


if desk.reading:
    show_open_book(desk.reading)
else:
    show_welcome()
