"""Forecasts for every household, and what they add up to for one, a group or all."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.batch import Progress, silent
from engine.circumstances.settings import check_price
from engine.forecast.annual import MONTH_COUNT
from engine.forecast.backtest import Backtest
from engine.forecast.panel import Panel
from engine.forecast.ranges import COVERAGE, Calibration, calibrate, measure_coverage
from engine.forecast.settings import TITLES
from engine.forecast.totals import T_QUANTILE, Total, format_periods
from engine.intake.ids import Ids
from engine.intake.readings.readings import Readings
from engine.intake.survey import Survey
from engine.problems import Finding, InputError, counted, listing
from engine.selection.groups import matching

__all__ = ["Basis", "Forecast", "Outlook", "Total"]

# Survey warnings about consumption and weights, which a forecast does not use.
UNRELATED_SURVEY_CODES = frozenset({"choose-target", "no-target", "no-consumption", "bad-weight", "no-weight"})
MIN_REPORTING_SHARE = 0.25  # share of a group's use that must have readings for its past total to be shown


class Basis(StrEnum):
    HISTORY = "its history"
    OLD = "old readings"
    CONSTANT = "readings that never change"
    SHORT = "a few readings"
    ANSWERS = "its answers and similar homes"
    NOTHING = "none: no usable readings or answers"
    NO_SEASON = "none: no readings from this time of year"


@dataclass(frozen=True, kw_only=True, eq=False)
class Outlook:
    """Every household's forecast in kWh, as arrays of shape (household_count, horizon).

    Attributes
    ----------
    total_reach : array of shape (household_count,); half the width of the interval of each household's sum.
    is_supported : array of shape (horizon,); False for a period whose season is unknown. Its forecasts are NaN.
    """

    median: Floats
    low: Floats
    high: Floats
    mean: Floats
    total_reach: Floats
    basis: pd.Series
    is_supported: Flags


@dataclass(frozen=True, eq=False)
class Forecast:
    """`rows` gives each household's row in the survey, or -1."""

    readings: Readings
    panel: Panel
    outlook: Outlook
    backtest: Backtest
    calibration: Calibration
    survey: Survey | None
    rows: Ints
    seed: int
    notes: tuple[Finding, ...]
    _compared: list[pd.DataFrame] = field(default_factory=list)

    @property
    def period(self) -> str:
        return "day" if self.panel.unit == "D" else "month"

    @property
    def findings(self) -> tuple[Finding, ...]:
        findings = list(self.notes)
        if len(self._omitted_times):
            message = (
                f"{self._omission_sentence} Add readings from that time of year, from any home. A year of "
                "outdoor temperatures can also help."
            )
            findings.insert(0, Finding("unknown-season", message, warning=True))
        counts = self.outlook.basis.value_counts().drop(Basis.HISTORY, errors="ignore")
        if len(counts):
            bases = listing([f"{count:,} ({name})" for name, count in counts.items()])
            message = f"Forecasts not from a full history: {bases}."
            findings.append(Finding("basis", message, warning=Basis.NOTHING in counts))
        return tuple(findings)

    def collect_findings(self, readings: Readings) -> list[Finding]:
        """Return the findings of `readings`, the warnings of the joined survey, and the forecast's own findings.

        `readings` is a parameter because a cached forecast may come from another file with the same content.
        """
        survey_findings = self.survey.findings if self.survey else ()
        survey_warnings = [
            replace(finding, message=f"In the survey: {finding.message}")
            for finding in survey_findings
            if finding.warning and finding.code not in UNRELATED_SURVEY_CODES
        ]
        return [*readings.findings, *survey_warnings, *self.findings]

    def table(self, price_per_kwh: float | None = None) -> pd.DataFrame:
        """Return one row for each household and period of the horizon, with NaN where there is no forecast.

        `forecast` is the median and `low` to `high` an 80% interval. `mean` sums to the totals, and `cost` prices it.
        """
        outlook = self.outlook
        home_indices, steps = np.indices(outlook.mean.shape).reshape(2, -1)
        basis = pd.Series(outlook.basis.array[home_indices])
        return pd.DataFrame(
            {
                "id": pd.array(self.readings.ids, "str")[home_indices],
                "time": self._times[self.panel.past :][steps],
                "forecast": outlook.median.ravel().round(6),
                "low": outlook.low.ravel().round(6),
                "high": outlook.high.ravel().round(6),
                "cost": (outlook.mean.ravel() * self.prices(price_per_kwh)[home_indices]).round(4),
                "basis": basis.where(outlook.is_supported[steps], str(Basis.NO_SEASON)),
                "mean": outlook.mean.ravel().round(6),
            }
        )

    def prices(self, price_per_kwh: float | None = None) -> Floats:
        """The price given, or else each household's own from its bills, or the others' median."""
        check_price(price_per_kwh)
        own = np.full(len(self.readings.ids), price_per_kwh) if price_per_kwh else self._own_prices
        return own if np.isnan(own).all() else np.where(np.isnan(own), np.nanmedian(own), own)

    @cached_property
    def accuracy(self) -> dict[str, float]:
        """Errors on the later origins; empty without a backtest. `coverage` is NaN if it cannot be measured."""
        test = self.backtest
        if not test.later:
            return {}
        # Origins with under a year of history test little but the next month, so they do not measure later ranges.
        if self.period == "month" and test.later[-1].origin < MONTH_COUNT and self._has_untested_steps:
            coverage = np.nan
        else:
            calibration = calibrate(test.earlier, test.weights, self.panel, int(self.outlook.is_supported.sum()))
            coverage = measure_coverage(test.later, test.weights, calibration)
        return test.figures(lambda trial: trial.forecast(test.weights)) | {
            "naive_wape": test.figures(lambda trial: trial.forecast({"naive": 1}))["wape"],
            "coverage": coverage,
        }

    @property
    def verdict(self) -> str:
        accuracy = self.accuracy
        test = self.backtest
        blend = listing(
            [f"{weight:.0%} {TITLES[name]}" if weight < 1 else TITLES[name] for name, weight in test.weights.items()]
        )
        if not accuracy or np.isnan(accuracy["wape"]):
            return (
                "The history is too short, or too flat, for a backtest, so the ranges are usual ones. "
                f"Forecaster: {blend}."
            )
        tested_span = counted(self._tested_step_count, self.period)
        if np.isnan(accuracy["coverage"]):
            coverage = f"There are too few past errors to say how often the {COVERAGE:.0%} ranges hold."
        elif self._has_untested_steps:
            coverage = f"That far ahead, the {COVERAGE:.0%} ranges held {accuracy['coverage']:.0%}."
        else:
            coverage = f"The {COVERAGE:.0%} ranges held {accuracy['coverage']:.0%}."
        return (
            f"From {counted(len(test.later), 'past origin')}, up to {tested_span} ahead, "
            f"a household's {self.period} was out by {accuracy['wape']:.0%} of use, against "
            f"{accuracy['naive_wape']:.0%} for repeating the last season. {coverage} Forecaster: {blend}."
        )

    def comparison(self, progress: Progress = silent) -> pd.DataFrame:
        if not self._compared:
            self._compared.append(self.backtest.comparison(self.seed, progress))
        return self._compared[0]

    def total(
        self, household: object = None, where: Mapping[str, str] | None = None, price_per_kwh: float | None = None
    ) -> Total:
        """One household by its id, those who gave some answers, as in `{"heating": "Gas; Oil"}`, or everyone."""
        outlook = self.outlook
        selected_homes = self._select_homes(household, where)
        homes = selected_homes[~np.isnan(outlook.total_reach[selected_homes])]
        if not len(homes):
            raise InputError("no-forecast", "There is no forecast: no such household has usable readings or answers.")
        cells = np.ix_(homes, np.flatnonzero(outlook.is_supported))
        means = outlook.mean[cells]
        is_from_answers = outlook.basis.to_numpy()[homes] == Basis.ANSWERS
        if len(homes) == 1:
            who = f"household {self.readings.ids[homes[0]]}".replace("household household", "the household")
            notes = [f"It is forecast from {outlook.basis[homes[0]]}."]
            median, low, high = (figure[cells][0] for figure in (outlook.median, outlook.low, outlook.high))
            total_half_width = float(outlook.total_reach[homes[0]])
        else:
            who = f"these {len(homes):,} households"
            notes = ["Past use is scaled up where some have no reading."]
            half_widths, total_half_width = self._compute_group_half_widths(homes, is_from_answers)
            median = means.sum(axis=0)
            low = np.maximum(median - half_widths, np.minimum(outlook.low[cells], 0).sum(axis=0))
            high = median + half_widths
        if excluded_count := len(selected_homes) - len(homes):
            notes.append(f"This leaves out {counted(excluded_count, 'household')} with too little to forecast from.")
        if len(self._omitted_times):
            notes.append(self._omission_sentence)

        kwh = float(means.sum())
        magnitudes = np.abs(means).sum(axis=1) + 1e-9
        prices = self.prices(price_per_kwh)[homes]
        costs = prices @ means
        if kwh * costs.sum() > 0:
            price = float(costs.sum() / kwh)
        else:
            # No use, no price, or exports that cancel the imports: cost over kWh is not a price.
            price = float(np.average(prices, weights=magnitudes))
            costs = price * means.sum(axis=0)
        times = self._times[self.panel.past :][outlook.is_supported]
        return Total(
            who=who,
            past=self._sum_past_use(homes, magnitudes),
            ahead=pd.DataFrame(
                {"time": times, "forecast": median, "low": low, "high": high, "cost": costs, "mean": means.sum(axis=0)}
            ),
            kwh=kwh,
            reach=total_half_width,
            price_per_kwh=price,
            currency=self.readings.currency,
            period=self.period,
            note=" ".join(notes),
            omitted_times=self._omitted_times,
            is_lognormal=bool(is_from_answers.any() and (means >= 0).all() and kwh > 0),
        )

    def _select_homes(self, household: object, where: Mapping[str, str] | None) -> Ints:
        if household is not None:
            return self._ids.find(household, "has the id")[:1]
        if not where:
            return np.arange(len(self.rows))
        if self.survey is None:
            raise InputError("no-survey", "A group by answers needs a survey.")
        # Row -1, a household that is not in the survey, selects the appended False.
        return np.flatnonzero(np.append(matching(self.survey, where), False)[self.rows])

    def _compute_group_half_widths(self, homes: Ints, is_from_answers: Flags) -> tuple[Floats, float]:
        """Return half the interval of the group's sum in each supported period, and over all of them.

        Three variances add: the households' independent errors, the error that all share, such as a cold month, and
        the sampling error of the regression on answers, which all households that depend on it share.
        """
        outlook = self.outlook
        cells = np.ix_(homes, np.flatnonzero(outlook.is_supported))
        means = outlook.mean[cells]
        total_half_widths = outlook.total_reach[homes]
        varying_kwh = means[total_half_widths > 0].sum(axis=0)

        # The regression knows this group from about its share of the households that have a history.
        training_count = max((self.panel.has_history & (self.rows >= 0)).sum() * len(homes) / len(self.rows), 1)
        regression_half_width = total_half_widths[is_from_answers].sum() / np.sqrt(training_count)
        regression_kwh = means[is_from_answers].sum(axis=0)
        regression_shares = regression_kwh / max(regression_kwh.sum(), 1e-9)

        period_components = [
            np.linalg.norm(outlook.high[cells] - outlook.low[cells], axis=0) / 2,
            T_QUANTILE * self.calibration.common_error[outlook.is_supported] * varying_kwh,
            regression_half_width * regression_shares,
        ]
        total_components = [
            np.linalg.norm(total_half_widths),
            T_QUANTILE * self.calibration.common_total_error * varying_kwh.sum(),
            regression_half_width,
        ]
        return np.linalg.norm(period_components, axis=0), float(np.linalg.norm(total_components))

    def _sum_past_use(self, homes: Ints, weights: Floats) -> pd.DataFrame:
        """Sum each past period, scaled up by the share of `weights` that belongs to households without a reading."""
        kwh = self.panel.use[homes] * self.panel.days[: self.panel.past]
        reporting_share = weights @ ~np.isnan(kwh) / weights.sum()
        actual = np.nansum(kwh, axis=0) / np.where(reporting_share >= MIN_REPORTING_SHARE, reporting_share, np.nan)
        return pd.DataFrame({"time": self._times[: self.panel.past], "actual": actual})

    @property
    def _tested_step_count(self) -> int:
        """How far ahead the later origins of the backtest have readings to compare with."""
        return 1 + max(int(np.nonzero(~np.isnan(trial.actual))[1].max()) for trial in self.backtest.later)

    @property
    def _has_untested_steps(self) -> bool:
        return bool(self.outlook.is_supported[self._tested_step_count :].any())

    @property
    def _omitted_times(self) -> pd.DatetimeIndex:
        return self._times[self.panel.past :][~self.outlook.is_supported]

    @property
    def _omission_sentence(self) -> str:
        omitted = format_periods(self._omitted_times, self.period)
        return f"There is no forecast for {omitted}, because nothing shows the use at that time of year."

    @cached_property
    def _ids(self) -> Ids:
        return Ids(self.readings.ids)

    @cached_property
    def _own_prices(self) -> Floats:
        return self.readings.prices()

    @property
    def _times(self) -> pd.DatetimeIndex:
        return pd.DatetimeIndex(self.panel.periods.astype("datetime64[s]"))
