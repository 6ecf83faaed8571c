"""Tables of scores, drawn cell by cell."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go
from plotly.subplots import make_subplots

from dashboard.charts.style import (
    EARNED_SCALE,
    ESTIMATE_SCALE,
    GREY,
    INK,
    ORANGE,
    RED,
    figure,
    labelled_axis,
)
from dashboard.lab.curves import HEIGHT
from psp_engine.arrays import Floats

_MOST_LABELS = 24


def _grid(*traces: Any, **layout: Any) -> go.Figure:
    bare = {"showgrid": False, "zeroline": False, "fixedrange": True}
    chart = figure(*traces, height=HEIGHT + 40, x="Task", y="Student", xaxis=bare, yaxis=bare)
    return chart.update_layout(yaxis_autorange="reversed", showlegend=True, **layout)


def _shades(x: Any, y: Any, z: Any, scale: Any = EARNED_SCALE, **style: Any) -> go.Heatmap:
    plain = {"showscale": False, "hoverinfo": "skip", "xgap": 1, "ygap": 1}
    return go.Heatmap(x=x, y=y, z=z, zmin=0, zmax=100, colorscale=scale, **plain | style)


def reveal_chart(cells: pd.DataFrame, stage: str, picked: tuple[int, int] | None) -> go.Figure:
    """Hidden cells show ? at Hide, the estimate at Predict, and the estimate and true score at Reveal."""
    seen, hidden = cells[~cells["hidden"]], cells[cells["hidden"]]
    wording = {"Hide": "?", "Predict": "≈{0:.0f}", "Reveal": "≈{0:.0f} <b>{1:.0f}</b>"}[stage]
    text = [wording.format(*pair) for pair in zip(hidden["predicted"], hidden["score"], strict=True)]
    labels = {
        "mode": "text",
        "textfont": {"color": INK, "size": 14},
        "showlegend": False,
        "hoverinfo": "none",
    }
    estimates = cells["predicted"].mask(cells["hidden"] & (stage == "Hide"), 50)
    chart = _grid(
        _shades(cells["task"], cells["student"], cells["score"].mask(cells["hidden"])),
        _shades(cells["task"], cells["student"], estimates, ESTIMATE_SCALE),
        go.Scatter(x=seen["task"], y=seen["student"], text=seen["score"].map("{:.0f}".format), **labels),
        go.Scatter(x=hidden["task"], y=hidden["student"], text=text, **labels),
        xaxis={"dtick": 1, "range": [0.5, cells["task"].max() + 0.5]},
        hoverdistance=60,
    )
    chart.update_traces(unselected_textfont_color=INK, selector={"type": "scatter"})
    chart.update_yaxes(autorange=False, range=[cells["student"].max() + 0.5, 0.5], dtick=1)
    if picked:
        row, column = picked
        chart.add_shape(
            x0=column - 0.5, x1=column + 0.5, y0=row - 0.5, y1=row + 0.5, line_color=RED, line_width=4
        )
    return chart


def diagonal_chart(cells: pd.DataFrame) -> go.Figure:
    places, tasks = pd.factorize(cells["task"])
    cells = cells.assign(place=places)
    test, blank = cells[cells["role"] == "test"], cells[cells["role"] == "blank"]
    marker = {"symbol": "diamond", "size": 14, "color": ORANGE, "line": {"color": INK, "width": 1}}
    return _grid(
        _shades(cells["place"], cells["row"], cells["role"].map({"training": 70, "test": 70})),
        go.Scatter(x=test["place"], y=test["row"], name="Test cell", mode="markers", marker=marker),
        go.Scatter(
            x=blank["place"], y=blank["row"], name="Blank", mode="markers", marker=_dot("circle-open")
        ),
        xaxis=labelled_axis(tasks, 16) if len(tasks) <= _MOST_LABELS else {},
        hovermode=False,
    )


def corruption_chart(cells: pd.DataFrame, share: float, rows: int = 25) -> go.Figure:
    cells = cells[cells["row"] <= rows]
    struck = cells["corrupted_from"] <= share
    wrong = cells[struck]
    return _grid(
        _shades(cells["column"], cells["row"], cells["score"].mask(struck, cells["wrong_score"])),
        go.Scatter(
            x=wrong["column"], y=wrong["row"], name="Wrong score", mode="markers", marker=_dot("x", RED)
        ),
        hovermode=False,
    ).update_layout(height=HEIGHT)


def _dot(symbol: str, colour: str = GREY) -> dict[str, Any]:
    return {"symbol": symbol, "size": 8, "color": colour}


def pictures_chart(pictures: Mapping[str, Floats]) -> go.Figure:
    chart = make_subplots(1, len(pictures), subplot_titles=list(pictures), horizontal_spacing=0.01)
    for place, picture in enumerate(pictures.values(), 1):
        levels = 100 * picture.astype("float32")
        chart.add_trace(_shades(None, None, levels, "gray", xgap=0, ygap=0), 1, place)
        anchor = "x" if place == 1 else f"x{place}"
        chart.update_yaxes(scaleanchor=anchor, constraintoward="top", row=1, col=place)
    chart.update_xaxes(visible=False, constrain="domain").update_annotations(font_size=18)
    chart.update_yaxes(visible=False, constrain="domain", autorange="reversed")
    return chart.update_layout(height=290, margin={"l": 0, "r": 0, "t": 55, "b": 0}, dragmode=False)
