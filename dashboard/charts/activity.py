"""Maps of which cells have scores, before and after filtering."""

import numpy as np
import plotly.graph_objects as go

from dashboard.charts.bands import Bands
from dashboard.charts.style import BASELINE, EARNED, figure, translucent
from psp_engine.arrays import Mask
from psp_engine.filtering import FilterAudit


def before_map(audit: FilterAudit) -> go.Figure:
    """Students run from the most active down, so those removed gather below the dashed line."""
    order = np.lexsort((-audit.student_activity, ~audit.kept_students))
    scored = audit.book.fitted[order]
    kept = np.outer(audit.kept_students[order], audit.kept_tasks)
    chart = _map((scored & ~kept, BASELINE), (scored & kept, EARNED))
    if not audit.kept_students.all():
        chart.add_hline(
            int(audit.kept_students.sum()), line={"dash": "dash", "color": BASELINE, "width": 1.5}
        )
    removed = np.flatnonzero(~audit.kept_tasks) + 0.5
    return chart.update_xaxes(tickvals=removed, ticktext=["×"] * len(removed), tickangle=0)


def after_map(audit: FilterAudit) -> go.Figure:
    order = np.argsort(-audit.student_activity, kind="stable")
    scored = audit.book.fitted[order[audit.kept_students[order]]][:, audit.kept_tasks]
    return _map((scored, EARNED)).update_xaxes(showticklabels=False)


def _map(*layers: tuple[Mask, str]) -> go.Figure:
    bands = Bands.over(layers[0][0].shape)
    traces = [
        go.Heatmap(
            z=bands.shares(cells).astype(np.float32),
            zmin=0,
            zmax=1,
            colorscale=[translucent(colour, 0), translucent(colour, 0.9)],
            showscale=False,
            hoverinfo="skip",
            **bands.placement(),
        )
        for cells, colour in layers
    ]
    return figure(
        *traces,
        height=280,
        x="Tasks, in course order",
        y="Students, most active first",
        plot_bgcolor=translucent(BASELINE, 0.08),
        margin={"b": 48, "l": 44},
        xaxis={"showgrid": False, "zeroline": False, "ticks": "", "automargin": False},
        yaxis={"autorange": "reversed", "tickvals": [], "zeroline": False},
    )
