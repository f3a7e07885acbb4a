"""Indicators and the chance of hardship together: for the survey, one household, or another file."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from engine.circumstances.needs import Needs
from engine.intake.column import Column, Role
from engine.intake.numbers import DecimalMark
from engine.intake.others import Others
from engine.intake.table import Source, read_source
from engine.poverty.portfolio.hardship import Hardship
from engine.poverty.portfolio.risk import Risk
from engine.problems import Finding, InputError, listing, select_warnings

BANDS = ("low", "raised", "high")
_QUESTIONS_ASKED = 8
_MAX_ANSWERS_NAMED = 2


@dataclass(frozen=True, eq=False, kw_only=True)
class Standing:
    """One household's figures, and a sentence on each topic. A sentence is empty where there is nothing to say."""

    figures: pd.Series
    reports_need: bool
    need: str
    burden: str
    what_if: str
    eligibility: str
    chance: str
    reasons: str

    @property
    def sentences(self) -> tuple[str, ...]:
        """A need that the household reports comes before any estimate."""
        money = (self.burden, self.what_if, self.eligibility)
        opening = (self.need, *money) if self.reports_need else (*money, self.need)
        return tuple(filter(None, (*opening, self.chance, self.reasons)))


@dataclass(frozen=True, eq=False)
class Portfolio:
    """`no_model` says why there is no model of hardship, where one was tried."""

    risk: Risk
    hardship: Hardship | None
    needs: Needs
    no_model: str = ""

    @cached_property
    def table(self) -> pd.DataFrame:
        """`reported` is the outcome that the model learns. `reports_need` counts every hardship and medical need."""
        table = self.risk.table
        if self.needs.support_levels:
            table = table.assign(reports_need=self.needs.support)
        return table.join(self.hardship.table) if self.hardship else table

    @property
    def findings(self) -> tuple[Finding, ...]:
        return (
            *self.risk.findings,
            *select_warnings(self.needs.findings),
            *(self.hardship.findings if self.hardship else ()),
            *[Finding("no-model", self.no_model, warning=True)] * bool(self.no_model),
        )

    @property
    def asked(self) -> list[Column]:
        """A short form: income, spend and size, and then what tells most about hardship."""
        telling = list(map(str, self.hardship.importance.index[:_QUESTIONS_ASKED])) if self.hardship else []
        survey, names = self.risk.survey, dict.fromkeys([*self.risk.purse.names, *telling])
        return [survey.columns[name] for name in names if survey.role(name) is not Role.CONSUMPTION]

    def household(self, household_id: object) -> Standing:
        return self.household_at(int(self.risk.survey.rows_of(household_id)[0]))

    def household_at(self, row: int) -> Standing:
        return self.describe(self.table.iloc[row], row)

    def typed(self, answers: Mapping[str, object], kwh: float | None = None, support: bool = False) -> Standing:
        """For a household outside the survey. `support` says that it reports hardship or a medical need."""
        others = Others.of_answers(answers, self.risk.survey, kwh)
        reports_need = support or bool(self.needs.mark_support(others.given, 1)[0])
        need = "It reports hardship or a medical need: refer it for support." if reports_need else ""
        figures = self.for_others(others).assign(reports_need=reports_need).iloc[0]
        return self._build_standing(figures, need, reports_need)

    def apply(
        self, source: Source, decimal: DecimalMark | None = None, encoding: str | None = None
    ) -> tuple[pd.DataFrame, list[Finding]]:
        """Each row of another file with the survey's column names, and what was done to it."""
        other, fields = read_source(source, encoding), self.hardship.labels.fields if self.hardship else ()
        others, findings = Others.in_table(other, self.risk.survey, decimal)
        names = dict.fromkeys([*self.risk.purse.names, *(one.name for one in fields)])
        if not names.keys() & others.supplied:
            raise InputError("unknown-column", f"The other file has none of the columns in use: {listing([*names])}.")
        table, same = self.for_others(others), others.unchanged
        if same.any():
            own = self.table.iloc[others.known[same]].drop(columns=["id", "rank", "reported"], errors="ignore")
            table = pd.concat([own.set_axis(np.flatnonzero(same)), table[~same]]).sort_index()
        if self.needs.support_levels:
            is_known_need = others.of_survey(self.needs.support.astype(int), 0).astype(bool) & others.unchanged
            table["reports_need"] = self.needs.mark_support(others.given, len(others)) | is_known_need
        table.insert(0, "id", others.ids)
        if self.hardship:
            findings += self.hardship.describe_predictions(table)
        return table, [*other.findings, *findings]

    def for_others(self, others: Others, explain: bool = True) -> pd.DataFrame:
        table = self.risk.for_others(others.given, len(others)).reindex(range(len(others)))
        return table.join(self.hardship.predict(others, explain)) if self.hardship else table

    def bands(self, table: pd.DataFrame) -> pd.Series:
        """Risk in a word, from the chance of hardship or else from the burden. A reported hardship plays no part."""
        own = table.reindex(columns=["probability", "above_6", "above_10"])
        usual, chance = self.hardship.prevalence[0] if self.hardship else np.nan, own["probability"].astype(float)
        cases = [
            (chance >= min(2 * usual, (1 + usual) / 2), 2),
            (chance >= usual, 1),
            (chance.notna(), 0),
            (own["above_10"] == "yes", 2),
            ((own["above_10"] == "uncertain") | (own["above_6"] == "yes"), 1),
            (own["above_10"] == "no", 0),
        ]
        places = np.select([holds for holds, _ in cases], [place for _, place in cases], -1)
        return pd.Series(pd.array([*BANDS, None], "str")[places], table.index)

    def describe(self, figures: pd.Series, row_index: int) -> Standing:
        """Put into words the `figures` of the surveyed household at `row_index`."""
        if self.needs.support[row_index]:
            need = self._format_reported_need(row_index)
        elif pd.notna(figures.get("reported")):
            need = "It did not report hardship."
        else:
            need = ""
        return self._build_standing(figures, need, reports_need=bool(self.needs.support[row_index]))

    def _format_reported_need(self, row_index: int) -> str:
        """Name a loss of supply first, and then the other answers about hardship."""
        if self.hardship and self.hardship.labels.reported[row_index]:
            need = "hardship"
            names = [*self.hardship.labels.answers]
        else:
            need = "hardship or a medical need"
            names = []
        names = list(dict.fromkeys([*self.needs.disconnection_columns, *names, *self.needs.support_levels]))
        answers = self.needs.list_reported_answers(self.risk.survey, row_index, names)
        if not answers:
            return f"It reported {need}, in another row with its id."
        return f"It reported {need}: {listing(answers, _MAX_ANSWERS_NAMED)}."

    def _build_standing(self, figures: pd.Series, need: str, reports_need: bool) -> Standing:
        eligibility = chance = ""
        if pd.notna(figures.get("eligible")):
            eligibility = f"By the income limit it is {figures['eligible']}."
        if pd.notna(figures.get("probability")):
            percentage = f"{figures['probability']:.0%}"
            article = "an" if percentage.startswith(("8", "11%", "18%")) else "a"
            chance = (
                f"Households like it have {article} {percentage} chance of hardship, by a model with an "
                f"AUC of {figures['auc']:.2f}."
            )
        return Standing(
            figures=figures,
            reports_need=reports_need,
            need=need,
            burden=self.risk.sentence(figures),
            what_if=self.risk.format_what_if(figures),
            eligibility=eligibility,
            chance=chance,
            reasons=figures.get("reasons", ""),
        )
