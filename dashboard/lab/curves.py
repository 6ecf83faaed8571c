"""Lines and bars that compare methods."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.style import BASELINE, BLUE, ORANGE, SERIES, SYMBOLS, figure

HEIGHT = 400
RMSE = "Typical error, out of 100 (RMSE)"
MAE = "Mean error, out of 100 (Err1)"
K = "K, the number of hidden skills"


def lines(curves: Mapping[str, pd.Series], x: str, y: str, **layout: Any) -> go.Figure:
    """Draw each series against its index."""
    traces = [
        go.Scatter(
            x=curve.index,
            y=curve,
            name=title,
            mode="lines+markers",
            line={"color": SERIES[place % len(SERIES)], "width": 3},
            marker={"symbol": SYMBOLS[(place + place // len(SERIES)) % len(SYMBOLS)], "size": 11},
            hovertemplate="%{y:.2f}",
        )
        for place, (title, curve) in enumerate(curves.items())
    ]
    return figure(*traces, height=HEIGHT, x=x, y=y, hovermode="x unified", showlegend=True, **layout)


def lines_by(
    table: pd.DataFrame, group: str, along: str, value: str, x: str, y: str, **layout: Any
) -> go.Figure:
    curves = {str(title): rows.set_index(along)[value] for title, rows in table.groupby(group, sort=False)}
    return lines(curves, x, y, **layout)


def k_axis(ks: pd.Series) -> dict[str, Any]:
    return {"type": "log", "tickvals": ks.unique()}


def with_average(
    chart: go.Figure, x: Any, errors: Any, name: str = "Task mean", dash: str = "dash"
) -> go.Figure:
    line = {"color": BASELINE, "dash": dash, "width": 2}
    return chart.add_scatter(x=x, y=errors, name=name, mode="lines", line=line, hovertemplate="%{y:.2f}")


def runs_chart(runs: pd.DataFrame, column: str, y: str) -> go.Figure:
    """A box for each search, with a dot for each run."""
    boxes = go.Box(
        x=runs["search"],
        y=runs[column],
        boxpoints="all",
        pointpos=0,
        jitter=0.5,
        marker={"size": 9, "color": BLUE if column == "rmse" else ORANGE},
        name="Runs",
    )
    return figure(boxes, height=380, y=y, yaxis_hoverformat=".2f")
