"""Charts of a comparison of selectors."""

from collections.abc import Callable

import pandas as pd
import plotly.graph_objects as go

from engine.charts.colours import BLUE, FAINT, GREY, SERIES, VERMILION
from engine.charts.style import count_grid, figure, named_axis, plain
from engine.selection.across import AcrossProfiles
from engine.selection.contract import Curve, Ranking, Selection
from engine.selection.households import PROFILE
from engine.selection.registry import SELECTORS
from engine.selection.results import ALL_QUESTIONS, CONSENSUS, MAJORITY, Comparison
from engine.selection.scoring import FOLDS

MOST_ROWS = 30
_SMALLEST_P = 1e-300
_SHAPES = ["circle", "square", "triangle-up"]
# There are more methods than colours that everyone can tell apart, so each has a colour and a shape.
_COLOURS = {selector.title: SERIES[at % 5] for at, selector in enumerate(SELECTORS.values())} | {CONSENSUS: VERMILION}
_SYMBOLS = {selector.title: _SHAPES[at // 5 % 3] for at, selector in enumerate(SELECTORS.values())}


def get_display_title(comparison: Comparison, title: str) -> str:
    """Return a method's or a baseline's title, which mentions profiles only if they are the outcome."""
    return "Commonest class" if title == MAJORITY and comparison.data.outcome_name != PROFILE else title


def matrix(comparison: Comparison) -> go.Figure:
    """The most agreed questions by methods: a filled mark where chosen, with the number of folds that chose it."""
    chosen, frequency, traces = comparison.matrix().head(MOST_ROWS), comparison.frequency(), []
    if comparison.agreed:
        chosen[CONSENSUS] = chosen.index.isin(comparison.consensus)
    titles = list(map(comparison.data.title, chosen.index))
    for position, title in enumerate(chosen.columns):
        colour, picks = _COLOURS.get(title, GREY), chosen[title].tolist()
        folds = frequency[title].head(MOST_ROWS).tolist() if title in frequency else [None] * len(picks)
        cells = list(zip(titles, picks, folds, strict=True))
        marker = {
            "color": [colour if picked else FAINT for picked in picks],
            "size": [19 if picked else 0 if count else 5 for _, picked, count in cells],
            "symbol": "diamond" if title == CONSENSUS else "circle",
            "line_width": 0,
            "opacity": 1,
        }
        ink = "white" if colour == BLUE else "black"
        trace = go.Scatter(
            x=[position] * len(cells),
            y=list(range(len(cells))),
            mode="markers+text",
            marker=marker,
            text=[str(count) if count or (picked and count == 0) else "" for _, picked, count in cells],
            textfont={"color": [ink if picked else GREY for picked in picks], "size": 12},
            customdata=[
                f"{plain(name)}: {'' if picked else 'not '}chosen"
                + f"; in {count} of {FOLDS} folds" * (count is not None)
                for name, picked, count in cells
            ],
            hovertemplate=f"%{{customdata}}<extra>{title}</extra>",
        )
        traces.append(trace)
    xaxis = named_axis(chosen.columns) | {"side": "top"}
    return figure(traces, 70 + 24 * len(chosen), xaxis=xaxis, yaxis=named_axis(titles, True) | {"showgrid": True})


def accuracy(comparison: Comparison) -> go.Figure:
    scores = comparison.scores
    traces = [
        go.Scatter(
            x=[score.accuracy],
            y=[position],
            error_x={"array": [score.margin], "width": 0},
            mode="markers+text",
            texttemplate="%{x:.1%}",
            textposition="top center",
            marker=_marker(title),
            hoverinfo="skip",
        )
        for position, (title, score) in enumerate(scores.items())
    ]
    xaxis = {"title": "Accuracy, with 95% interval", "tickformat": ".1~%"}
    titles = [get_display_title(comparison, title) for title in scores]
    chart = figure(traces, 90 + 34 * len(scores), xaxis=xaxis, yaxis=named_axis(titles, downwards=True))
    for baseline in (ALL_QUESTIONS, MAJORITY):
        chart.add_vline(scores[baseline].accuracy, line={"color": FAINT, "dash": "dash"}, layer="below")
    return chart


def accuracy_by_size(comparison: Comparison) -> go.Figure:
    """Each method as a point, over the line of the best 1, 2, 3... questions."""
    scores, lists, traces = comparison.scores, comparison.lists, []
    everything = scores[ALL_QUESTIONS].accuracy
    if comparison.shortest and comparison.shortest.by_length:
        line = {length: score.accuracy for length, score in comparison.shortest.by_length.items()}
        line[len(comparison.questions)] = everything
        traces.append(
            go.Scatter(x=list(line), y=list(line.values()), name="Best N questions", mode="lines", line_color=GREY)
        )
    traces += [
        go.Scatter(x=[len(lists[title])], y=[scores[title].accuracy], name=title, mode="markers", marker=_marker(title))
        for title in scores
        if title in lists
    ]
    chart = figure(
        traces,
        90 + 34 * max(10, len(scores)),
        showlegend=True,
        legend={"y": -0.16, "yanchor": "top"},
        xaxis={"title": "Number of questions", "rangemode": "tozero", "zeroline": False},
        yaxis={"title": "Accuracy", "tickformat": ".1~%"},
    )
    chart.update_traces(hovertemplate="%{x} questions: %{y:.1%}")
    label = {"annotation_text": ALL_QUESTIONS, "annotation_position": "top left"}
    return chart.add_hline(everything, line={"color": FAINT, "dash": "dash"}, layer="below", **label)


def agreement(comparison: Comparison) -> go.Figure:
    return count_grid(comparison.agreement(), 34, ".0%", 12)


def mic_map(mics: pd.DataFrame, called: Callable[[str], str]) -> go.Figure:
    return count_grid(mics.rename(index=called, columns=called), 30, ".2f", 11).update_layout(
        height=220 + 30 * len(mics), xaxis_tickangle=-45
    )


def path(part: Ranking | Curve, selection: Selection, title: str, called: Callable[[str], str]) -> go.Figure:
    colour = _COLOURS.get(title, GREY)
    if isinstance(part, Ranking):
        return _ranking(part, selection, colour, called)
    line = go.Scatter(
        x=list(part.values),
        y=list(part.values.values()),
        mode="lines+markers",
        line_color=colour,
        hovertemplate="%{x}: %{y:.3f}<extra></extra>",
    )
    xaxis = {
        "title": part.along or "Number of questions",
        "zeroline": False,
        "rangemode": "tozero",
        "dtick": 1 if max(part.values) <= 12 else None,
    }
    chart = figure([line], 300, xaxis=xaxis, yaxis_title=part.measure)
    if part.along:
        return chart
    kept = len(selection.selected)
    return chart.add_vline(
        kept, line={"color": GREY, "dash": "dash"}, annotation={"text": f"{kept} kept"}, annotation_position="top"
    )


def confusion(comparison: Comparison, title: str) -> go.Figure:
    chart = count_grid(comparison.confusion(title), 64)
    return chart.update_layout(xaxis_title="Predicted", yaxis_title="Actual")


def across_profiles(across: AcrossProfiles) -> go.Figure:
    chart = count_grid(across.votes().head(MOST_ROWS).rename(index=across.titles), 26)
    return chart.update_layout(xaxis_title="Number of methods that chose the question, with profiles by")


def _marker(title: str) -> dict[str, object]:
    return {"color": _COLOURS.get(title, GREY), "symbol": _SYMBOLS.get(title, "diamond"), "size": 11}


def _ranking(ranking: Ranking, selection: Selection, colour: str, called: Callable[[str], str]) -> go.Figure:
    names = list(ranking.values)[:MOST_ROWS]
    values = [ranking.values[name] for name in names]
    kept = [name in selection.selected for name in names]
    names = list(map(called, names))
    dots = go.Scatter(
        x=[max(value, _SMALLEST_P) for value in values] if ranking.is_probability else values,
        y=list(range(len(names))),
        mode="markers",
        marker={
            "color": [colour if one else GREY for one in kept],
            "symbol": [0 if one else 100 for one in kept],
            "size": 11,
        },
        text=[f"{plain(name)}: {value:.3g}" for name, value in zip(names, values, strict=True)],
        hoverinfo="text",
    )
    title = ranking.measure + f", drawn no smaller than {_SMALLEST_P:g}" * (
        ranking.is_probability and min(values) < _SMALLEST_P
    )
    title += f"; top {len(names)} of {len(ranking.values)}" * (len(names) < len(ranking.values))
    xaxis: dict[str, object] = {"title": f"{title}; filled where kept"}
    if ranking.is_probability:
        xaxis |= {"type": "log", "autorange": "reversed", "exponentformat": "e"}
    chart = figure([dots], 90 + 22 * len(names), xaxis=xaxis, yaxis=named_axis(names, True) | {"showgrid": True})
    return chart.add_vline(ranking.cutoff, line={"color": GREY, "dash": "dash"}) if ranking.cutoff else chart
