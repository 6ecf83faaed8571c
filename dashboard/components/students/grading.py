"""Edit the grading policy and what blanks mean, and check the result against the LMS."""

from typing import TYPE_CHECKING

import pandas as pd
import streamlit as st

from dashboard.components.page import bound
from dashboard.components.students.course import adopt_setup, change_blanks, ledger_of
from dashboard.components.students.policy_form import show_policy
from dashboard.components.uploads import take_files
from dashboard.desk import Desk
from dashboard.text import escape_markdown
from psp_engine.gradebook import Gradebook
from psp_engine.insights import CourseSetup, Ledger
from psp_engine.insights.grades import compare_with_lms
from psp_engine.insights.grades.setup import BLANK_CHOICES
from psp_engine.wording import counted

if TYPE_CHECKING:
    from psp_engine.readers import Source

_AUTOMATIC = "automatic"


def show_grading(desk: Desk, book: Gradebook) -> None:
    # The form comes first, so that a policy which no longer fits the gradebook can be put right.
    check = st.container()
    show_policy(desk, book)
    ledger = ledger_of(desk, book)
    with check:
        _show_lms_check(desk, ledger)
    _show_blanks(desk, ledger)
    _show_saving(desk, book)


def _show_lms_check(desk: Desk, ledger: Ledger) -> None:
    if not desk.reading or desk.reading.lms_total is None:
        return
    found, lms = compare_with_lms(ledger, desk.reading.lms_total), desk.reading.layout
    apart = found.disagreements
    if len(apart):
        st.warning(
            f"This policy differs from the {lms} total for {counted(len(apart), 'student')}. "
            "Exports rarely hold weights or dropped marks, so enter them below.",
            icon=":material/balance:",
        )
        with st.expander("Who differs"):
            table = apart.round(1).set_axis(["PSP (%)", f"{lms} (%)", "Difference"], axis=1)
            st.dataframe(table.set_axis(pd.Index(desk.names(ledger.book)[apart.index], name="Student")))
    elif found.compared:
        agreed = f"This policy gives the {lms} total for every student, with {found.convention}."
        st.success(escape_markdown(agreed), icon=":material/check:")


def _show_blanks(desk: Desk, ledger: Ledger) -> None:
    blanks = ledger.setup.blanks
    st.header("What a blank means", anchor=False)
    st.toggle(
        "The course has ended, so nothing is still to come",
        **bound("ended", blanks.ended, lambda ended: change_blanks(desk, ended=ended)),
    )
    rules = ledger.blank_rules[ledger.blank_rules["blanks"] > 0]
    if rules.empty:
        st.caption("This gradebook has no plain blanks.")
        return
    table = rules[["blanks", "meaning", "reason"]].set_axis(["Blanks", "Count as", "Because"], axis=1)
    table["Your choice"] = [blanks.tasks.get(task, _AUTOMATIC) for task in table.index]
    edited = st.data_editor(
        table.rename_axis("Task"),
        column_config={
            "Your choice": st.column_config.SelectboxColumn(
                options=[_AUTOMATIC, *BLANK_CHOICES], required=True
            )
        },
        disabled=["_index", "Blanks", "Count as", "Because"],
        key=f"blanks_{hash((ledger.book.digest, repr(blanks)))}",
    )
    if list(edited["Your choice"]) != list(table["Your choice"]):
        choices = {**blanks.tasks, **dict(zip(edited.index, edited["Your choice"], strict=True))}
        change_blanks(desk, tasks={task: choice for task, choice in choices.items() if choice != _AUTOMATIC})
        st.rerun()


def _show_saving(desk: Desk, book: Gradebook) -> None:
    def load(sources: list["Source"]) -> None:
        adopt_setup(desk, book, desk.setup.with_rules_of(CourseSetup.from_json(sources[0].data)))

    setup = CourseSetup().with_rules_of(desk.setup)
    with st.expander("Use this set-up in another course", icon=":material/save:"):
        st.download_button(
            "Download the set-up", setup.to_json(), f"{book.title} set-up.json", on_click="ignore"
        )
        st.caption("It holds the rules on this page, and nothing about single students.")
        take_files("Load a set-up", "setup_file", load, type="json")
