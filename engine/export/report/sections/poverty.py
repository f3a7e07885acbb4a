"""The report's section on fuel poverty."""

from functools import partial

import numpy as np
import pandas as pd

from engine.charts import poverty as poverty_charts
from engine.export.report.content import Chart, Gathered, Section
from engine.export.report.small_cells import blank_rows, has_small_cell, merge_adjacent_rows
from engine.poverty.portfolio.hardship import Hardship
from engine.poverty.portfolio.households import Portfolio
from engine.poverty.portfolio.risk import Risk
from engine.problems import InputError, listing
from engine.service.results import required

_SHARE_COLUMNS = ("households", "share_low", "share_high", "error_low", "error_high")
# The indicators that `Risk.headline` quotes, in its order of preference.
_HEADLINE_INDICATORS = ("above_10", "half_median")


def build_poverty_section(title: str, analyses: Gathered, suppress: bool) -> Section:
    result = required(analyses.results.portfolio)
    risk = result.risk
    hardship = result.hardship
    if risk.summary.empty and not hardship:
        raise InputError("no-spend", risk.headline)
    headlines = []
    omissions = []
    charts = dict[str, Chart]()
    tables = dict[str, pd.DataFrame]()
    if not risk.summary.empty:
        withheld = _find_small_indicators(risk) if suppress else []
        is_withheld = risk.summary["indicator"].isin(withheld)
        headlines.append(_get_indicator_headline(risk, withheld))
        if withheld:
            titles = listing(list(risk.summary["title"][is_withheld]), len(withheld))
            omissions.append(f"These indicators are withheld, as they would reveal a small group: {titles}.")
        if not is_withheld.all():
            charts["The share that meets each indicator"] = partial(
                poverty_charts.shares, risk.summary[~is_withheld], "title"
            )
        tables["Indicators"] = blank_rows(risk.summary, is_withheld, _SHARE_COLUMNS).drop(columns="indicator")
        tables["Means"] = _suppress_means(risk, withheld) if suppress else risk.means
    if hardship:
        verdict = hardship.verdict
        if hardship.model().is_useful:
            calibration = hardship.calibration()
            reach = hardship.reach()
            if suppress:
                if has_small_cell(_count_outcomes(calibration)[-1]):
                    verdict = _describe_prevalence(hardship)
                calibration = _merge_tenths(calibration)
                reach = _build_reach(calibration)
                omissions.append("Tenths by chance of hardship are merged where needed, in the table and the chart.")
            charts["Households in hardship reached by contacting the top N"] = partial(poverty_charts.reach, reach)
            tables["Calibration"] = calibration
        headlines.append(verdict)
    return Section(
        title=title,
        finding=" ".join(headlines),
        method=_describe_method(result),
        omissions=omissions,
        charts=charts,
        tables=tables,
        notes=result.findings,
        rows=lambda: {"Risk": result.table},
    )


def _describe_method(result: Portfolio) -> str:
    risk = result.risk
    sentences = []
    if not risk.summary.empty:
        has_income = not np.isnan(risk.money.income_low).all()
        sentences.append(f"Indicators come from {'income and spend' if has_income else 'spend alone'}.")
        if (risk.money.income_low < risk.money.income_high).any():
            sentences.append("Income is in bands, so a share has a lower and an upper bound.")
        if risk.settings.price_shock:
            sentences.append(f"They are a what-if, with all spend changed by {risk.settings.price_shock:+.0%}.")
    if result.hardship:
        sentences.append("Boosted trees give the chance of hardship, each household by a model that never saw it.")
    weights = risk.survey.weights
    sentences.append(f"Population shares are weighted by {weights.name}." if weights else "No figure is weighted.")
    return " ".join(sentences)


def _find_small_indicators(risk: Risk) -> list[str]:
    return [name for name in risk.summary["indicator"] if has_small_cell(risk.table[name].value_counts())]


def _get_indicator_headline(risk: Risk, withheld: list[str]) -> str:
    quoted_indicator = next((name for name in _HEADLINE_INDICATORS if name in set(risk.summary["indicator"])), None)
    if quoted_indicator in withheld:
        return "The main indicator's share is withheld, as it would reveal a small group."
    return risk.headline


def _suppress_means(risk: Risk, withheld: list[str]) -> pd.DataFrame:
    """The cost gaps are means over the households with a low income and a high cost."""
    measures = risk.means["measure"]
    is_withheld = measures.str.startswith("Cost gap") & ("low_income_high_cost" in withheld)
    for measure, values in (("Spend", risk.money.spend), ("kWh", risk.survey.kwh)):
        if values is not None and has_small_cell(pd.DataFrame(values).notna().all(axis=1).sum()):
            is_withheld |= measures == measure
    return blank_rows(risk.means, is_withheld, ["mean", "error"])


def _describe_prevalence(hardship: Hardship) -> str:
    return (
        f"{hardship.prevalence[0]:.0%} of households report hardship. Their other answers predict it with an AUC of "
        f"{hardship.model().fitted.auc:.3f} on unseen households."
    )


def _count_outcomes(calibration: pd.DataFrame) -> np.ndarray:
    """Return the counts with and without hardship, of shape (row_count, 2)."""
    reported_counts = (calibration["reported"] * calibration["households"]).round().astype(int)
    return np.column_stack([reported_counts, calibration["households"] - reported_counts])


def _merge_tenths(calibration: pd.DataFrame) -> pd.DataFrame:
    rows = []
    for _, tenths in calibration.groupby(merge_adjacent_rows(_count_outcomes(calibration))):
        household_count = tenths["households"].sum()
        reported_share = np.average(tenths["reported"], weights=tenths["households"])
        rows.append(
            {
                "tenth": " to ".join(dict.fromkeys(tenths["tenth"].iloc[[0, -1]])),
                "households": household_count,
                "predicted": np.average(tenths["predicted"], weights=tenths["households"]),
                "reported": reported_share,
                "error": np.sqrt(reported_share * (1 - reported_share) / household_count),
            }
        )
    return pd.DataFrame(rows)


def _build_reach(calibration: pd.DataFrame) -> pd.DataFrame:
    """The reach curve at the groups of `calibration` only, since a finer curve's steps are small cells."""
    counts = _count_outcomes(calibration)[::-1]
    contacted = np.append(0, counts.sum(axis=1).cumsum())
    reached = np.append(0, counts[:, 0].cumsum())
    return pd.DataFrame(
        {"contacted": contacted, "by_model": reached, "at_random": contacted * reached[-1] / contacted[-1]}
    )
