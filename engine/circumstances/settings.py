"""The user's corrections to how households' needs, income and prices are read."""

import math
from dataclasses import dataclass

from engine.problems import InputError


@dataclass(frozen=True)
class Circumstances:
    """`support` pairs a column with its answers that report hardship or a medical need; no answers leaves it out.

    Answers are written as in `engine.intake.answers`. What is not given is read from the survey.
    """

    price_per_kwh: float | None = None
    support: tuple[tuple[str, str], ...] = ()
    low_income: str | None = None

    def __post_init__(self) -> None:
        check_price(self.price_per_kwh)


def check_price(price_per_kwh: float | None) -> None:
    if price_per_kwh is not None and not (math.isfinite(price_per_kwh) and 0 < price_per_kwh < 1e9):
        raise InputError("unknown-setting", "The price of a kWh must be a number above zero.")
