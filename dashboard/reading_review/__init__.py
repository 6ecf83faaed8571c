"""The part of the Gradebook page that answers: was my file read right?"""

import streamlit as st

from psp_engine.readers import Corrections, Reading


def show_reading(reading: Reading, hide_names: bool) -> Corrections | None:
    students, tasks = reading.book.shape
    st.success(f"Read {students:,} students and {tasks:,} tasks ({reading.layout}).")
    st.dataframe(reading.book.scores.head(200), hide_index=hide_names)
    return None
