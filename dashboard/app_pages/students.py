"""Whom should I contact this week, and why?"""

import streamlit as st

from dashboard.components.page import heading, plain_errors, remembered, require_book
from dashboard.components.students.contacts import show_contacts
from dashboard.components.students.course import not_yet
from dashboard.components.students.grading import show_grading
from dashboard.components.students.groups import show_groups
from dashboard.components.students.make_up import show_make_up
from dashboard.components.students.offerings import show_offerings
from dashboard.components.students.one_student import show_student
from dashboard.components.students.reports import offer_course_report
from dashboard.visitors import current_desk

VIEWS = {
    "Contact list": show_contacts,
    "One student": show_student,
    "Excused or missed": show_make_up,
    "Grading": show_grading,
    "Earlier offerings": show_offerings,
    "By group": show_groups,
}

desk = current_desk()
top = st.container(horizontal=True, vertical_alignment="bottom")
with top:
    heading("Students", "Whom should I contact this week, and why?")
book = require_book(desk, "See who is at risk of failing and why, with a forecast of each final grade.")
if book.records is None:
    if book.fitted.any():
        with top:
            offer_course_report(desk, book)
    view = st.segmented_control(
        "View",
        list(VIEWS),
        required=True,
        label_visibility="collapsed",
        **remembered(desk, "students_view", "Contact list", VIEWS),
    )
else:
    st.info("A transcript has no course grade to forecast. Below is how well its estimates serve each group.")
    view = "By group"
with plain_errors(), not_yet():
    VIEWS[view](desk, book)
