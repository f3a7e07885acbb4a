"""The summed forecast of one household, a group or everyone, with its interval and its sentences."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from engine.forecast.ranges import NORMAL_QUANTILE, TAIL_PROBABILITIES
from engine.problems import InputError, amount, counted, listing

# The error of a sum has heavier tails than a normal distribution.
DEGREES_OF_FREEDOM = 5
T_QUANTILE = float(stdtrit(DEGREES_OF_FREEDOM, TAIL_PROBABILITIES[1]))


@dataclass(frozen=True, kw_only=True, eq=False)
class Total:
    """The forecast of some households together, over the periods that have one.

    Attributes
    ----------
    past : `time` and `actual` kWh.
    ahead : one row for each forecast period: `time`, the median `forecast`, `low`, `high`, `cost` and `mean`.
        `mean` sums to `kwh`, and `cost` to `kwh * price_per_kwh`. For a group, `forecast` equals `mean`.
    omitted_times : the periods of the horizon that have no forecast. They are in neither `ahead` nor `kwh`.
    reach : half the width of the 80% interval of `kwh`, before any skew.
    is_lognormal : whether the error is multiplicative, as it is when a level is estimated from answers.
    """

    who: str
    past: pd.DataFrame
    ahead: pd.DataFrame
    kwh: float
    reach: float
    price_per_kwh: float
    currency: str
    period: str
    note: str
    omitted_times: pd.DatetimeIndex = field(default_factory=lambda: pd.DatetimeIndex([]))
    is_lognormal: bool = False

    @property
    def range(self) -> tuple[float, float]:
        if self.is_lognormal:
            ratio = float(np.exp(NORMAL_QUANTILE * self._log_std))
            return self._median_kwh / ratio, self._median_kwh * ratio
        minimum = 0 if self.ahead["low"].min() >= 0 else -np.inf
        return max(self.kwh - self.reach, minimum), self.kwh + self.reach

    @property
    def headline(self) -> str:
        times = pd.DatetimeIndex(self.ahead["time"])
        if len(self.omitted_times):
            horizon = counted(len(times) + len(self.omitted_times), self.period)
            when = f"In {len(times)} of the next {horizon} ({format_periods(times, self.period)})"
        else:
            when = f"In the {counted(len(times), self.period)} from {times[0]:%Y-%m-%d}"
        sentence = f"{when}, {self.who} will use about {self._format_estimate(1, suffix=' kWh')}"
        if self.price_per_kwh > 0:
            sentence += f", costing {self._format_estimate(self.price_per_kwh, prefix=self.currency)}"
        return f"{sentence}."

    def chance_over(self, budget: float, in_money: bool = False) -> float:
        """Return the probability that the use, or the cost, of the periods in `ahead` exceeds `budget`."""
        if not abs(budget) < np.inf or (in_money and not self.price_per_kwh > 0):
            raise InputError("unknown-setting", "A budget is a number, and one in money needs the price of a kWh.")
        budget_kwh = budget / self.price_per_kwh if in_money else budget
        if not self.reach:
            return float(self.kwh > budget_kwh)
        if not self.is_lognormal:
            half_widths = (self.kwh - budget_kwh) / self.reach
        elif budget_kwh > 0:
            half_widths = np.log(self._median_kwh / budget_kwh) / (NORMAL_QUANTILE * self._log_std)
        else:
            return 1.0
        return float(stdtr(DEGREES_OF_FREEDOM, half_widths * T_QUANTILE))

    def budget_sentence(self, budget: float, in_money: bool) -> str:
        probability = self.chance_over(budget, in_money)
        chance = "under 1%" if probability < 0.01 else "over 99%" if probability > 0.99 else f"about {probability:.0%}"
        limit = f"{self.currency}{amount(budget, 9)}" if in_money else f"{amount(budget, 9)} kWh"
        if not len(self.omitted_times):
            return f"The chance of passing {limit} is {chance}."
        return (
            f"The chance of passing {limit} in the {counted(len(self.ahead), self.period)} with a forecast is "
            f"{chance}. That leaves out {format_periods(self.omitted_times, self.period)}."
        )

    @property
    def _log_std(self) -> float:
        """That of the lognormal distribution with the mean `kwh` and the standard deviation that `reach` implies."""
        return float(np.sqrt(np.log1p((self.reach / NORMAL_QUANTILE / self.kwh) ** 2)))

    @property
    def _median_kwh(self) -> float:
        return float(self.kwh * np.exp(-(self._log_std**2) / 2))

    def _format_estimate(self, factor: float, prefix: str = "", suffix: str = "") -> str:
        estimate = f"{prefix}{amount(self.kwh * factor)}{suffix}"
        low, high = (amount(bound * factor) for bound in self.range)
        return estimate if low == high else f"{estimate} ({low} to {high})"


def split_consecutive_periods(times: pd.DatetimeIndex, period: str) -> list[pd.DatetimeIndex]:
    """Split sorted `times` into runs of consecutive days or months."""
    ordinals = times.to_numpy().astype("datetime64[D]" if period == "day" else "datetime64[M]").astype(int)
    return [times[indices] for indices in np.split(np.arange(len(times)), np.flatnonzero(np.diff(ordinals) > 1) + 1)]


def format_periods(times: pd.DatetimeIndex, period: str) -> str:
    """Return, for example, "May 2021 and Oct 2021 to Apr 2022"."""
    time_format = "%Y-%m-%d" if period == "day" else "%b %Y"
    labels = []
    for run in split_consecutive_periods(times, period):
        first = f"{run[0]:{time_format}}"
        labels.append(first if len(run) == 1 else f"{first} to {run[-1]:{time_format}}")
    return listing(labels)
