"""A ranked list of households to contact for one purpose, each with its reasons."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from engine.arrays import Flags, Ints
from engine.intake.survey import Survey
from engine.problems import Finding, InputError, amount, counted, deduplicate_findings, select_warnings
from engine.service.control_group import mark_control_households
from engine.service.settings import ContactSettings

if TYPE_CHECKING:
    from engine.outprofiled.results import OutProfiled
    from engine.poverty.portfolio.households import Portfolio
    from engine.recommender.households import HouseholdRecommender

# Findings that are no warnings, but say who a list protects or how it is priced.
_DECISIVE_CODES = ("support-columns", "no-support-columns", "no-age", "price", "no-price")


@dataclass(frozen=True, eq=False)
class Candidates:
    """`rows` are in the survey, best first. `describe` gives some of them their figures and `reasons`.

    `findings` are those of the analyses that ranked them.
    """

    rows: Ints
    describe: Callable[[Ints], pd.DataFrame]
    summary: Callable[[pd.DataFrame], str]
    findings: tuple[Finding, ...]


@dataclass(frozen=True, eq=False)
class Contacts:
    """The index of `table` is the households' rows in the survey. `control` has the same columns."""

    table: pd.DataFrame
    control: pd.DataFrame
    headline: str
    findings: tuple[Finding, ...]

    @property
    def both(self) -> pd.DataFrame:
        """One table, with a column `group` if there is a control group."""
        if self.control.empty:
            return self.table
        both = pd.concat([self.table, self.control])
        both.insert(0, "group", ["contact"] * len(self.table) + ["control: do not contact"] * len(self.control))
        return both


def contact_list(
    survey: Survey, candidates: Candidates, settings: ContactSettings, excluded: Sequence[str], seed: int
) -> Contacts:
    """Take the best `settings.size` candidates of the contact group, and the best `settings.control` of the other."""
    findings = select_warnings(survey.findings)
    findings += [finding for finding in candidates.findings if finding.warning or finding.code in _DECISIVE_CODES]
    is_excluded = survey.id_index.among(excluded)
    if len(excluded):
        left_out = counted(int(is_excluded.sum()), "household")
        findings.append(Finding("excluded-ids", f"Left out {left_out}, from a list of {counted(len(excluded), 'id')}."))

    rows = candidates.rows[~survey.names.iloc[candidates.rows].duplicated().to_numpy()]
    rows = rows[~is_excluded[rows]]
    is_control = mark_control_households(survey.names.iloc[rows], settings.size, settings.control, seed)
    if is_control.all():
        raise InputError("no-candidates", "No household suits this purpose.")
    is_listed = np.where(is_control, is_control.cumsum() <= settings.control, (~is_control).cumsum() <= settings.size)
    if is_listed.sum() < settings.size + settings.control:
        findings.append(_describe_short_list(is_control, settings))
    rows = rows[is_listed]
    is_control = is_control[is_listed]
    if is_control.any():
        held_back = counted(int(is_control.sum()), "household")
        message = f"Held back {held_back} as a control group, drawn at random from their ids and the seed {seed}."
        findings.append(Finding("control-group", message))

    table = candidates.describe(rows).set_axis(rows)
    table.insert(0, "id", survey.names.iloc[rows])
    table.insert(0, "rank", np.arange(1, len(rows) + 1))
    contacted = table[~is_control]
    subject = "this household" if len(contacted) == 1 else f"these {len(contacted):,} households"
    headline = f"Contact {subject}: {candidates.summary(contacted)}."
    return Contacts(contacted, table[is_control], headline, tuple(deduplicate_findings(findings)))


def _describe_short_list(is_control: Flags, settings: ContactSettings) -> Finding:
    message = f"Only {counted(len(is_control), 'household')} suit this purpose"
    if settings.control:
        message += f", and the draw puts {is_control.sum():,} of them in the control group"
    return Finding("short-list", f"{message}.", warning=True)


