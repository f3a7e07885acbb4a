"""How a survey's income, spend and hardship are read."""

import math
from dataclasses import dataclass
from itertools import pairwise

from engine.problems import InputError, listing, quoted

PERIODS = {"year": 1.0, "quarter": 4.0, "month": 12.0, "week": 365 / 7}


@dataclass(frozen=True)
class RiskSettings:
    """What is not given is read from the survey.

    `band_edges` are the incomes between the answers of a coded or banded income, from low to high. `limits` are the
    highest eligible yearly incomes for one person, two and so on; the last holds for larger households. `exclude` adds
    to the questions kept out of the hardship model, and `keep` puts some back. A `price_shock` of 0.2 raises all spend
    by a fifth.
    """

    price_shock: float = 0
    band_edges: tuple[float, ...] = ()
    income_per: str | None = None
    spend: tuple[str, ...] = ()
    spend_per: str | None = None
    people: str | None = None
    limits: tuple[float, ...] = ()
    hardship: tuple[str, ...] | None = None
    exclude: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if not -1 < self.price_shock <= 10:
            raise InputError("unknown-setting", "A price shock is above -1 and at most 10, such as 0.2 for 20% dearer.")
        if not all(0 < one < math.inf for one in self.band_edges) or any(
            low >= high for low, high in pairwise(self.band_edges)
        ):
            raise InputError("unknown-setting", "Band edges are amounts above zero, from low to high.")
        if not all(0 <= one < math.inf for one in self.limits):
            raise InputError("unknown-setting", "Income limits are amounts of money, for one person, two and so on.")
        if odd := next((one for one in (self.income_per, self.spend_per) if one not in (None, *PERIODS)), None):
            raise InputError(
                "unknown-setting", f"An amount is for a {listing([*PERIODS], last='or')}, not {quoted(odd)}."
            )
