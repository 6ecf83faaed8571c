"""One student's scores beside the class's, around the cell being explained."""

import plotly.graph_objects as go

from dashboard.charts.style import BASELINE, EARNED, ESTIMATE, figure, labelled_axis
from psp_engine.insights.evidence import Evidence


def evidence_chart(evidence: Evidence) -> go.Figure:
    nearby = evidence.nearby
    places = list(range(len(nearby)))

    def dots(name: str, values: object, **marker: object) -> go.Scatter:
        return go.Scatter(
            x=values, y=places, name=name, mode="markers", marker=marker, hovertemplate="%{x:.0f}%"
        )

    percent = 100 / evidence.scale
    estimate = go.Scatter(
        x=[evidence.predicted * percent],
        y=[nearby.index.get_loc(evidence.task)],
        name="Estimate",
        mode="markers",
        marker={"symbol": "diamond", "size": 11, "color": ESTIMATE},
        error_x={
            "array": [(evidence.high - evidence.predicted) * percent],
            "arrayminus": [(evidence.predicted - evidence.low) * percent],
            "color": ESTIMATE,
        },
        hovertemplate="%{x:.0f}%",
    )
    return figure(
        dots("Class", nearby["classmates"], symbol="line-ns", size=12, line={"color": BASELINE, "width": 2}),
        dots("Earned", nearby["student"], size=9, color=EARNED),
        estimate,
        height=50 + 22 * len(nearby),
        margin={"l": 100, "r": 20, "b": 30},
        showlegend=False,
        xaxis={"ticksuffix": "%", "nticks": 4},
        yaxis=labelled_axis(nearby.index, 14) | {"range": [len(nearby) - 0.5, -0.5], "showgrid": True},
    )
