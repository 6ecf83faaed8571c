"""Charts of how tasks behaved."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.style import DIVERGING_SCALE, EARNED, ESTIMATE, figure, labelled_axis
from dashboard.text import escape_plotly


def difficulty_chart(table: pd.DataFrame) -> go.Figure:
    common = {"x": list(range(len(table))), "text": list(map(escape_plotly, table.index))}
    point = common | {"mode": "markers", "hovertemplate": "%{text}: %{y:.0f}%"}
    return figure(
        go.Bar(
            x=common["x"],
            base=table["lower"],
            y=table["upper"] - table["lower"],
            name="Middle half of the class",
            marker={"color": EARNED, "opacity": 0.25},
            width=0.5,
            hoverinfo="skip",
        ),
        go.Scatter(y=table["mean"], name="Mean", marker={"color": EARNED, "size": 9}, **point),
        go.Scatter(
            y=table["mean_with_estimates"],
            name="Mean with blanks estimated",
            marker={"color": ESTIMATE, "symbol": "diamond-open", "size": 11, "line": {"width": 2}},
            **point,
        ),
        y="Score (%)",
        height=360 if len(table) < 16 else 460,
        xaxis=labelled_axis(table.index, 20),
    )


def distribution_chart(percents: pd.Series) -> go.Figure:
    """Tenths of the maximum; the last bar includes full marks and any extra credit."""
    counts, edges = np.histogram(percents.clip(0, 100) + 1e-9, [*range(0, 100, 10), np.inf])
    labels = [f"{start:.0f}–{start + 9:.0f}" for start in edges[:-2]] + ["90+"]
    bars = go.Bar(
        x=labels, y=counts, marker_color=EARNED, hovertemplate="%{x}%: %{y} students<extra></extra>"
    )
    return figure(bars, x="Score (%)", y="Students", bargap=0.08, xaxis_type="category")


def correlation_chart(table: pd.DataFrame) -> go.Figure:
    names = list(map(escape_plotly, table.index))
    heatmap = go.Heatmap(
        z=table.mask(np.eye(len(table), dtype=bool)).to_numpy(),
        text=[[f"{one} and {other}" for other in names] for one in names],
        zmin=-1,
        zmax=1,
        colorscale=DIVERGING_SCALE,
        xgap=1,
        ygap=1,
        hoverongaps=False,
        hovertemplate="%{text}: %{z:.2f}<extra></extra>",
        colorbar={
            "thickness": 12,
            "tickvals": [-1, 0, 1],
            "ticktext": ["−1 opposed", "0 unrelated", "1 alike"],
        },
    )
    axis = labelled_axis(table.index, 20)
    return figure(
        heatmap, height=max(340, 150 + 16 * len(table)), xaxis=axis, yaxis=axis | {"autorange": "reversed"}
    )
