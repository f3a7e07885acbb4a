"""A reconstruction of the fuel poverty potential risk index (FPPRI), whose formula is not published.

It is the mean monthly cost of heating, cooling, appliances and lights, over monthly income. The home is kept within its
comfort limits while anyone is in. Hot water and cooking fuel are left out, as they seem to be from the original.
"""

import calendar
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Floats
from engine.batch import Progress
from engine.intake.weather import HOURS, MONTH_DAYS
from engine.poverty.home.climate import Climate
from engine.poverty.home.comfort import STATIC, adaptive_limits, static_limits
from engine.poverty.home.dwelling import appliances_w, occupied, people_w, u_values, zone_of
from engine.poverty.home.inputs import EFFICIENCY, ELECTRIC, GLAZING, INSULATION, Home
from engine.poverty.home.thermal import Year, simulate
from engine.problems import amount, in_row

END_USES = ("heating", "cooling", "appliances")
_MONTH_STARTS = 24 * (np.cumsum(MONTH_DAYS) - MONTH_DAYS)
_PRICE_RISE, _SUBSIDY_SHARE, _WARMING_K = 0.2, 0.25, 2
_DRAUGHT_PROOFED, _FRESH_AIR = 0.6, 0.5


@dataclass(frozen=True, eq=False)
class FuelPoverty:
    """`need_kwh` is end uses by months, before the efficiency of heating and cooling."""

    home: Home
    climate: Climate
    need_kwh: Floats

    @property
    def kwh(self) -> Floats:
        """As it is bought."""
        heating = self.home.heating_efficiency or EFFICIENCY[self.home.heating]
        return np.divide(self.need_kwh.T, [heating, self.home.cooling_efficiency, 1.0]).T

    @property
    def costs(self) -> Floats:
        home = self.home
        fuel = home.price if home.heating in ELECTRIC or home.fuel_price is None else home.fuel_price
        return np.multiply(self.kwh.T, [fuel, home.price, home.price]).T

    @property
    def monthly_cost(self) -> float:
        return max(0.0, float(self.costs.sum()) / 12 - self.home.subsidy)

    @property
    def fppri(self) -> float:
        return self.monthly_cost / self.home.income

    @property
    def at_risk(self) -> bool:
        return self.fppri > self.home.threshold

    @property
    def break_even_income(self) -> float:
        return self.monthly_cost / self.home.threshold

    @property
    def break_even_price(self) -> float:
        """The price of a kWh of electricity that puts the home on the line, with any other fuel's price unchanged.

        NaN if there is none: the home buys no electricity, or its other fuel alone puts it above the line.
        """
        monthly_fuel_cost = 0.0 if self.home.heating in ELECTRIC else float(self.costs[0].sum()) / 12
        monthly_electricity_cost = float(self.costs.sum()) / 12 - monthly_fuel_cost
        electricity_budget = self.home.threshold * self.home.income + self.home.subsidy - monthly_fuel_cost
        if monthly_electricity_cost <= 0 or electricity_budget < 0:
            return np.nan
        return self.home.price * electricity_budget / monthly_electricity_cost

    @cached_property
    def comfort_hours(self) -> tuple[int, int]:
        """The occupied hours that are comfortable with no heating or cooling, and all the occupied hours."""
        at_home, (low, high) = occupied(self.home), _limits(self.home, self.climate)
        indoor = _year(self.home, self.climate, plant=False).indoor_c
        return int((at_home & (indoor >= low) & (indoor <= high + 1e-6)).sum()), int(at_home.sum())

    @property
    def figures(self) -> dict[str, float | bool]:
        bought, needed = self.kwh.sum(axis=1).tolist(), self.need_kwh.sum(axis=1).tolist()
        return {
            "fppri": self.fppri,
            "at_risk": self.at_risk,
            **{f"{name}_kwh": kwh for name, kwh in zip(END_USES, bought, strict=True)},
            "heating_need_kwh": needed[0],
            "cooling_need_kwh": needed[1],
            "monthly_cost": self.monthly_cost,
            "break_even_income": self.break_even_income,
            "break_even_price": self.break_even_price,
            "comfort_hours": self.comfort_hours[0],
            "occupied_hours": self.comfort_hours[1],
        }

    @property
    def by_month(self) -> pd.DataFrame:
        columns = {f"{name}_cost": cost for name, cost in zip(END_USES, self.costs, strict=True)}
        columns |= {f"{name}_kwh": kwh for name, kwh in zip(END_USES, self.kwh, strict=True)}
        return pd.DataFrame({"month": calendar.month_abbr[1:], **columns})

    def headline(self, currency: str = "") -> str:
        side, verdict = ("above", "at risk") if self.at_risk else ("within", "not at risk")
        return (
            f"Keeping this home comfortable would cost {currency}{amount(self.monthly_cost)} a month, or "
            f"{self.fppri:.1%} "
            f"of income. That is {side} the {amount(100 * self.home.threshold)}% line, so the household is {verdict}."
        )

    def crossing(self, currency: str = "") -> str:
        if not self.costs.any():
            return "It buys no energy, so no income or price puts it at risk."
        by_income = f"It crosses the line at an income of {currency}{amount(self.break_even_income)} a month"
        if np.isnan(self.break_even_price) and self.at_risk:
            return f"{by_income}. Its heating fuel alone keeps it above the line, even with free electricity."
        if np.isnan(self.break_even_price):
            return f"{by_income}. It buys no electricity."
        by_price = f"with electricity at {currency}{amount(self.break_even_price)} a kWh"
        if self.home.heating in ELECTRIC:
            return f"{by_income}, or {by_price}."
        return f"{by_income}, or {by_price} and its heating fuel at today's price."

    @cached_property
    def what_ifs(self) -> pd.DataFrame:
        """Each change alone, from the one that helps most. One that the home already has is left out."""
        rows = [(name, assess(home, self.climate)) for name, home in self._changed_homes().items()]
        table = pd.DataFrame(
            [
                (name, one.fppri, one.fppri - self.fppri, one.monthly_cost - self.monthly_cost, one.at_risk)
                for name, one in rows
            ],
            columns=["change", "fppri", "effect", "monthly_cost_change", "at_risk"],
        )
        return table.sort_values("effect", ignore_index=True, kind="stable")

    def _changed_homes(self) -> dict[str, Home]:
        home, homes, own = self.home, {}, u_values(self.home)
        if level := next((name for name in list(INSULATION)[2:] if min(np.subtract(INSULATION[name], own)) < 0), None):
            roof, wall, floor = map(min, own, INSULATION[level], strict=True)
            homes[f"{level.title()} insulation"] = replace(home, roof_u=roof, wall_u=wall, floor_u=floor)
        for glazing in list(GLAZING)[list(GLAZING).index(home.glazing) + 1 :][:1]:
            homes[f"{glazing.title()} glazing"] = replace(home, glazing=glazing)
        if home.air_changes > _FRESH_AIR:
            homes["Draught-proofing"] = replace(home, air_changes=max(_FRESH_AIR, _DRAUGHT_PROOFED * home.air_changes))
        if home.heating != "heat pump":
            homes["A heat pump"] = replace(home, heating="heat pump", heating_efficiency=None)
        dearer = replace(
            home,
            price=(1 + _PRICE_RISE) * home.price,
            fuel_price=home.fuel_price and (1 + _PRICE_RISE) * home.fuel_price,
        )
        return homes | {
            f"Prices up {_PRICE_RISE:.0%}": dearer,
            f"A subsidy of {_SUBSIDY_SHARE:.0%} of the bill": replace(
                home, subsidy=home.subsidy + _SUBSIDY_SHARE * self.monthly_cost
            ),
            f"A climate {_WARMING_K} °C warmer": replace(home, warming_k=min(10, home.warming_k + _WARMING_K)),
        }


