"""What every demonstration shares: its controls' row, running it, and showing and saving what it found."""

from collections.abc import Callable, Sequence
from hashlib import sha256
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from dashboard.charts.style import show
from dashboard.components.page import remembered, watch
from dashboard.components.run_form import pick_background_columns
from dashboard.desk import Desk
from dashboard.text import escape_markdown
from psp_engine.experiments import Attempt, Experiment, Findings, write_settings
from psp_engine.exports.tables import to_xlsx
from psp_engine.gradebook import Gradebook

_TEXT = {"size": 17}
_SAVED_CONFIG = {"showSendToCloud": False, "displaylogo": False}


def look(sentence: str) -> None:
    st.markdown(f"#### :material/visibility: {sentence}", anchors=False)


def controls() -> Any:
    return st.container(horizontal=True, gap="medium", vertical_alignment="bottom")


def slider(
    desk: Desk, name: str, label: str, values: Sequence[Any], default: Any, width: int = 190, **options: Any
) -> Any:
    kept = remembered(desk, f"lab.{name}", default, values)
    return st.select_slider(label, values, width=width, **options | kept)


def switch(desk: Desk, name: str, label: str, default: bool = False, **options: Any) -> bool:
    return st.toggle(label, **options | remembered(desk, f"lab.{name}", default))


def choice(desk: Desk, name: str, label: str, values: Sequence[str], **options: Any) -> Any:
    kept = remembered(desk, f"lab.{name}", values[0], values, lasting=True)
    return st.segmented_control(label, values, required=True, **options | kept)


def preset(desk: Desk, name: str, meaning: str) -> str:
    return "paper" if switch(desk, f"{name}.paper", "The paper's settings", help=meaning) else "quick"


def chosen_book(desk: Desk) -> Gradebook | None:
    """The open gradebook, or None for the experiments' own synthetic class."""
    return None if desk.book is None or switch(desk, "synthetic", "Synthetic class") else desk.book


def side_columns(desk: Desk, book: Gradebook | None) -> dict[str, Sequence[str]]:
    students, tasks = pick_background_columns(desk, book) if book else ((), ())
    return {"student_features": students, "task_features": tasks}


def conduct(desk: Desk, experiment: Experiment[Any], subject: Gradebook | bytes | None = None) -> Findings:
    """Run a quick experiment, or recall it."""
    fingerprint = sha256(subject).digest() if isinstance(subject, bytes) else subject and subject.digest
    with st.spinner("Working it out…"):
        return desk.cached((experiment, fingerprint), lambda: experiment.run(subject))


def follow(
    desk: Desk, experiment: Experiment[Any], book: Gradebook | None, draw: Callable[[Findings], list[Any]]
) -> None:
    """Run a long experiment in the background, on request. `draw` shows findings and returns its charts."""
    name, wanted = f"lab.{experiment.name}", (experiment, book and book.digest)
    job, (started, attempt) = desk.job(name), desk.choice(name, (None, None))
    running = job is not None and not job.done

    def start() -> None:
        attempt = Attempt(experiment, book)
        desk.choose(name, (wanted, attempt), lasting=True)
        desk.start_job(name, attempt.execute, attempt.cancel)

    def show_live() -> None:
        assert job is not None
        with controls():
            st.progress(attempt.fraction, "Working. You can use the other pages meanwhile.")
            st.button("Stop", icon=":material/stop:", on_click=job.cancel)
        if attempt.findings and started == wanted:
            draw(attempt.findings)

    if job and running:
        watch(job, show_live)
    elif job and job.result and started == wanted:
        report(experiment, job.result, *draw(job.result))
        if job.result.fraction < 1:
            st.warning("This was stopped early, so it is incomplete.", icon=":material/stop_circle:")
            st.button("Start again", on_click=start)
    else:
        if job and job.error and started == wanted:
            st.error(escape_markdown(job.error), icon=":material/error:")
        st.button("Start", type="primary", icon=":material/play_arrow:", on_click=start)
        st.caption("The results fill in as they arrive, and you can stop at any time.")


def project(chart: go.Figure, alt: str, **options: Any) -> go.Figure:
    """Show a chart with lettering that the back row can read."""
    chart.update_layout(font=_TEXT, legend_font=_TEXT, hoverlabel_font=_TEXT)
    for update in (chart.update_xaxes, chart.update_yaxes):
        update(tickfont=_TEXT, title_font=_TEXT)
    show(chart, alt, **{"key": alt} | options)
    return chart


def report(experiment: Experiment[Any], findings: Findings, *charts: go.Figure, verdict: str = "") -> None:
    """Close a demonstration with its result in words, what it was made on, and the downloads."""
    st.markdown(f"#### {escape_markdown(verdict or findings.verdict)}", anchors=False)
    st.caption(escape_markdown(findings.source))
    name = experiment.name
    replay = f"Replay with `psp lab {name} [FILE] --settings {name}.json`."
    downloads: list[tuple[str, str, Any, str]] = [
        ("Figure", "html", lambda: to_html(charts), "One file that works offline."),
        ("Tables", "xlsx", lambda: to_xlsx(findings.tables), "The figures behind the chart."),
        ("Settings", "json", write_settings(experiment), replay),
    ]
    with st.container(horizontal=True):
        for label, suffix, data, hint in downloads:
            st.download_button(
                label, data, f"{name}.{suffix}", help=hint, icon=":material/download:", on_click="ignore"
            )


def to_html(charts: Sequence[go.Figure]) -> str:
    # Streamlit's template holds stand-in colours that only its own pages replace.
    parts = [
        go.Figure(chart)
        .update_layout(template="plotly_white")
        .to_html(config=_SAVED_CONFIG, include_plotlyjs=place == 0, full_html=False, auto_play=False)
        for place, chart in enumerate(charts)
    ]
    return (
        f'<!doctype html><html lang="en"><meta charset="utf-8"><title>PSP Lab</title>{"".join(parts)}</html>'
    )
