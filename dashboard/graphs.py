"""The Lab's view of the graphs that GRMF builds."""

import numpy as np
import plotly.graph_objects as go
import streamlit as st

from dashboard.charts import style
from dashboard.components.page import plain_errors, remembered, require_book
from dashboard.components.run_form import pick_background_columns
from dashboard.text import escape_plotly
from dashboard.visitors import current_desk
from psp_engine.insights.graph_map import GraphMap, graph_maps


def show_graphs() -> None:
    desk = current_desk()
    book = require_book(desk, "Open one to see which students and tasks GRMF treats as alike.")
    st.markdown(
        "GRMF pulls joined students, and joined tasks, towards each other. "
        "**A graph helps when neighbours have like shades.**"
    )
    students, tasks = pick_background_columns(desk, book)
    neighbours = st.slider("Nearest neighbours", 1, 15, width=320, **remembered(desk, "graph_neighbours", 5))
    key = ("graphs", tuple(students), tuple(tasks), neighbours)
    labels = {"students": desk.names(book).tolist(), "tasks": book.tasks.index.tolist()}
    sources = {"students": students or ["their scores"], "tasks": tasks or ["category and order"]}
    with plain_errors():
        maps = desk.cached(key, lambda: graph_maps(book, students, tasks, neighbours))
        for column, (kind, graph) in zip(st.columns(2), maps.items(), strict=True):
            with column, st.container(border=True):
                st.subheader(kind.capitalize(), anchor=False)
                st.text(f"Joined by {', '.join(sources[kind])}")
                _draw(kind, graph, desk.cached((key, kind), graph.drawn), labels[kind])


def _draw(kind: str, graph: GraphMap, drawn: tuple[np.ndarray, ...], labels: list[str]) -> None:
    nodes, places, ends = drawn
    # A gap after each pair of ends keeps the edges apart in one trace.
    x, y = np.concatenate([places[ends], np.full((len(ends), 1, 2), np.nan)], axis=1).reshape(-1, 2).T
    edges = go.Scatter(
        x=x,
        y=y,
        mode="lines",
        line={"color": style.translucent(style.GREY, 0.35), "width": 1},
        hoverinfo="skip",
    )
    dots = go.Scatter(
        x=places[:, 0],
        y=places[:, 1],
        mode="markers",
        text=[escape_plotly(labels[node]) for node in nodes],
        hovertemplate="%{text}<br>Mean score %{marker.color:.0f}%<extra></extra>",
        marker={
            "color": graph.mean_percent[nodes],
            "colorscale": style.EARNED_SCALE,
            "size": 16 if len(nodes) < 60 else 10,
            "line": {"color": style.GREY, "width": 1},
            "colorbar": {"title": {"text": "Mean %"}, "thickness": 12},
        },
    )
    hidden = {"visible": False}
    chart = style.figure(edges, dots, height=460, showlegend=False, xaxis=hidden, yaxis=hidden)
    style.show(chart, f"The graph of {kind}, shaded by mean score.", key=f"graph_{kind}")
    if len(nodes) < len(labels):
        st.caption(f"One neighbourhood: {len(nodes)} of the {len(labels):,} {kind}.")
