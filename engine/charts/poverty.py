"""Charts of fuel poverty: one home, the regressors, a survey's shares, and an allocation."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.charts.colours import BLUE, GREEN, GREY, ORANGE, SKY, VERMILION, translucent
from engine.charts.style import figure, named_axis, plain
from engine.problems import amount

_END_USES = {"appliances": (GREY, ""), "heating": (VERMILION, ""), "cooling": (SKY, "/")}
_MOST_POINTS = 2_000
_DASHED = {"color": GREY, "dash": "dash", "width": 1.5}


def monthly_costs(by_month: pd.DataFrame, line: float, currency: str) -> go.Figure:
    bars = [
        go.Bar(
            x=by_month["month"],
            y=by_month[f"{name}_cost"],
            name=name.title(),
            marker={"color": colour, "pattern_shape": hatch},
        )
        for name, (colour, hatch) in _END_USES.items()
    ]
    limit = go.Scatter(
        x=by_month["month"], y=[line] * 12, name="The line, for the year's mean", mode="lines", line=_DASHED
    )
    yaxis = {
        "title": f"Cost ({plain(currency.strip())})" if currency else "Cost",
        "tickformat": ",~r",
        "hoverformat": ",.3~r",
    }
    return figure([*bars, limit], 290, barmode="stack", showlegend=True, yaxis=yaxis)


def what_ifs(table: pd.DataFrame, index: float, threshold: float) -> go.Figure:
    shares, names = [index, *table["fppri"]], ["As it is", *table["change"]]
    colours = [GREY, *(GREEN if effect < 0 else VERMILION for effect in table["effect"])]
    bars = go.Bar(
        x=shares, orientation="h", marker_color=colours, text=[f"{one:.1%}" for one in shares], hoverinfo="skip"
    )
    chart = figure(
        [bars], 290, xaxis={"title": "Share of income", "tickformat": ".0%"}, yaxis=named_axis(names, downwards=True)
    )
    return chart.add_vline(threshold, line=_DASHED)


def r2_by_model(table: pd.DataFrame, adequate: float) -> go.Figure:
    titles = list(table["title"].unique())
    series = {
        f"Split {split}".replace("Split random", "Random split"): rows[["title", "r2"]]
        for split, rows in table.groupby("split", sort=False)
    }
    if "published_r2" in table:
        series["As published"] = table[["title", "published_r2"]].dropna()
    traces = [
        go.Scatter(
            x=rows.iloc[:, 1],
            y=rows["title"].map(titles.index),
            name=plain(name, 40),
            mode="markers",
            hovertemplate="%{x:.4f}",
            marker={"color": colour, "symbol": symbol, "size": 11},
        )
        for (name, rows), colour, symbol in zip(
            series.items(), (BLUE, ORANGE, GREY), ("circle", "diamond-open", "x-thin-open"), strict=False
        )
    ]
    chart = figure(traces, showlegend=True, xaxis_title="R² on unseen rows", yaxis=named_axis(titles, downwards=True))
    return chart.add_vline(adequate, line=_DASHED)


def predicted_against_actual(predictions: pd.DataFrame, name: str) -> go.Figure:
    shown, ends = predictions.head(_MOST_POINTS), [predictions["actual"].min(), predictions["actual"].max()]
    points = go.Scatter(
        x=shown["actual"],
        y=shown["predicted"],
        mode="markers",
        marker={"color": BLUE, "size": 4, "opacity": 0.5},
        name="",
    )
    same = go.Scatter(x=ends, y=ends, mode="lines", line=_DASHED, hoverinfo="skip")
    return figure([points, same], 290, xaxis_title=f"Actual {plain(name, 30)}", yaxis_title="Predicted")


def correlations(table: pd.DataFrame) -> go.Figure:
    scale = [[0, translucent(VERMILION, 0.6)], [0.5, translucent(GREY, 0.05)], [1, translucent(BLUE, 0.6)]]
    cells = go.Heatmap(
        z=table.round(2).to_numpy() + 0.0,
        zmin=-1,
        zmax=1,
        colorscale=scale,
        showscale=False,
        texttemplate="%{z:.2f}",
        textfont_color=GREY,
        hoverinfo="skip",
        xgap=2,
        ygap=2,
    )
    return figure(
        [cells], 160 + 28 * len(table), xaxis=named_axis(table.columns), yaxis=named_axis(table.index, downwards=True)
    )


def shares(table: pd.DataFrame, names: str) -> go.Figure:
    """Solid where an indicator surely holds, and hatched as far as it may. Whiskers are 95% intervals."""
    spread = table["share_high"] - table["share_low"]
    common = {"orientation": "h", "hovertemplate": "%{x:.1%}"}
    traces = [
        go.Bar(
            x=table["share_low"],
            name="Surely",
            marker_color=BLUE,
            error_x={"array": 1.96 * table["error_low"], "color": GREY},
            **common,
        )
    ]
    if spread.any():
        traces.append(
            go.Bar(
                x=spread, name="Perhaps, within an income band", marker={"color": SKY, "pattern_shape": "/"}, **common
            )
        )
    xaxis = {"title": "Share of households", "tickformat": ".0%"}
    return figure(
        traces,
        110 + 34 * len(table),
        barmode="stack",
        showlegend=len(traces) > 1,
        xaxis=xaxis,
        yaxis=named_axis(table[names], downwards=True),
    )


def reach(table: pd.DataFrame) -> go.Figure:
    lines = {"by_model": (BLUE, "solid"), "by_burden": (ORANGE, "dot"), "at_random": (GREY, "dash")}
    traces = [
        go.Scatter(
            x=table["contacted"],
            y=table[name],
            name=name.replace("_", " ").capitalize(),
            mode="lines",
            line={"color": colour, "dash": dash},
        )
        for name, (colour, dash) in lines.items()
        if name in table
    ]
    yaxis = {"title": "In hardship and reached", "hoverformat": ",.0f"}
    return figure(traces, 320, showlegend=True, hovermode="x unified", xaxis_title="Households contacted", yaxis=yaxis)


def calibration(table: pd.DataFrame) -> go.Figure:
    errors = {"array": 1.96 * table["error"], "color": GREY}
    traces = [
        go.Scatter(
            y=table["reported"], name="Reported", mode="markers", marker={"color": BLUE, "size": 9}, error_y=errors
        ),
        go.Scatter(
            y=table["predicted"],
            name="Predicted",
            mode="markers",
            marker={"color": ORANGE, "symbol": "diamond-open", "size": 12},
        ),
    ]
    xaxis = named_axis(table.iloc[:, 0]) | {"title": "Tenth, by predicted chance" * (table.columns[0] == "tenth")}
    return figure(
        traces,
        320,
        showlegend=True,
        xaxis=xaxis,
        yaxis={"title": "Share in hardship", "tickformat": ".0%", "rangemode": "tozero"},
    )


def allocation(table: pd.DataFrame, threshold: float) -> go.Figure:
    ways = {"queue_fppri": ("First come, first served", ORANGE, "dot"), "fppri": ("Best assignment", BLUE, "solid")}
    traces = [
        go.Scatter(
            x=np.arange(1, table[name].count() + 1),
            y=np.sort(table[name].dropna()),
            name=title,
            mode="lines",
            line={"color": colour, "dash": dash},
        )
        for name, (title, colour, dash) in ways.items()
    ]
    yaxis = {"title": "Share of income", "tickformat": ".0%", "hoverformat": ".1%", "rangemode": "tozero"}
    chart = figure(
        traces, 320, showlegend=True, xaxis_title="Housed families, from the lowest index to the highest", yaxis=yaxis
    )
    return chart.add_hline(
        threshold, line=_DASHED, annotation_text=f"{amount(100 * threshold)}% line", annotation_position="top left"
    )
