"""Charts of the households that do not fit."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from plotly.colors import sample_colorscale

from engine.arrays import Flags, Floats, Ints
from engine.charts.colours import BLUE, GREEN, GREY, SERIES, VERMILION
from engine.charts.style import figure, named_axis, plain
from engine.outprofiled.household import Household
from engine.outprofiled.results import OutProfiled
from engine.problems import amount

MOST_POINTS = 1_500
_SIDES = {
    0: ("Not flagged", GREY, "circle"),
    1: ("Far above", VERMILION, "triangle-up"),
    -1: ("Far below", BLUE, "triangle-down"),
}
_ATYPICAL = {1: ("/", "More usual in a lower profile"), -1: (".", "More usual in a higher profile")}


def actual_against_expected(result: OutProfiled, among: Flags) -> go.Figure:
    """Up to `MOST_POINTS` of each kind, with the most unusual among them. Each point carries its household's row."""
    scores, traces, rng = result.scores, [], np.random.default_rng(0)
    flagged, ordinary = result.flagged.index.to_numpy(), np.flatnonzero(among & scores.scored & (result.sides == 0))
    drawn = {side: flagged[among[flagged] & (result.sides[flagged] == side)][:MOST_POINTS] for side in (1, -1)}
    drawn = {0: rng.choice(ordinary, min(MOST_POINTS, len(ordinary)), replace=False)} | drawn
    # A wild reading would squeeze everyone else into a corner, so it is drawn at the edge.
    middle, top = np.quantile(scores.actual[scores.scored], [0.5, 0.99])
    edges = (middle - 4 * (top - middle), middle + 4 * (top - middle)) if top > middle else (-np.inf, np.inf)
    for side, rows in drawn.items():
        name, colour, symbol = _SIDES[side]
        x, y = scores.expected[rows], np.clip(scores.actual[rows], *edges)
        if not result.in_kwh:
            x, y = (one + rng.uniform(-0.36, 0.36, len(rows)) for one in (x, y))
        marker = {"color": colour, "symbol": symbol, "size": 9 if side else 5, "opacity": 0.9 if side else 0.4}
        hover = {"hovertext": _hover(result, rows), "hoverinfo": "text", "customdata": rows.tolist()}
        traces.append(
            go.Scatter(
                name=name,
                x=x,
                y=y,
                mode="markers",
                marker=marker,
                unselected={"marker": {"opacity": marker["opacity"]}},
                **hover,
            )
        )
    chart = figure(traces, 400, showlegend=True, hovermode="closest", dragmode="zoom")
    if not result.in_kwh:
        axis = named_axis(result.explainer.profile_names)
        return chart.update_layout(xaxis=axis | {"title": "Likeliest profile"}, yaxis=axis | {"title": "Own profile"})
    low, high = np.nanmin(scores.expected), np.nanmax(scores.expected)
    chart.add_shape(type="line", x0=low, y0=low, x1=high, y1=high, line={"color": GREY, "dash": "dash", "width": 1.5})
    cut = any(((scores.actual[rows] < edges[0]) | (scores.actual[rows] > edges[1])).any() for rows in drawn.values())
    return chart.update_layout(
        xaxis={"title": "Expected use (kWh)", "tickformat": ",~r"},
        yaxis={"title": "Actual use (kWh)" + "; extremes at the edge" * cut, "tickformat": ",~r"},
    )