def for_assistance(portfolio: Portfolio) -> Candidates:
    """Rank a loss of supply first, then any reported hardship, then any other need, and then those who reported none.

    Within each of those groups the order is by the chance of hardship, and then by the energy burden.
    """
    needs = portfolio.needs
    estimates = portfolio.table.reindex(columns=["probability", "burden_low", "burden_high"]).astype(float)
    rows = np.flatnonzero(needs.support | estimates.notna().any(axis=1))
    if not len(rows):
        raise InputError("no-hardship", "A list for assistance needs answers about hardship, or incomes and spend.")
    priorities = pd.DataFrame(
        {
            "disconnected": needs.disconnected,
            "hardship": portfolio.hardship.labels.reported if portfolio.hardship else False,
            "need": needs.support,
        }
    ).join(estimates)
    ranked = priorities.iloc[rows].sort_values(priorities.columns.tolist(), ascending=False, kind="stable")

    def describe(rows: Ints) -> pd.DataFrame:
        reasons = []
        for row, figures in zip(rows.tolist(), portfolio.table.iloc[rows].to_dict("records"), strict=True):
            standing = portfolio.describe(pd.Series(figures), row)
            need = standing.need if standing.reports_need else ""
            burden = standing.burden if pd.notna(figures.get("burden_low")) else ""
            sentences = (need, burden, standing.eligibility, standing.chance, standing.reasons)
            reasons.append(" ".join(filter(None, sentences)))
        table = estimates.iloc[rows].dropna(axis=1, how="all").assign(reasons=reasons)
        table.insert(0, "reported", needs.support[rows])
        return table

    def summarize(listed: pd.DataFrame) -> str:
        reporting_count = int(listed["reported"].sum())
        is_all_hardship = priorities["hardship"][listed.index].sum() == reporting_count
        need = "hardship" if is_all_hardship else "hardship or a medical need"
        if reporting_count == len(listed):
            return f"all reported {need}"
        if not reporting_count:
            return "none reported a need, but they are the likeliest to be in hardship"
        other_count = len(listed) - reporting_count
        return f"{reporting_count:,} reported {need}, and {other_count:,} more are the likeliest to be in hardship"

    return Candidates(ranked.index.to_numpy(), describe, summarize, (*needs.findings, *portfolio.findings))


def for_efficiency(flags: OutProfiled, advice: HouseholdRecommender) -> Candidates:
    """A large gap to the target may only mean a large home, so the rank is by the excess over expected use."""
    from engine.recommender.advice import Outcome

    scores, figures = flags.scores, advice.figures
    excess = scores.actual - scores.expected
    rows = np.flatnonzero((figures["outcome"] == Outcome.SAVE) & (excess > 0))

    def describe(rows: Ints) -> pd.DataFrame:
        own = {"actual": scores.actual, "expected": scores.expected, "excess_kwh": excess}
        own |= {"excess_cost": excess * flags.prices.per_kwh, "target": figures["target"].to_numpy()}
        opening = (f"It uses {amount(one)} kWh more than homes with such answers." for one in excess[rows].tolist())
        reasons = [" ".join(both) for both in zip(opening, advice.advice(rows), strict=True)]
        return pd.DataFrame({name: one[rows] for name, one in own.items()}).dropna(axis=1).assign(reasons=reasons)

    def summary(listed: pd.DataFrame) -> str:
        cost = f", costing about {flags.prices.money(listed['excess_cost'].sum())}" if "excess_cost" in listed else ""
        return f"together they use {amount(listed['excess_kwh'].sum())} kWh more than expected{cost}"

    ranked_rows = rows[np.argsort(-excess[rows], kind="stable")]
    return Candidates(ranked_rows, describe, summary, (*flags.findings, *advice.findings))


def for_meter_check(flags: OutProfiled) -> Candidates:
    from engine.outprofiled.results import flagged_list

    def describe(rows: Ints) -> pd.DataFrame:
        table = flagged_list(flags.survey, flags.explainer, None, rows)
        return table[["direction", "actual", "expected", "score", "mark", "reasons"]]

    def summary(listed: pd.DataFrame) -> str:
        above = int((listed["direction"] == "above").sum())
        return f"{above:,} are far above what their answers suggest, and {len(listed) - above:,} far below"

    return Candidates(flags.scores.ranked, describe, summary, flags.findings)
