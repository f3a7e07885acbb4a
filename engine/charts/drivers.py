"""The forest plot of odds ratios."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from engine.charts.colours import GREY, profile_colours
from engine.charts.style import figure, named_axis, plain
from engine.drivers.results import Drivers, ratio_label

MOST_TERMS = 70


def forest_plot(drivers: Drivers, profile: str) -> go.Figure:
    """Each question's terms under its name, the clearest questions first. A hollow mark's interval includes 1."""
    rows = drivers.clearest_first(profile).head(MOST_TERMS)
    labels, places = list[str](), list[int]()
    for question, terms in rows.groupby("question", sort=False):
        reference = drivers.references.get(str(question))
        labels.append(
            f"<b>{plain(drivers.titles[str(question)], 44)}</b>"
            + (f" against {plain(reference, 26)}" if reference else "")
        )
        places += range(len(labels), len(labels) + len(terms))
        for term in terms.to_dict("records"):
            other = (
                f" against {plain(term['reference'], 22)}"
                if term["reference"] != reference and pd.notna(term["reference"])
                else ""
            )
            labels.append(plain(term["answer"], 44) + other + " *" * bool(term["note"] or term["mixed_with"]))
    ratio, low, high = (rows[name].to_numpy() for name in ("odds_ratio", "low", "high"))
    colour = profile_colours(len(drivers.profile_names))[drivers.profile_names.index(profile)]
    marks = go.Scatter(
        x=ratio,
        y=places,
        mode="markers",
        marker={"color": colour, "size": 9, "symbol": np.where((low > 1) | (high < 1), "circle", "circle-open")},
        error_x={"array": high - ratio, "arrayminus": ratio - low, "width": 0, "color": colour, "thickness": 1.5},
        text=[
            f"{labels[place]}: {ratio_label(mid)} ({ratio_label(least)} to {ratio_label(most)})"
            for place, (mid, least, most) in zip(places, zip(ratio, low, high, strict=True), strict=True)
        ],
        hoverinfo="text",
    )
    # An interval that rests on too few households may run off the edge, or it would squash all the others.
    sound = (rows["note"] == "").to_numpy()
    ends = np.log10([min(*low[sound], *ratio, 0.8), max(*high[sound], *ratio, 1.25)])
    steps = [1] if ends[1] - ends[0] > 3 else [1, 2, 5] if ends[1] - ends[0] > 0.8 else [1, 1.25, 1.5, 2, 3, 5, 8]
    ticks = np.outer(10.0 ** np.arange(-24, 25, 1 + (ends[1] - ends[0]) // 8), steps).ravel()
    title = f"Odds ratio, {plain(profile, 24)} against {plain(drivers.profile_names[0], 24)}, with 95% interval"
    xaxis = {
        "title": title + ", weighted" * bool(drivers.weights),
        "type": "log",
        "side": "top",
        "range": (ends + np.array([-0.08, 0.08])).tolist(),
        "tickvals": ticks,
        "ticktext": [f"{tick:,g}" for tick in ticks],
        "showgrid": True,
    }
    chart = figure([marks], 100 + 21 * len(labels), xaxis=xaxis, yaxis=named_axis(labels, True) | {"ticktext": labels})
    return chart.add_vline(1, line={"color": GREY, "dash": "dash"})
