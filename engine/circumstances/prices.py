"""What each household pays for a kWh."""

import re
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats
from engine.intake import vocabulary
from engine.intake.column import Column, Kind, Role
from engine.intake.leaks import Probe
from engine.intake.numbers import CURRENCY, currency_of
from engine.intake.survey import Survey
from engine.intake.vocabulary import times_a_year
from engine.problems import Finding, amount

# A bill for all fuels, or for one appliance, follows kWh less closely than this.
_CLOSENESS = 0.8
_FARTHEST_FACTOR = 3


@dataclass(frozen=True, eq=False)
class Prices:
    """`per_kwh` is NaN where there is no price."""

    per_kwh: Floats
    currency: str
    finding: Finding

    def money(self, value: float) -> str:
        return f"{self.currency}{amount(value) if abs(value) >= 100 else format(value, '.2f')}"


def find_prices(survey: Survey, price_per_kwh: float | None) -> Prices:
    """Use the price given, or else each household's bill over its kWh, or the median of those where its own is odd."""
    kwh = survey.kwh.sum(axis=1) if survey.kwh is not None else np.full(survey.rows, np.nan)
    bill = _bill(survey, kwh)
    currency = currency_of(bill.meaning if bill else "")
    if price_per_kwh is not None:
        message = f"Money is at {currency}{price_per_kwh:g} a kWh."
        return Prices(np.full(survey.rows, price_per_kwh), currency, Finding("price", message))
    if bill is None:
        message = "No column is a bill for this consumption: give a price a kWh to see amounts of money."
        return Prices(np.full(survey.rows, np.nan), "", Finding("no-price", message))
    used = survey.having(Role.CONSUMPTION)
    factor = times_a_year(bill.meaning) / (times_a_year(used[0].meaning) if len(used) == 1 else 1)
    own = np.divide(factor * bill.values, kwh, out=np.full(survey.rows, np.nan), where=kwh > 0)
    usual = float(np.nanmedian(own))
    believable = (own > usual / _FARTHEST_FACTOR) & (own < usual * _FARTHEST_FACTOR)
    scaled = f", times {factor:.3g}," * (factor != 1)
    message = (
        f"Money is at each household's own {bill.name}{scaled} over its kWh: typically {currency}{usual:.3g} a kWh."
    )
    return Prices(np.where(believable, own, usual), currency, Finding("price", message, (bill.name,)))


def bill_columns(survey: Survey) -> list[Column]:
    """The amounts of money that are spent on energy, in whole or in part."""
    columns = [column for column in survey.having(Role.SPEND, Role.DERIVED) if column.kind is Kind.NUMBER]
    return [column for column in columns if survey.role(column.name) is Role.SPEND or _names_money(column.meaning)]


def _bill(survey: Survey, kwh: Floats) -> Column | None:
    bills = [column for column in bill_columns(survey) if ((column.values > 0) & (kwh > 0)).mean() > 0.25]
    if not bills:
        return None
    probe = Probe(kwh)
    closeness = [probe.closeness(column) for column in bills]
    return bills[int(np.argmax(closeness))] if max(closeness) >= _CLOSENESS else None


def _names_money(name: str) -> bool:
    return bool(vocabulary.MONEY.search(vocabulary.words(name)) or re.search(CURRENCY, name))
