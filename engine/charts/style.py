"""One look for every chart."""

import html
from collections.abc import Iterable

import pandas as pd
import plotly.graph_objects as go

from engine.charts.colours import SHADES
from engine.intake.weights import Weights


def plain(text: str, most: int = 200) -> str:
    """Return a user's text so that plotly, which reads some HTML, shows it as typed."""
    return html.escape(text if len(text) <= most else text[: most - 1] + "…", quote=False)


def named_axis(labels: Iterable[str], downwards: bool = False) -> dict[str, object]:
    """An axis of positions 0, 1, 2... with these labels, so that labels that look like numbers or dates stay put."""
    texts = [plain(label, 48) for label in labels]
    ends = [-0.6, len(texts) - 0.4]
    return {
        "tickvals": list(range(len(texts))),
        "ticktext": texts,
        "range": ends[::-1] if downwards else ends,
        "showgrid": False,
        "zeroline": False,
        "fixedrange": True,
        "ticks": "",
        "ticklabeloverflow": "allow",
    }


def households_axis(weights: Weights | None) -> tuple[dict[str, object], str]:
    """An axis of households, or of weighted shares of them, and the format of its numbers."""
    if weights is None:
        return {"title": "Households"}, ","
    return {"title": f"Share, weighted by {plain(weights.name, 24)}", "tickformat": ".1~%"}, ".1%"


def figure(traces: Iterable[object], height: int = 340, **layout: object) -> go.Figure:
    defaults = {
        "template": "none",
        "height": height,
        "margin": {"l": 8, "r": 8, "t": 28, "b": 8},
        "showlegend": False,
        "legend": {"orientation": "h", "y": 1.08, "yanchor": "bottom", "x": 0, "traceorder": "normal"},
        "xaxis_automargin": True,
        "yaxis_automargin": True,
    }
    return go.Figure(list(traces), defaults).update_layout(**layout)


def count_grid(table: pd.DataFrame, row_height: int, form: str = ",", size: int = 14) -> go.Figure:
    """Shaded cells that also show their number, unless it is NaN."""
    counts = table.to_numpy().tolist()
    cells = go.Heatmap(z=counts, zmin=0, colorscale=SHADES, showscale=False, xgap=3, ygap=3, hoverinfo="skip")
    numbers = go.Scatter(
        x=[x for row in counts for x in range(len(row))],
        y=[y for y, row in enumerate(counts) for _ in row],
        text=[
            "" if pd.isna(count) else format(count, form).removeprefix("0" * ("f" in form))
            for row in counts
            for count in row
        ],
        mode="text",
        textfont={"size": size, "weight": 600},
        hovertext=[f"{plain(str(row))}, {plain(str(column))}" for row in table.index for column in table.columns],
        hoverinfo="text",
    )
    xaxis = named_axis(table.columns) | {"side": "top"}
    return figure(
        [cells, numbers], 90 + row_height * len(counts), xaxis=xaxis, yaxis=named_axis(table.index, downwards=True)
    )
