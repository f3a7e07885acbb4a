"""Charts of fuzzy rules at work."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.charts.colours import BLUE, GREEN, GREY, ORANGE, SERIES, translucent
from engine.charts.style import figure, named_axis, plain
from engine.problems import amount
from engine.recommender.examples import TIME_OF_DAY
from engine.recommender.households import Recommendation
from engine.recommender.system import Simulation

_LINES = {"actual": (GREY, "solid"), "typical": (BLUE, "solid"), "target": (GREEN, "dash")}
_MOST_POINTS = 2_500
_HOURS = {"tickvals": list(range(0, 25, 6)), "ticktext": [f"{hour:02d}:00" for hour in range(0, 25, 6)]}


def output_shapes(simulation: Simulation, unit: str) -> go.Figure:
    """What is left of each output's terms once the rules have clipped them, and the amount that stands for it."""
    traces = []
    for name, shape in simulation.shapes.groupby("output", sort=False):
        (colour, dash), degrees, crisp = _LINES[str(name)], shape["degree"].to_numpy(), getattr(simulation, str(name))
        corners = np.flatnonzero(
            np.abs(np.gradient(np.gradient(degrees))) + np.isin(np.arange(len(degrees)), (0, len(degrees) - 1)) > 1e-12
        )
        line, fill = {"color": colour, "width": 1.5}, {"fill": "tozeroy", "fillcolor": translucent(colour)}
        traces.append(
            go.Scatter(
                x=shape["use"].to_numpy()[corners],
                y=degrees[corners],
                mode="lines",
                line=line,
                hoverinfo="skip",
                showlegend=False,
                **fill,
            )
        )
        if not np.isnan(crisp):
            label = f"{str(name).title()}: {amount(crisp, 4)}"
            traces.append(
                go.Scatter(
                    x=[crisp, crisp],
                    y=[0, 1.05],
                    mode="lines",
                    name=label,
                    line={"color": colour, "dash": dash, "width": 2.5},
                )
            )
    return figure(
        traces, 260, showlegend=True, xaxis_title=f"Use ({unit})", yaxis={"title": "Degree", "range": [0, 1.05]}
    )


def control_surface(surface: pd.DataFrame, unit: str) -> go.Figure:
    (x, xaxis), (y, yaxis) = _axis(surface.columns), _axis(surface.index)
    title = f"Typical use ({unit})"
    if surface.index.name is None:
        line = go.Scatter(x=x, y=surface.iloc[0], mode="lines", line={"color": BLUE})
        return figure([line], 260, xaxis=xaxis, yaxis={"title": title, "rangemode": "tozero"})
    colours = {"colorscale": "Cividis", "colorbar": {"title": {"text": title, "side": "right"}, "thickness": 12}}
    cells = go.Heatmap(x=x, y=y, z=surface.to_numpy(), hovertemplate=f"%{{z:,.4~r}} {unit}<extra></extra>", **colours)
    return figure([cells], 260, xaxis=xaxis, yaxis=yaxis)


def over_time(table: pd.DataFrame, unit: str, learnt: tuple[pd.Timestamp, pd.Timestamp] | None) -> go.Figure:
    """A long stretch is drawn as daily means. The time that was learnt from is shaded."""
    lines = table.set_index("time")[list(_LINES)].sort_index()
    is_long = len(lines) > _MOST_POINTS
    lines = lines.resample("D").mean() if is_long else lines
    traces = [
        go.Scatter(
            x=lines.index,
            y=lines[name],
            name=name.title(),
            mode="lines",
            line={"color": colour, "dash": dash, "width": 1.5},
        )
        for name, (colour, dash) in _LINES.items()
    ]
    title = f"{'Daily mean of a reading' if is_long else 'Use'} ({unit})"
    chart = figure(
        traces,
        showlegend=True,
        hovermode="x unified",
        yaxis={"title": title, "rangemode": "tozero", "hoverformat": ",.4~r"},
    )
    if learnt and len(lines) and (start := max(learnt[0], lines.index[0])) < (stop := min(learnt[1], lines.index[-1])):
        label = {"text": "Learnt from", "textposition": "top left"}
        chart.add_shape(
            type="rect",
            x0=start,
            x1=stop,
            y0=0,
            y1=1,
            yref="paper",
            fillcolor=translucent(GREY, 0.12),
            line_width=0,
            label=label,
        )
    return chart


def savings_bars(savings: pd.DataFrame) -> go.Figure:
    parts = {
        "Above typical": (savings["above_typical_kwh"], ORANGE, "/"),
        "From typical down to the target": (savings["above_target_kwh"] - savings["above_typical_kwh"], BLUE, ""),
    }
    bars = [
        go.Bar(y=kwh, name=name, marker={"color": colour, "pattern_shape": hatch}, hovertemplate="%{y:,.3~r} kWh")
        for name, (kwh, colour, hatch) in parts.items()
    ]
    xaxis = named_axis(savings.iloc[:, 0])
    return figure(bars, 300, barmode="stack", showlegend=True, xaxis=xaxis, yaxis_title="Use above the target (kWh)")


def term_curves(curves: pd.DataFrame, name: str) -> go.Figure:
    traces = [
        go.Scatter(
            x=curves.index, y=degrees, name=plain(str(term)), mode="lines", line={"color": SERIES[place % len(SERIES)]}
        )
        for place, (term, degrees) in enumerate(curves.items())
    ]
    xaxis = _axis(curves.index.rename(name))[1]
    return figure(traces, 300, showlegend=len(traces) <= 10, xaxis=xaxis, yaxis_title="Degree")


def _axis(values: pd.Index) -> tuple[list[float], dict[str, object]]:
    title: dict[str, object] = {"title": plain(str(values.name), 40)}
    if not pd.api.types.is_numeric_dtype(values):
        return list(range(len(values))), title | named_axis(values)
    return values.tolist(), title | (_HOURS if values.name == TIME_OF_DAY else {})


def against_target(recommendation: Recommendation) -> go.Figure:
    amounts = {"This home": recommendation.actual, "Typical": recommendation.typical, "Target": recommendation.target}
    shown = {
        name: (kwh, colour)
        for (name, kwh), (colour, _) in zip(amounts.items(), _LINES.values(), strict=True)
        if not np.isnan(kwh)
    }
    kwh, colours = zip(*shown.values(), strict=True)
    bars = go.Bar(x=kwh, orientation="h", marker_color=colours, text=[amount(one) for one in kwh], hoverinfo="skip")
    return figure(
        [bars], 170, xaxis={"title": "Use (kWh)", "tickformat": ",~r"}, yaxis=named_axis(shown, downwards=True)
    )
