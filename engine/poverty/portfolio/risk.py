"""A survey's households by their indicators: each one, and the population's shares with their errors."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Floats, Ints
from engine.intake.alignment import Aligned
from engine.intake.numbers import currency_of
from engine.intake.survey import Survey
from engine.intake.weights import Weights
from engine.poverty.portfolio.indicators import TITLES, Lines, burden, cost_gap, indicators, lines_of
from engine.poverty.portfolio.money import Money, Purse
from engine.poverty.portfolio.settings import RiskSettings
from engine.problems import Finding, amount, counted
from engine.selection.groups import groups_of

EVERYONE = "All households"
WHAT_IF_PREFIX = "what_if_"
_INDEPENDENT_OF_PRICES = ["income_low", "income_high", "eligible"]
_WORDS = {"eligible": ("not eligible", "uncertain", "eligible")}


@dataclass(frozen=True, eq=False)
class Risk:
    """A price shock is a what-if. It moves the shares and the means, which say so, but no household's figures."""

    survey: Survey
    purse: Purse
    settings: RiskSettings

    @cached_property
    def money(self) -> Money:
        answers = {name: Aligned.of(self.survey.columns[name]) for name in self.purse.names}
        return self.purse.money(answers, self.survey.rows)

    @cached_property
    def lines(self) -> Lines:
        return lines_of(self.money, self._weights.main)

    @cached_property
    def _what_if_money(self) -> Money:
        return self._apply_price_shock(self.money)

    @cached_property
    def _what_if_lines(self) -> Lines:
        return lines_of(self._what_if_money, self._weights.main) if self.settings.price_shock else self.lines

    @cached_property
    def table(self) -> pd.DataFrame:
        """Every household, in the file's order. `rank` is by the lower bound of burden, from the highest."""
        table = pd.DataFrame({"id": self.survey.names}).join(self._rows(self.money))
        if "burden_low" in table:
            order = table.dropna(subset="burden_low").sort_values(
                ["burden_low", "burden_high", "spend"], ascending=False
            )
            table["rank"] = pd.Series(np.arange(1, len(order) + 1), order.index, "Int64")
        return table

    def for_others(self, given: Mapping[str, Aligned], rows: int) -> pd.DataFrame:
        """Households outside the survey, against the survey's medians."""
        return self._rows(self.purse.money(given, rows))

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self.shares().drop(columns="group")

    def shares(self, by: str | None = None) -> pd.DataFrame:
        """The weighted share that surely, and that possibly, meets each indicator, among those for whom it is known.

        Medians are always the whole survey's, and are found again under each replicate weight.
        """
        weights = self._weights
        names, group = groups_of(self.survey, by) if by else ([EVERYONE], np.zeros(self.survey.rows, int))
        keys, flags = self._flags(self._what_if_lines)
        known, shares = np.nan_to_num(flags[::2] * 0 + 1), _means(flags, weights.main, group, len(names))
        if weights.replicates is None:
            errors = np.array(
                [[weights.mean(np.where(group == at, one, np.nan))[1] for at in range(len(names))] for one in flags]
            )
        else:
            again = np.array(
                [
                    _means(self._flags(lines_of(self._what_if_money, one))[1], one, group, len(names))
                    for one in weights.replicates
                ]
            )
            errors = np.sqrt(weights.variance(shares, np.where(np.isnan(again), shares, again)))
        rows = [
            (
                name,
                key,
                TITLES[key],
                int(known[place, group == at].sum()),
                *shares[2 * place : 2 * place + 2, at],
                *errors[2 * place : 2 * place + 2, at],
            )
            for at, name in enumerate(names)
            for place, key in enumerate(keys)
        ]
        columns = ["group", "indicator", "title", "households", "share_low", "share_high", "error_low", "error_high"]
        table = pd.DataFrame(rows, columns=columns).dropna(subset="share_low").reset_index(drop=True)
        return self._label_price_shock(table)

    @cached_property
    def means(self) -> pd.DataFrame:
        values = {"Spend": self._what_if_money.spend}
        if self.survey.kwh is not None:
            values["kWh"] = self.survey.kwh.sum(axis=1)
        least, most = cost_gap(self._what_if_money, self._what_if_lines)
        values["Cost gap, where there surely is one"] = np.where(least > 0, least, np.nan)
        values |= {"Cost gap over all households, at least": least, "Cost gap over all households, at most": most}
        rows = [(name, *self._weights.mean(one)) for name, one in values.items()]
        return self._label_price_shock(pd.DataFrame(rows, columns=["measure", "mean", "error"]).dropna(subset="mean"))

    @property
    def currency(self) -> str:
        return currency_of(" ".join([*self.purse.spend, *(self.purse.income.texts if self.purse.income else ())]))

    @property
    def headline(self) -> str:
        shares = self.summary.set_index("indicator")
        opening = self._what_if_opening

        def share(key: str) -> str:
            return " to ".join(dict.fromkeys(f"{shares[bound][key]:.0%}" for bound in ("share_low", "share_high")))

        if "above_10" in shares.index:
            return f"{opening}{share('above_10')} of households spend over a tenth of their income on energy."
        if "half_median" in shares.index:
            return f"{opening}{share('half_median')} of households spend under half the median; burdens need an income."
        return "The indicators need each household's spend on energy, and most need its income."

    @property
    def findings(self) -> tuple[Finding, ...]:
        findings, money = list(self.purse.findings), self.money
        for what, values, used in (
            ("spend", money.spend, self.purse.spend),
            ("income", money.income_low, self.purse.income),
        ):
            if used and (count := int(np.isnan(values).sum())):
                findings.append(
                    Finding(f"unknown-{what}", f"The {what} of {counted(count, 'household')} is unknown, not zero.")
                )
        weighted = f"Shares are weighted by {self._weights.name}." if self.survey.weights else "Shares are unweighted."
        return (*findings, Finding("risk-weights", f"{weighted} {self._weights.errors}"))

    def sentence(self, row: pd.Series) -> str:
        """One household's burden, from its row of a table."""
        if pd.isna(row.get("burden_low")):
            return "Its energy burden is not known: that needs its income and its spend."
        return f"It spends {self._format_burden(row, prefix='')}."

    def format_what_if(self, row: pd.Series) -> str:
        """Return one household's burden under the price shock, or an empty string if there is none."""
        if pd.isna(row.get(f"{WHAT_IF_PREFIX}burden_low")):
            return ""
        return f"{self._what_if_opening}it would spend {self._format_burden(row, prefix=WHAT_IF_PREFIX)}."

    def _format_burden(self, row: pd.Series, prefix: str) -> str:
        bounds = (row[f"{prefix}burden_low"], row[f"{prefix}burden_high"])
        low, high = ("all" if bound >= 1 else f"{bound:.1%}" for bound in bounds)
        if low == high:
            span = low
        elif high == "all":
            span = f"at least {low}"
        else:
            span = f"{low} to {high}" if bounds[0] else f"up to {high}"
        verdict = {"yes": "above", "no": "within", "uncertain": "perhaps above"}[row[f"{prefix}above_10"]]
        spend = f"{self.currency}{amount(row[f'{prefix}spend'])}"
        return f"{spend} a year on energy: {span} of its income, {verdict} the 10% line"

    @property
    def _what_if_opening(self) -> str:
        shock = self.settings.price_shock
        return f"With prices {abs(shock):.0%} {'higher' if shock > 0 else 'lower'}, " if shock else ""

    def _label_price_shock(self, table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(price_shock=self.settings.price_shock) if self.settings.price_shock else table

    @property
    def _weights(self) -> Weights:
        return self.survey.weights or Weights("", np.ones(self.survey.rows))

    def _apply_price_shock(self, money: Money) -> Money:
        return replace(money, spend=money.spend * (1 + self.settings.price_shock))

    def _flags(self, lines: Lines) -> tuple[list[str], Floats]:
        found = indicators(self._what_if_money, lines, self.settings.limits)
        return list(found), np.array(
            [np.where(one.known, flags, np.nan) for one in found.values() for flags in (one.surely, one.possibly)]
        )

    def _rows(self, money: Money) -> pd.DataFrame:
        table = self._compute_indicators(money, self.lines)
        if not self.settings.price_shock:
            return table
        what_if = self._compute_indicators(self._apply_price_shock(money), self._what_if_lines)
        what_if = what_if.drop(columns=_INDEPENDENT_OF_PRICES, errors="ignore")
        return self._label_price_shock(table).join(what_if.add_prefix(WHAT_IF_PREFIX))

    def _compute_indicators(self, money: Money, lines: Lines) -> pd.DataFrame:
        (low, high), (least, most) = burden(money), cost_gap(money, lines)
        columns: dict[str, object] = {"spend": money.spend, "income_low": money.income_low}
        columns |= {
            "income_high": np.where(np.isinf(money.income_high), np.nan, money.income_high),
            "burden_low": low,
            "burden_high": high,
        }
        for key, one in indicators(money, lines, self.settings.limits).items():
            words = pd.Series([*_WORDS.get(key, ("no", "uncertain", "yes")), None], dtype="str")
            columns[key] = words.array[np.where(one.known, one.surely.astype(int) + one.possibly, -1)]
        return pd.DataFrame(columns | {"gap_low": least, "gap_high": most}).dropna(axis=1, how="all")


def _means(flags: Floats, weights: Floats, group: Ints, groups: int) -> Floats:
    met, known = (
        np.array([np.bincount(group, weights * one, groups) for one in each])
        for each in (np.nan_to_num(flags), ~np.isnan(flags))
    )
    return np.where(known > 0, met / np.maximum(known, 1e-300), np.nan)
