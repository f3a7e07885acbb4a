"""Charts of consumption profiles."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.arrays import Flags, Floats, Ints
from engine.charts.colours import GREY, SERIES, profile_colours
from engine.charts.style import figure, households_axis, named_axis, plain
from engine.profiles.classes import CLUSTERINGS, Profiles

_MAX_BINS = 60
# On average. Narrower bins would leave most bars too small to publish.
_MIN_HOUSEHOLDS_PER_BIN = 25
_PATTERNS = ["", "/", ".", "\\", "x", "-"]
_FAINT_PATTERN = {"fillmode": "overlay", "fgcolor": "white", "fgopacity": 0.4, "solidity": 0.12}
_SYMBOLS = ["circle", "square", "diamond", "triangle-up"]


def households_by_profile(profiles: Profiles) -> go.Figure:
    """A histogram of consumption with the boundaries marked, or the profiles' sizes where there is no consumption."""
    if profiles.kwh is None:
        return _draw_sizes(profiles)
    known_kwh = profiles.kwh[~np.isnan(profiles.kwh)]
    low, high = np.quantile(known_kwh, [0.002, 0.998], method="nearest")
    edges = np.histogram_bin_edges(known_kwh, _MAX_BINS, (low, high))
    return _draw_histogram(profiles, profiles.kwh, edges, lambda counts: np.zeros(len(counts), bool))


def draw_grouped_histogram(profiles: Profiles, find_hidden_bars: Callable[[Ints], Flags]) -> go.Figure:
    """A histogram with round edges that are no household's value, or the profiles' sizes if no bar would remain.

    `find_hidden_bars` takes one profile's household counts by bin, and marks the bars to leave out.
    """
    if profiles.kwh is None or np.isnan(profiles.kwh).all():
        return _draw_sizes(profiles)
    known_kwh = profiles.kwh[~np.isnan(profiles.kwh)]
    tail_share = min(0.25, max(0.002, _MIN_HOUSEHOLDS_PER_BIN / 2 / len(known_kwh)))
    low, high = np.quantile(known_kwh, [tail_share, 1 - tail_share])
    bin_count = np.clip(len(known_kwh) // _MIN_HOUSEHOLDS_PER_BIN, 1, _MAX_BINS)
    width = float(f"{(high - low) / bin_count or 1:.1g}")
    edges = width * np.arange(np.floor(low / width), np.floor(high / width) + 2)
    chart = _draw_histogram(profiles, profiles.kwh, edges, find_hidden_bars)
    return chart if any(len(trace.x) for trace in chart.data) else _draw_sizes(profiles)


def _draw_sizes(profiles: Profiles) -> go.Figure:
    axis, number_format = households_axis(profiles.weights)
    bars = go.Bar(
        y=profiles.table["share" if profiles.weights else "households"],
        marker_color=profile_colours(len(profiles.names)),
        texttemplate=f"%{{y:{number_format}}}",
        hoverinfo="skip",
    )
    return figure([bars], xaxis=named_axis(profiles.names) | {"title": "Profile"}, yaxis=axis)


def _draw_histogram(
    profiles: Profiles, kwh: Floats, edges: Floats, find_hidden_bars: Callable[[Ints], Flags]
) -> go.Figure:
    colours = profile_colours(len(profiles.names))
    axis, number_format = households_axis(profiles.weights)
    row_weights = np.ones(len(kwh))
    if profiles.weights:
        row_weights = profiles.weights.main / profiles.weights.main[profiles.labels >= 0].sum()
    centres = (edges[1:] + edges[:-1]) / 2
    traces = []
    for label, name in enumerate(profiles.names):
        is_member = (profiles.labels == label) & ~np.isnan(kwh) & (row_weights > 0)
        values = np.clip(kwh[is_member], edges[0], edges[-1])
        counts = np.histogram(values, edges)[0]
        is_shown = (counts > 0) & ~find_hidden_bars(counts)
        bars = go.Bar(
            name=plain(name),
            x=centres[is_shown],
            y=np.histogram(values, edges, weights=row_weights[is_member])[0][is_shown],
            width=0.94 * (edges[1] - edges[0]),
            marker={"color": colours[label], "pattern": {"shape": _PATTERNS[label % 6], **_FAINT_PATTERN}},
            hovertemplate=f"About %{{x:,.0f}} kWh: %{{y:{number_format}}}",
        )
        traces.append(bars)
    title = "Consumption (kWh)"
    if edges[-1] < np.nanmax(kwh) or edges[0] > np.nanmin(kwh):
        title += "; the end bars include the extremes"
    chart = figure(traces, 380, barmode="stack", showlegend=True, yaxis=axis)
    for edge in profiles.boundaries_kwh:
        # The exact midpoint of two neighbouring readings would give one of them to whoever knows the other.
        position = round(edge, 0 if abs(edge) >= 100 else 2)
        chart.add_vline(position, line={"color": GREY, "dash": "dash"}, annotation={"text": f"{edge:,.0f}"})
    return chart.update_xaxes(title=title, tickformat=",~r")


def silhouettes(scores: pd.DataFrame) -> go.Figure:
    traces = [
        go.Scatter(
            name=method.title,
            x=rows["profiles"],
            y=rows["silhouette"],
            line_color=SERIES[position],
            marker={"symbol": _SYMBOLS[position % 4], "size": 9},
            hovertemplate="%{x} profiles: %{y:.3f}",
        )
        for position, method in enumerate(CLUSTERINGS.values())
        for rows in [scores[scores["method"] == method.title]]
    ]
    return figure(traces, showlegend=True, xaxis={"title": "Number of profiles", "dtick": 1}, yaxis_title="Silhouette")
