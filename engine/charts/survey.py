"""Charts of a survey's columns."""

import plotly.graph_objects as go

from engine.charts.colours import BLUE, GREY
from engine.charts.style import figure, households_axis, named_axis, plain
from engine.intake.column import Column
from engine.intake.weights import Weights


def distribution(column: Column, weights: Weights | None) -> go.Figure:
    each = weights.main / weights.main.sum() if weights else None
    totals = column.distribution(weights=each)
    labels, heights, colours = list(totals.index), totals.tolist(), [BLUE] * len(totals)
    if column.missing:
        missing = column.missing if each is None else each[column.codes < 0].sum()
        labels, heights, colours = [*labels, "no answer"], [*heights, missing], [*colours, GREY]
    axis, form = households_axis(weights)
    bars = go.Bar(
        y=heights,
        marker_color=colours,
        customdata=[plain(label) for label in labels],
        hovertemplate=f"%{{customdata}}: %{{y:{form}}}<extra></extra>",
    )
    return figure([bars], xaxis=named_axis(labels) | {"title": plain(column.title)}, yaxis=axis)
