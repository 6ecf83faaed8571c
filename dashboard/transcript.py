"""The Lab's transcript section: test term by term, then predict next term."""

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from dashboard.charts import style
from dashboard.components.page import empty_state, plain_errors, remembered, watch
from dashboard.components.run_form import pick_background_columns
from dashboard.desk import Desk
from dashboard.jobs import Job
from dashboard.opening import open_sample
from dashboard.text import escape_markdown
from dashboard.visitors import current_desk
from psp_engine.evaluation import RunSettings
from psp_engine.exports.tables import to_csv
from psp_engine.filtering import FILTER_PRESETS
from psp_engine.gradebook import Gradebook
from psp_engine.methods.registry import method_type
from psp_engine.readers import Reading, Source
from psp_engine.readers.enrolments import read_enrolments
from psp_engine.transcripts import TermByTerm, on_six_grade_scale
from psp_engine.transcripts.planning import plan_run, planned_grades
from psp_engine.transcripts.terms import BASELINES, DEFAULT_METHODS
from sample_data import TRANSCRIPT

_METHODS = ("grmf", "rmf_mm", "grals", "mf", "nmf", "pmf", "knn_mean", "auto")
_MEASURES = {"err1": "Typical error (Err1)", "acc": "Share within half a grade (Acc)"}


def show_transcript() -> None:
    desk = current_desk()
    reading = desk.reading
    if reading is None or reading.book.records is None:
        advice = "Open a file with a row for each student, course and term to predict next term's grades."
        with empty_state("history_edu", "This needs a transcript", advice):
            st.button("Open the sample transcript", on_click=open_sample, args=(desk, TRANSCRIPT))
        return
    with st.container(horizontal=True, gap="large"):
        regrade = st.toggle(
            "Grades from 1 to 6",
            help="The paper's scale: 1 below 60%, a grade more for each ten points, and 6 for 100%.",
            **remembered(desk, "six_grades", False),
        )
        strict = st.toggle(
            "The paper's filter",
            help="Learn only from students with 4 courses and courses with 15 students.",
            **remembered(desk, "transcript_filter", False),
        )
    book = desk.cached("six grades", lambda: on_six_grade_scale(reading.book)) if regrade else reading.book
    students, tasks = pick_background_columns(desk, book)
    rule = FILTER_PRESETS["transcript"] if strict else desk.filter
    settings = RunSettings("grmf", filter=rule, student_features=students, task_features=tasks)
    testing, planning = st.tabs(["Test term by term", "Predict next term"])
    with testing, plain_errors():
        _show_terms(desk, book, settings)
    with planning, plain_errors():
        _show_next_term(desk, reading, book, settings)


def _outcome(job: Job[pd.DataFrame]) -> pd.DataFrame | None:
    if job.error:
        st.error(escape_markdown(job.error), icon=":material/error:")
    return job.result


def _show_terms(desk: Desk, book: Gradebook, settings: RunSettings) -> None:
    st.markdown(
        "Each of the last six terms is predicted from the terms before it, beside two plain averages."
    )
    methods = st.pills(
        "Methods",
        _METHODS,
        format_func=lambda name: method_type(name).title,
        selection_mode="multi",
        **remembered(desk, "term_methods", list(DEFAULT_METHODS[:1])),
    )
    asked = (book.digest, settings.to_json(), tuple(methods))
    job, (answered, test) = desk.job("terms"), st.session_state.get("terms", (None, None))
    if job is None or asked != answered:
        test = TermByTerm(book, settings, methods, last=6)
        job, st.session_state["terms"] = desk.start_job("terms", test.execute, test.cancel), (asked, test)
    if not job.done:
        watch(job, lambda: st.progress(test.fraction, "Predicting each term from those before it"))
    elif (table := _outcome(job)) is not None:
        for column, (measure, title) in zip(st.columns(2), _MEASURES.items(), strict=True):
            with column:
                style.show(_term_chart(table, measure, title), f"{title} in each term, by method.")
        sizes = table.drop_duplicates("term")[["term", "training", "test", "new_courses"]]
        names = ["Term", "Grades learned from", "Grades tested", "Of those, in new courses"]
        st.dataframe(sizes.set_axis(names, axis=1), hide_index=True)
        with st.container(horizontal=True):
            st.download_button("Figures (CSV)", to_csv(table), "terms.csv", on_click="ignore")
            st.download_button("Settings", settings.to_json(), "settings.json", on_click="ignore")


def _term_chart(table: pd.DataFrame, measure: str, title: str) -> go.Figure:
    lines = []
    for place, (method, rows) in enumerate(table.groupby("method", sort=False)):
        colour = style.GREY if method in BASELINES else style.SERIES[place % len(style.SERIES)]
        lines.append(
            go.Scatter(
                y=rows[measure],
                name=rows["title"].iloc[0],
                line={"color": colour, "dash": "dot" if method in BASELINES else "solid"},
                marker={"symbol": style.SYMBOLS[place % len(style.SYMBOLS)], "size": 9},
                hovertemplate="%{y:.3f}",
            )
        )
    terms = style.labelled_axis(map(str, table["term"].unique()))
    return style.figure(*lines, height=380, y=title, xaxis=terms, hovermode="x")


def _show_next_term(desk: Desk, reading: Reading, book: Gradebook, settings: RunSettings) -> None:
    upload = st.file_uploader(
        "Planned enrolments: a “student” and a “course” in each row",
        help="A course that nobody has taken is predicted from the courses most like it.",
    )
    if upload is None:
        return
    asked = (book.digest, settings.to_json(), upload.file_id)
    job = desk.job("next term")
    if job is None or asked != st.session_state.get("next term"):
        planned = read_enrolments(Source(upload.name, upload.getvalue()), reading)
        run = plan_run(book, planned, settings)
        job = desk.start_job("next term", lambda: planned_grades(run.execute().estimates), run.cancel)
        st.session_state["next term"] = asked
    if not job.done:
        watch(job, lambda: st.caption("Fitting GRMF to the transcript…"))
    elif (table := _outcome(job)) is not None:
        stand_in = "A new student" if desk.hide_names else table["student"]
        shown = table.assign(student=table["student"].map(desk.names(book)).fillna(stand_in)).round(2)
        names = ["Student", "Course", "Estimated grade", "Likely from", "Likely to", "Rests on"]
        st.dataframe(shown.set_axis(names, axis=1), hide_index=True)
        st.caption("These are estimates, not grades. About four grades in five fall in the likely range.")
        st.download_button(
            "Estimates (CSV)", to_csv(table.round(2)), "next-term-estimates.csv", on_click="ignore"
        )
