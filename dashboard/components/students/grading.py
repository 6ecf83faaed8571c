"""Edit the grading policy and what blanks mean, and check the result against the LMS."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd
import streamlit as st

from dashboard.components.page import bound, plain_errors
from dashboard.components.students.course import change_blanks, keep_setup, ledger_of, setup_of
from dashboard.components.uploads import take_files
from dashboard.desk import Desk
from dashboard.text import escape_markdown
from psp_engine.errors import PspError
from psp_engine.gradebook import Gradebook
from psp_engine.insights import CourseSetup, GradePolicy, Ledger
from psp_engine.insights.grades import compare_with_lms
from psp_engine.insights.grades.setup import BLANK_CHOICES
from psp_engine.insights.outline import task_kinds
from psp_engine.wording import counted

if TYPE_CHECKING:
    from psp_engine.readers import Source

_WEIGHTINGS = {"points": "Total points", "tasks": "Each task's weight", "categories": "Category weights"}
_AUTOMATIC = "automatic"


def show_grading(desk: Desk, book: Gradebook) -> None:
    # The form comes first, so that a policy which no longer fits the gradebook can be put right.
    check = st.container()
    _show_policy(desk, book)
    ledger = ledger_of(desk, book)
    with check:
        _show_lms_check(desk, ledger)
    _show_blanks(desk, ledger)
    _show_saving(desk, book)


def _adopt(desk: Desk, book: Gradebook, setup: CourseSetup) -> None:
    Ledger.of(book, setup)  # refuses a set-up that cannot grade this book
    keep_setup(desk, setup)


def _show_policy(desk: Desk, book: Gradebook) -> None:
    setup, tasks = setup_of(desk), book.tasks
    policy, version = setup.policy, hash((book.digest, repr(setup.policy)))
    weightings = [name for name in _WEIGHTINGS if name != "tasks" or (tasks["weight"] > 0).any()]
    with st.form(f"policy_{version}"):
        with st.container(horizontal=True, gap="large"):
            weighting = st.radio(
                "Grade by",
                weightings,
                weightings.index(policy.weighting_for(book)),
                _WEIGHTINGS.__getitem__,
                horizontal=True,
            )
            pass_mark = st.number_input(
                "Pass mark (%)", 0.0, 100.0, float(policy.pass_mark), 5.0, "%g", width=140
            )
            unlisted = st.number_input(
                "Not listed yet (%)",
                0.0,
                95.0,
                float(policy.unlisted),
                5.0,
                "%g",
                width=160,
                help="The share of the grade from tasks that have no column in this file yet.",
            )
        left, right = st.columns([2, 1], gap="large")
        with left:
            categories = _edit_categories(book, policy, version)
            st.caption(
                "Tasks without a category are grouped by name. Change categories on the Gradebook page."
            )
            known = [task for task in policy.extra_credit if task in tasks.index]
            extra = st.multiselect(
                "Extra credit",
                tasks.index,
                known,
                help="Adds to the points earned, not to the points possible. A task out of 0 always does.",
            )
        with right:
            letters = _edit_letters(policy, version)
        if st.form_submit_button("Apply", type="primary"):
            with plain_errors():
                weights = categories["Weight"].dropna().astype(float).to_dict()
                # Typing weights means wanting them used, even if the choice above was left alone.
                if (
                    weights != policy.category_weights
                    and any(weights.values())
                    and weighting == policy.weighting_for(book)
                ):
                    weighting = "categories"
                if weighting == "categories" and len(weights) < len(categories):
                    raise PspError("Give every category a weight, or 0 if it does not count.")
                drops = {
                    str(name): int(count)
                    for name, count in categories["Drop lowest"].dropna().items()
                    if count
                }
                chosen: Any = weighting
                changed = GradePolicy(
                    chosen,
                    {str(name): weight for name, weight in weights.items()},
                    drops,
                    tuple(extra),
                    letters,
                    pass_mark,
                    unlisted,
                )
                _adopt(desk, book, replace(setup, policy=changed))
                st.rerun()


def _edit_categories(book: Gradebook, policy: GradePolicy, version: int) -> pd.DataFrame:
    points = book.tasks["max_points"].groupby(task_kinds(book).rename("Category"), sort=False)
    table = pd.DataFrame({"Tasks": points.size(), "Points": points.sum()})
    table["Weight"] = pd.Series(dict(policy.category_weights), dtype=float)
    table["Drop lowest"] = [policy.drop_lowest.get(name, 0) for name in table.index]
    columns = {
        "Weight": st.column_config.NumberColumn(min_value=0, help="Such as 30 for 30% of the grade."),
        "Drop lowest": st.column_config.NumberColumn(min_value=0, step=1),
    }
    return st.data_editor(
        table,
        column_config=columns,
        disabled=["_index", "Tasks", "Points"],
        placeholder="",
        key=f"categories_{version}",
    )


def _edit_letters(policy: GradePolicy, version: int) -> dict[str, float]:
    table = pd.DataFrame(
        {"Letter": list(policy.letters), "From (%)": list(map(float, policy.letters.values()))}
    )
    edited = st.data_editor(table, num_rows="dynamic", hide_index=True, key=f"letters_{version}").dropna()
    return dict(zip(edited["Letter"], edited["From (%)"], strict=True))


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
    st.subheader("What a blank means", anchor=False)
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
        _adopt(desk, book, CourseSetup.from_json(sources[0].data))

    setup = setup_of(desk)
    if desk.hide_names:
        setup = replace(setup, approved=(), blanks=replace(setup.blanks, cells={}))
    with st.expander("Save or load this set-up", icon=":material/save:"):
        st.download_button("Save the set-up", setup.to_json(), f"{book.title} set-up.json", on_click="ignore")
        if desk.hide_names:
            st.caption("While names are hidden, decisions about single students are left out of the file.")
        take_files("Load a saved set-up", "setup_file", load, type="json")
