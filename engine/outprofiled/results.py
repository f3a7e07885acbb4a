"""The flagged households, and what a programme manager asks about them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Flags, Ints
from engine.circumstances.prices import Prices
from engine.intake.survey import Survey
from engine.outprofiled.expected import ExpectedUse
from engine.outprofiled.household import Household, open_household
from engine.outprofiled.others import Judge
from engine.outprofiled.reasons import Explainer, Mark
from engine.outprofiled.rules import RuleBook, answer_shares
from engine.outprofiled.scores import Scores
from engine.problems import Finding, InputError, amount
from engine.profiles.classes import Profiles
from engine.selection.groups import grouping, groups_of, matching

DIRECTIONS = {1: "above", -1: "below"}
_Z = 1.96


@dataclass(frozen=True, eq=False)
class OutProfiled:
    """`flagged` lists the flagged households, most unusual first; its index is their rows in the survey."""

    survey: Survey
    profiles: Profiles | None
    explainer: Explainer
    judge: Judge
    flagged: pd.DataFrame
    findings: tuple[Finding, ...]

    @property
    def scores(self) -> Scores:
        return self.explainer.scores

    @property
    def rules(self) -> RuleBook:
        return self.explainer.rules

    @property
    def prices(self) -> Prices:
        return self.explainer.prices

    @property
    def in_kwh(self) -> bool:
        return isinstance(self.scores, ExpectedUse)

    @cached_property
    def sides(self) -> Ints:
        """For each household, 1 or -1 if it is flagged above or below, or else 0."""
        sides = np.zeros(self.survey.rows, np.int8)
        sides[self.flagged.index] = self.scores.side[self.flagged.index]
        return sides

    @property
    def headline(self) -> str:
        above, below = (int((self.sides == side).sum()) for side in DIRECTIONS)
        how = (
            "use far more than their answers suggest"
            if self.in_kwh
            else "are in a higher profile than their answers suggest"
        )
        less = "far less" if self.in_kwh else "in a lower one"
        return f"Of {self.scores.scored.sum():,} households, {above:,} {how}, and {below:,} {less}."

    def summary(self, listed: pd.DataFrame, side: int) -> str:
        """What some of the flagged households, all on one side, come to."""
        marks = listed["mark"].value_counts()
        support = f"Marked for support: {marks.get(Mark.SUPPORT, 0):,} of {len(listed):,}"
        if side < 0:
            hidden = (
                f"Others with a low income, and so possible hidden hardship: {marks.get(Mark.HIDDEN_HARDSHIP, 0):,}"
            )
            return f"Low use may mean a cold home, an empty one, solar panels or a meter fault. {support}. {hidden}."
        saving = listed[listed["mark"] == Mark.SAVING]
        if not self.in_kwh or saving.empty:
            return f"{support}."
        cost = saving["excess_cost"].sum()
        priced = f", costing about {self.prices.money(cost)}" if cost else ""
        excess = f"Those marked for saving use {amount(saving['excess_kwh'].sum())} kWh more than expected{priced}"
        return f"{support}. {excess}."

    def table(self) -> pd.DataFrame:
        """Every household, in the file's order. Those flagged, and those that could not be scored, have reasons."""
        table = standings(self.survey, self.explainer, np.arange(self.survey.rows))
        reasons = self.flagged["reasons"].reindex(table.index, fill_value="")
        unscored = np.flatnonzero(~self.scores.scored)
        reasons.iloc[unscored] = np.array([self.explainer.standing(row) for row in unscored.tolist()], object)
        extra = self.flagged.drop(columns=[*table.columns, "main_reason", "reasons"]).astype({"rank": "Int64"})
        return table.assign(flagged=self.sides != 0, reasons=reasons).join(extra)

    def matching(self, answers: Mapping[str, str]) -> Flags:
        """Mark the households that gave these answers, such as `{"heating": "Gas; Oil", "rooms": "up to 3"}`."""
        return matching(self.survey, answers)

    def rates(self, name: str, among: Flags | None = None) -> pd.DataFrame:
        """The share flagged among those giving each answer, with Wilson's 95% interval."""
        (names, group), counting = groups_of(self.survey, name), self.scores.scored & (True if among is None else among)
        size, above, below = (
            np.bincount(group[counting & mask], minlength=len(names)) for mask in (True, self.sides > 0, self.sides < 0)
        )
        table = pd.DataFrame({"answer": names, "households": size, "above": above, "below": below})[size > 0]
        size, flagged = size[size > 0], (above + below)[size > 0]
        middle = (flagged + _Z**2 / 2) / (size + _Z**2)
        reach = _Z * np.sqrt(flagged * (size - flagged) / size + _Z**2 / 4) / (size + _Z**2)
        return table.assign(rate=flagged / size, low=(middle - reach).clip(0), high=middle + reach)

    def answer_shares(self, name: str) -> pd.DataFrame:
        if self.profiles is None:
            raise InputError("no-profiles", "This survey gives no profiles.")
        return answer_shares(grouping(self.survey, name), self.profiles, self.rules)

    def household(self, household_id: object) -> Household:
        """Open a household by its id. Of several rows with one id, this is the first that is flagged, if any is."""
        return self.household_at(self.row_of(household_id))

    def row_of(self, household_id: object) -> int:
        rows = self.survey.rows_of(household_id)
        return int(rows[(self.sides[rows] != 0).argmax()])

    def household_at(self, row: int) -> Household:
        return open_household(self.survey, self.explainer, row, bool(self.sides[row]))


def standings(survey: Survey, explainer: Explainer, rows: Ints) -> pd.DataFrame:
    return pd.DataFrame({"id": survey.names.iloc[rows], **explainer.figures(rows)})


def flagged_list(survey: Survey, explainer: Explainer, profiles: Profiles | None, rows: Ints) -> pd.DataFrame:
    scores, table = explainer.scores, standings(survey, explainer, rows)
    table.insert(0, "rank", np.arange(1, len(rows) + 1))
    table["direction"] = pd.array([DIRECTIONS[side] for side in scores.side[rows].tolist()], "str")
    table["mark"] = pd.array(explainer.marks(rows), "str")
    if isinstance(scores, ExpectedUse):
        table["excess_kwh"] = excess = scores.actual[rows] - scores.expected[rows]
        table["excess_cost"] = np.where(excess > 0, excess * explainer.prices.per_kwh[rows], np.nan)
        if profiles:
            table["profile"] = np.array([*profiles.names, None])[profiles.labels[rows]]
    reasons = explainer.reasons(rows, flagged=True)
    # The first two sentences say what the other columns do.
    table["main_reason"] = pd.array([" ".join(one[2:3]) for one in reasons], "str")
    return table.assign(reasons=pd.array([" ".join(one) for one in reasons], "str"))
