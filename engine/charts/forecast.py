"""Charts of forecasts and their backtest."""

import pandas as pd
import plotly.graph_objects as go

from engine.charts.colours import BLUE, GREY, ORANGE, translucent
from engine.charts.style import figure, named_axis, plain
from engine.forecast.ranges import COVERAGE
from engine.forecast.settings import BLEND
from engine.forecast.totals import Total, split_consecutive_periods

_LEAST_PAST = {"day": 120, "month": 36}


def outlook(total: Total, in_money: bool) -> go.Figure:
    """Draw past use and the mean forecast, which sums to the headline. Periods without a forecast stay empty."""
    factor = total.price_per_kwh if in_money else 1
    horizon = len(total.ahead) + len(total.omitted_times)
    past = total.past.tail(max(_LEAST_PAST[total.period], 2 * horizon))
    traces = [
        go.Scatter(
            x=past["time"],
            y=past["actual"] * factor,
            name="Actual",
            mode="lines+markers",
            marker_size=3,
            line={"color": GREY, "width": 1.5},
        )
    ]
    ahead = total.ahead.set_index("time")
    runs = split_consecutive_periods(pd.DatetimeIndex(ahead.index), total.period)
    for run_index, run in enumerate(runs):
        traces += _create_range_traces(ahead.loc[run, ["low", "high"]] * factor, show_legend=run_index == 0)
    means = ahead["cost" if in_money else "mean"].reindex(ahead.index.union(total.omitted_times))
    has_markers = total.period == "month" or min(len(run) for run in runs) < 3
    traces.append(
        go.Scatter(
            x=means.index,
            y=means,
            name="Forecast",
            mode="lines+markers" if has_markers else "lines",
            line={"color": BLUE, "width": 2.5},
        )
    )
    what = f"Cost{f' ({plain(total.currency)})' * bool(total.currency)}" if in_money else "Use (kWh)"
    yaxis = {"title": f"{what} a {total.period}", "rangemode": "tozero", "tickformat": ",~r", "hoverformat": ",.3~r"}
    return figure(traces, 380, showlegend=True, hovermode="x unified", yaxis=yaxis)


def _create_range_traces(bounds: pd.DataFrame, show_legend: bool) -> list[go.Scatter]:
    """Return a band between `low` and `high`, indexed by time. A single period has no area, so it gets a bar."""
    colour = translucent(BLUE, 0.2)
    style = {"mode": "lines", "legendgroup": "range"}
    label = {"name": f"{COVERAGE:.0%} range", "showlegend": show_legend}
    if len(bounds) == 1:
        line = {"color": colour, "width": 10}
        return [go.Scatter(x=bounds.index.repeat(2), y=bounds.iloc[0], line=line, **style, **label)]
    return [
        go.Scatter(x=bounds.index, y=bounds["high"], name="High", showlegend=False, line_width=0, **style),
        go.Scatter(x=bounds.index, y=bounds["low"], fill="tonexty", fillcolor=colour, line_width=0, **style, **label),
    ]


def errors_by_model(comparison: pd.DataFrame) -> go.Figure:
    table = comparison.sort_values("wape")
    colours = [ORANGE if model == BLEND else GREY if model == "naive" else BLUE for model in table["model"]]
    bars = go.Bar(x=table["wape"], orientation="h", marker_color=colours, texttemplate="%{x:.1%}", hoverinfo="skip")
    xaxis = {"title": "Error over use (WAPE)", "tickformat": ".0%"}
    return figure([bars], 90 + 30 * len(table), xaxis=xaxis, yaxis=named_axis(table["title"], downwards=True))