def answers_by_profile(shares: pd.DataFrame, profile_names: list[str]) -> go.Figure:
    """The paper's stacked bars, with the part that breaks a rule hatched."""
    answers = shares.drop_duplicates("place").set_index("place")
    steps = int(answers["ordered"].sum())
    colours = [*sample_colorscale([[0, "#D6EAF8"], [1, BLUE]], np.linspace(0, 1, max(2, steps)))[:steps]]
    colours += [[*SERIES[1:5], "#C9B458", "#B8BCC4"][place % 6] for place in range(len(answers) - steps)]
    traces = []
    for (place, answer), colour in zip(answers["answer"].items(), colours, strict=True):
        name = plain(answer, 40)
        traces.append(go.Bar(name=name, x=[None], y=[None], marker_color=colour, orientation="h"))
        for side in (1, 0, -1):
            part = shares[(shares["place"] == place) & (shares["side"] == side)]
            shape, meaning = _ATYPICAL.get(side, ("", "Typical"))
            bars = {"x": part["share"], "y": part["label"], "orientation": "h", "showlegend": False}
            traces.append(
                go.Bar(
                    marker=_hatched(colour, shape),
                    hovertext=[f"{name}: {one:.0%}<br>{meaning}" for one in part["share"]],
                    hoverinfo="text",
                    **bars,
                )
            )
    traces += [
        go.Bar(name=meaning, x=[None], y=[None], marker=_hatched("#FFFFFF", shape), orientation="h")
        for side, (shape, meaning) in _ATYPICAL.items()
        if (shares["side"] == side).any()
    ]
    return figure(
        traces,
        190 + 56 * len(profile_names),
        barmode="stack",
        showlegend=True,
        legend={"itemclick": False, "itemdoubleclick": False},
        xaxis={"title": "Share of the profile's households", "tickformat": ".0%", "range": [0, 1]},
        yaxis=named_axis(profile_names, downwards=True),
    )


def flag_rates(rates: pd.DataFrame) -> go.Figure:
    """Stacked shares flagged above and below, with the interval of their sum."""
    reach = {"array": rates["high"] - rates["rate"], "arrayminus": rates["rate"] - rates["low"], "color": GREY}
    traces = [
        go.Bar(
            name=_SIDES[side][0],
            x=rates[name] / rates["households"],
            orientation="h",
            marker={"color": _SIDES[side][1], "pattern": {"shape": "/" * (side < 0), "fillmode": "overlay"}},
            error_x=reach if side < 0 else None,
            hovertemplate="%{x:.1%}",
        )
        for side, name in ((1, "above"), (-1, "below"))
    ]
    xaxis, yaxis = {"title": "Share flagged", "tickformat": ".1~%"}, named_axis(rates["answer"], downwards=True)
    return figure(traces, 130 + 30 * len(rates), barmode="stack", showlegend=True, xaxis=xaxis, yaxis=yaxis)


def beside_similar_homes(household: Household, in_kwh: bool) -> go.Figure:
    beside = household.beside
    texts = [amount(value) if in_kwh else f"{value:.0%}" for value in beside]
    colours = [VERMILION, GREY, GREEN][-len(beside) :] if in_kwh else GREY
    bars = go.Bar(x=beside, orientation="h", marker_color=colours, text=texts, hoverinfo="skip")
    xaxis = (
        {"title": "kWh", "tickformat": ",~r"} if in_kwh else {"title": "Share of similar homes", "tickformat": ".0%"}
    )
    return figure([bars], 90 + 40 * len(beside), xaxis=xaxis, yaxis=named_axis(beside.index, downwards=True))


def _hatched(colour: str, shape: str) -> dict[str, object]:
    pattern = {
        "shape": shape,
        "fillmode": "overlay",
        "fgcolor": "#1B1F24",
        "fgopacity": 0.8,
        "solidity": 0.2,
        "size": 8,
    }
    return {"color": colour, "pattern": pattern, "line": {"color": "#FFFFFF", "width": 1}}


def _hover(result: OutProfiled, rows: Ints) -> list[str]:
    def shown(values: Floats) -> list[str]:
        names = result.explainer.profile_names
        return [f"{amount(one)} kWh" if result.in_kwh else plain(names[int(one)]) for one in values[rows].tolist()]

    ids = result.survey.ids.iloc[rows].tolist()
    figures = zip(ids, shown(result.scores.actual), shown(result.scores.expected), strict=True)
    return [f"{plain(str(name), 40)}<br>Actual: {actual}<br>Expected: {expected}" for name, actual, expected in figures]