def assess(home: Home, climate: Climate) -> FuelPoverty:
    year = _year(home, climate, plant=True)
    hourly = np.array([year.heating_w, year.cooling_w, appliances_w(home)])
    return FuelPoverty(home, climate, np.add.reduceat(hourly, _MONTH_STARTS, axis=1) / 1000)


def assess_all(
    homes: Sequence[Home], climate: Climate, rows: Sequence[int], progress: Progress
) -> Iterator[FuelPoverty]:
    """`rows` are the homes' places in their file, for naming an impossible one."""
    for done, (home, row) in enumerate(zip(homes, rows, strict=True)):
        with in_row(row):
            result = assess(home, climate)
        if done % 200 == 0:
            progress(done / len(homes))
        yield result


def _limits(home: Home, climate: Climate) -> tuple[Floats, Floats]:
    if home.comfort == STATIC:
        return static_limits(HOURS, home.day_c, home.night_c, home.cooling_c)
    return adaptive_limits(climate.weather.temperature_c + home.warming_k, home.comfort, home.beyond_range != STATIC)


def _year(home: Home, climate: Climate, plant: bool) -> Year:
    (low, high), at_home = _limits(home, climate), occupied(home)
    outdoor, internal = climate.weather.temperature_c + home.warming_k, appliances_w(home) + people_w(home)
    return simulate(
        zone_of(home, climate),
        outdoor,
        internal,
        np.where(at_home, low, -np.inf),
        np.where(at_home, high, np.inf),
        plant,
    )
