"""Error over two settings as a map, and a population moving over it."""

from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from dashboard.charts.style import DEEP_SCALE, GREY, INK, ORANGE, SKY, figure, translucent
from dashboard.lab.curves import HEIGHT
from dashboard.text import option_title

_FRAME_MILLISECONDS = 700


def surface_chart(surface: pd.DataFrame, x: str, y: str, measure: str, log: bool = True) -> go.Figure:
    """Dark is good. The colours are spent on the valley, and fits that diverged are crossed out."""
    errors = surface[measure].where(np.isfinite(surface[measure]))
    grid = surface.assign(error=errors).pivot_table("error", y, x, dropna=False)
    shades = go.Heatmap(
        x=grid.columns,
        y=grid.index,
        z=grid,
        zmin=errors.min(),
        zmax=errors.quantile(0.85),
        colorscale=DEEP_SCALE[::-1],
        colorbar={"title": {"text": "Validation error", "side": "right"}, "tickfont_size": 16},
        hoverongaps=False,
        hovertemplate="%{x:.3g}, %{y:.3g}: validation error %{z:.2f}<extra></extra>",
    )
    lost = surface[errors.isna()]
    marker = {"symbol": "x-thin-open", "size": 7, "color": translucent(GREY, 0.8)}
    crosses = go.Scatter(
        x=lost[x], y=lost[y], name="Diverged", mode="markers", marker=marker, hoverinfo="name"
    )
    axes = {"xaxis": _axis(surface[x], log), "yaxis": _axis(surface[y], log)}
    return figure(
        shades, crosses, height=HEIGHT + 40, x=option_title(x), y=option_title(y), showlegend=True, **axes
    )


def _axis(values: pd.Series, log: bool) -> dict[str, Any]:
    """A fixed range, so that the map holds still while a population moves."""
    low, high = (np.log10(end) if log else end for end in (values.min(), values.max()))
    margin = (high - low) / (2 * values.nunique() - 2)
    scale = {"type": "log", "dtick": 1, "tickformat": "~g"} if log else {}
    return scale | {"range": [low - margin, high + margin], "showgrid": False, "zeroline": False}


def mark_best(chart: go.Figure, x: float, y: float) -> go.Figure:
    marker = {"symbol": "star", "size": 24, "color": "white", "line": {"color": INK, "width": 2}}
    return chart.add_scatter(
        x=[x], y=[y], name="Best of the grid", mode="markers", marker=marker, cliponaxis=False
    )


def animate(chart: go.Figure, population: pd.DataFrame) -> go.Figure:
    """Add a frame for each generation, with controls that also work in the saved file."""
    marker = {"size": 14, "color": ORANGE, "line": {"color": INK, "width": 1.5}}
    swarms = {
        str(generation): go.Scatter(
            x=members["beta"].tolist(),
            y=members["lam"].tolist(),
            name="Population",
            mode="markers",
            marker=marker,
        )
        for generation, members in population.groupby("generation")
    }
    chart.add_trace(swarms["1"])
    chart.frames = [go.Frame(data=[dots], traces=[len(chart.data) - 1], name=n) for n, dots in swarms.items()]
    steps = [{"label": name, "method": "animate", "args": [[name], _pace(0)]} for name in swarms]
    play = {"label": "▶ Play", "method": "animate", "args": [None, _pace(_FRAME_MILLISECONDS)]}
    button = {
        "type": "buttons",
        "buttons": [play],
        "showactive": False,
        "bgcolor": SKY,
        "font_color": INK,
    }
    slider = {"steps": steps, "currentvalue": {"prefix": "Generation "}}
    return chart.update_layout(
        height=HEIGHT + 110,
        updatemenus=[button | {"x": 1.02, "xanchor": "left", "y": 1.02, "yanchor": "bottom"}],
        sliders=[slider | {"y": 0, "yanchor": "top", "pad": {"t": 45}}],
    )


def _pace(milliseconds: int) -> dict[str, Any]:
    return {"mode": "immediate", "frame": {"duration": milliseconds}, "transition": {"duration": 0}}
