"""A household's card as plain HTML. It draws far sooner than six interactive charts would, and prints on one sheet."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import jinja2
import numpy as np

from engine.charts import colours
from engine.problems import amount
from engine.service.card import Bar, Card, Period


def card_html(card: Card, source: str) -> str:
    return _template().render(card=card, source=source, bars=_bars, columns=_columns, colours=colours, amount=amount)


@cache
def _template() -> jinja2.Template:
    return jinja2.Environment(autoescape=True).from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))


def _bars(bars: Sequence[Bar]) -> list[tuple[Bar, float, float]]:
    """Each bar with its left edge and its width, as percentages."""
    ends = np.sort([(bar.start, bar.end) for bar in bars])
    shares = 100 * (ends - min(0, ends.min())) / (max(0, ends.max()) - min(0, ends.min()) or 1)
    return [
        (bar, round(left, 1), round(right - left, 1)) for bar, (left, right) in zip(bars, shares.tolist(), strict=True)
    ]


def _columns(periods: Sequence[Period]) -> tuple[float, list[tuple[Period, float, float]]]:
    """The top of the scale, and each period with the heights of its use and of its range, as percentages."""
    heights = np.nan_to_num([(one.kwh, one.high or 0) for one in periods]).clip(0)
    shares = (100 * heights / (heights.max() or 1)).round(1).tolist()
    return float(heights.max()), [(one, use, high) for one, (use, high) in zip(periods, shares, strict=True)]
