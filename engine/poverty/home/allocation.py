"""Which family should have which vacant dwelling, so that the fewest are at risk."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.batch import Progress
from engine.poverty.home.climate import Climate
from engine.poverty.home.index import assess_all
from engine.poverty.home.reading import HomeList
from engine.problems import Finding, InputError, counted, listing

MOST_FAMILIES = MOST_DWELLINGS = 3_000
_OF_A_FAMILY = ("people", "hours_away", "appliances_kwh")
_ITS_MONEY = ("income", "decile", "subsidy", "threshold", "bedrooms")


@dataclass(frozen=True, eq=False)
class Allocation:
    """`table` has a row a family, in the queue's order. Columns starting `queue_` are first come, first served."""

    table: pd.DataFrame
    findings: tuple[Finding, ...]

    @property
    def counts(self) -> dict[str, int]:
        housed, at_risk, by_queue = (
            int(one.sum())
            for one in (self.table["dwelling"].notna(), self.table["at_risk"], self.table["queue_at_risk"])
        )
        return {"families": len(self.table), "housed": housed, "at_risk": at_risk, "queue_at_risk": by_queue}

    @property
    def worst_off(self) -> str:
        """Getting many families just under the line can cost those who are above it in any dwelling."""
        best, queue = self.table["fppri"].max(), self.table["queue_fppri"].max()
        return f"The worst-off family would spend {best:.1%} of its income, against {queue:.1%}." * bool(best == best)

    @property
    def headline(self) -> str:
        families, housed, at_risk, by_queue = self.counts.values()
        waiting = f" {families - housed:,} must wait, since no dwelling that fits is left." * (families > housed)
        return (
            f"The best assignment leaves {at_risk:,} of {housed:,} housed families at risk, against {by_queue:,} by "
            f"first come, first served.{waiting}"
        )


def allocate(
    families: HomeList, dwellings: HomeList, base: Mapping[str, Any], climate: Climate, progress: Progress
) -> Allocation:
    if len(families.ids) > MOST_FAMILIES or len(dwellings.ids) > MOST_DWELLINGS:
        raise InputError("too-large", f"An allocation takes up to {MOST_FAMILIES:,} families and as many dwellings.")
    for what, listed, needed in (
        ("families", families, "people"),
        ("families", families, "income or decile"),
        ("dwellings", dwellings, "bedrooms"),
    ):
        if not listed.fields[0].keys() & needed.split(" or "):
            raise InputError("bad-home", f"The list of {what} needs a column for {needed}.")
    findings = [*families.findings, *dwellings.findings]
    if stray := sorted({name for own in families.fields for name in own} - {*_OF_A_FAMILY, *_ITS_MONEY}):
        message = f"Did not use the families' {listing(stray)}: those belong to a dwelling."
        findings.append(Finding("unknown-fields", message, tuple(stray), warning=True))
    own = [
        {name: value for name, value in one.items() if name in (*_OF_A_FAMILY, *_ITS_MONEY)} for one in families.fields
    ]
    vacant = dwellings.homes({name: value for name, value in base.items() if name != "subsidy"}, with_money=False)
    prices = {name: value for name, value in dwellings.fields[0].items() if name == "price"}
    households = replace(families, fields=own).homes({**base, **prices})

    # Families that live alike need the same energy, so each such kind is simulated once in each dwelling.
    ways = [tuple(getattr(one, name) for name in _OF_A_FAMILY) for one in households]
    kinds = list(dict.fromkeys(ways))
    if len(kinds) * len(vacant) > 20 * MOST_DWELLINGS:
        raise InputError(
            "too-large", f"The families live in {counted(len(kinds), 'way')}, too many for so many dwellings."
        )
    pairs = [replace(home, **dict(zip(_OF_A_FAMILY, kind, strict=True))) for kind in kinds for home in vacant]
    results = assess_all(pairs, climate, dwellings.file_rows * len(kinds), progress)
    costs = np.array([one.monthly_cost for one in results]).reshape(len(kinds), -1)[[kinds.index(way) for way in ways]]
    subsidy, income, line = np.array([(one.subsidy, one.income, one.threshold) for one in households]).T[..., None]
    index = np.maximum(costs - subsidy, 0) / income

    needs = np.array([one.get("bedrooms", -(-one["people"] // 2) * (one["people"] > 1)) for one in families.fields])
    bedrooms = np.array([one["bedrooms"] for one in dwellings.fields])
    queue = first_come(needs, bedrooms)
    table = pd.DataFrame(
        {
            "family": families.ids,
            "people": [int(one.people) for one in households],
            "bedrooms_needed": needs.astype(int),
        }
    )
    for prefix, chosen in (
        ("", best_assignment(index, index > line, bedrooms >= needs[:, None], queue >= 0)),
        ("queue_", queue),
    ):
        own_index = np.where(chosen >= 0, index[np.arange(len(chosen)), chosen], np.nan)
        table[f"{prefix}dwelling"] = pd.Series([*map(str, dwellings.ids), None], dtype="str").iloc[chosen].array
        table[f"{prefix}fppri"] = own_index
        table[f"{prefix}at_risk"] = pd.Series(own_index > line[:, 0], dtype="boolean").mask(chosen < 0)
    return Allocation(table, tuple(findings))


def first_come(needs: Floats, bedrooms: Floats) -> Ints:
    """Each family in turn takes the first of the smallest dwellings that fit, or -1. No order houses more."""
    free, chosen = bedrooms.astype(float), np.full(len(needs), -1)
    for family, need in enumerate(needs):
        spare = np.where(free >= need, free, np.inf)
        if np.isfinite(spare.min()):
            chosen[family] = spare.argmin()
            free[chosen[family]] = -1
    return chosen


def best_assignment(index: Floats, at_risk: Flags, fits: Flags, housed: Flags) -> Ints:
    """The fewest at risk, and then the lowest sum of the index.

    The queue decides who is `housed`. Left to choose that too, the optimum would turn the poorest away.
    """
    from scipy.optimize import linear_sum_assignment

    costs = np.where(fits, at_risk + index / (1 + index.max(axis=1).sum()), np.inf)
    chosen = np.full(len(index), -1)
    chosen[housed] = linear_sum_assignment(costs[housed])[1]
    return chosen
