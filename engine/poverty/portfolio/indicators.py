"""Fuel-poverty indicators from actual spend. With banded income each holds surely, possibly, or not at all."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats
from engine.poverty.portfolio.money import Money

TITLES = {
    "above_6": "Burden above 6%",
    "above_10": "Burden above 10%",
    "twice_median": "Burden over twice the median (2M)",
    "half_median": "Spend under half the median (M/2)",
    "low_income_high_cost": "Low income, high cost",
    "eligible": "Within the income limit",
}
# England's factors for fuel costs, for one to five or more people.
_COST_FACTORS = np.array([0.82, 1.00, 1.07, 1.21, 1.32])
_POVERTY_SHARE = 0.6


@dataclass(frozen=True, eq=False)
class Indicator:
    known: Flags
    surely: Flags
    possibly: Flags


@dataclass(frozen=True, eq=False)
class Lines:
    """The population's weighted medians. Those that rest on income are a lower and an upper bound."""

    burden: Floats
    spend: float
    cost: float
    poverty: Floats


def burden(money: Money) -> Floats:
    """The share of income spent, at each end of its band. It stops at 1, which is also the burden on no income."""
    incomes = np.array([money.income_high, money.income_low])
    shares: Floats = np.minimum(money.spend / np.maximum(incomes, 1e-9), 1)
    return shares


def lines_of(money: Money, weights: Floats) -> Lines:
    def median(values: Floats) -> float:
        known = ~np.isnan(values) & (weights > 0)
        return (
            float(np.quantile(values[known], 0.5, weights=weights[known], method="inverted_cdf"))
            if known.any()
            else np.nan
        )

    cost, incomes, _ = _for_one_size(money)
    burdens, poverty = (np.array([median(one) for one in both]) for both in (burden(money), incomes))
    return Lines(burdens, median(money.spend / _adults(money, 1, 0.5, 0.3)), median(cost), _POVERTY_SHARE * poverty)


def indicators(money: Money, lines: Lines, limits: tuple[float, ...] = ()) -> dict[str, Indicator]:
    (low, high), spend = burden(money), money.spend / _adults(money, 1, 0.5, 0.3)
    known, little, gaps = ~np.isnan(low), spend < lines.spend / 2, cost_gap(money, lines)
    found = {
        "above_6": Indicator(known, low > 0.06, high > 0.06),
        "above_10": Indicator(known, low > 0.10, high > 0.10),
        "twice_median": Indicator(known, low > 2 * lines.burden[1], high > 2 * lines.burden[0]),
        "half_median": Indicator(~np.isnan(spend), little, little),
        "low_income_high_cost": Indicator(known, gaps[0] > 0, gaps[1] > 0),
    }
    if limits:
        own = np.array(limits)[np.nan_to_num(money.people, nan=1).clip(1, len(limits)).astype(int) - 1]
        least, most = (np.where(np.isnan(money.people), end(limits), own) for end in (min, max))
        # A band stops just short of its upper edge, and one that starts at the limit lies above it.
        may_be = (money.income_low < most) | (money.income_high <= most)
        found["eligible"] = Indicator(~np.isnan(money.income_low), money.income_high <= least, may_be)
    return found


def cost_gap(money: Money, lines: Lines) -> Floats:
    """The least and the most that a bill must fall for its household to leave "low income, high cost"."""
    cost, (low, high), factor = _for_one_size(money)
    with np.errstate(invalid="ignore"):
        short = np.array([lines.poverty[0] - high, lines.poverty[1] - low])
    short[0, np.isinf(high)] = -np.inf
    gaps: Floats = factor * np.minimum(cost - lines.cost, short + cost).clip(0)
    return gaps


def _for_one_size(money: Money) -> tuple[Floats, Floats, Floats]:
    """Cost and income as for a couple, and the factor on cost. A household of unknown size counts as one."""
    factor = _COST_FACTORS[np.nan_to_num(money.people, nan=2).clip(1, 5).astype(int) - 1]
    incomes = np.array([money.income_low, money.income_high]) / _adults(money, 0.58, 0.42, 0.2)
    return money.spend / factor, incomes, factor


def _adults(money: Money, first: float, other: float, child: float) -> Floats:
    people = np.nan_to_num(money.people, nan=2)
    children = np.nan_to_num(money.children).clip(0, people - 1)
    adults: Floats = first + other * (people - 1 - children) + child * children
    return adults
