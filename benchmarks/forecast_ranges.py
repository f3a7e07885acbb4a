"""Coverage of monthly prediction intervals, and totals of households without readings, on held-out London homes."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from benchmarks.measure import heading, real, row
from engine import ForecastSettings, Session
from engine.forecast.results import Forecast

MONTHLY_FILE = "london/monthly_1000homes_long.csv.gz"
TRIAL_FILE = "london/daily_2012_2014_trial_wide.csv.gz"
HOUSEHOLDS_FILE = "london/informations_households.csv"
MIN_METERED_SHARE = 0.9
MAX_PANEL_HOMES = 400
SINGLE_HOME_COUNT = 80
# Forecast origins by months of history. The readings end in February 2014, and few start before 2012.
ORIGINS = {
    7: ("2012-11", "2013-02", "2013-05", "2013-08"),
    12: ("2013-03", "2013-05", "2013-07", "2013-10"),
    24: ("2013-12", "2014-01", "2014-02"),
}
SPLIT_COUNT = 12


@cache
def load_held_out_homes() -> pd.DataFrame:
    """Return monthly kWh, one column a home, of the homes of both London files that played no part in tuning."""
    bills = pd.read_csv(real(MONTHLY_FILE), parse_dates=["month"])
    metered_share = bills["complete_days"] / bills["days_in_month"]
    bills["kwh"] = bills["kwh_complete_days"] / metered_share.where(metered_share >= MIN_METERED_SHARE)
    monthly = bills.pivot_table(index="month", columns="LCLid", values="kwh", dropna=False)
    days = pd.read_csv(real(TRIAL_FILE), index_col=0, parse_dates=True)
    by_month = days.drop(columns=monthly.columns, errors="ignore").resample("MS")
    day_counts = pd.DatetimeIndex(by_month.size().index).days_in_month.to_numpy()[:, None]
    trial = (by_month.mean() * day_counts).where(by_month.count() >= MIN_METERED_SHARE * day_counts)
    return monthly.iloc[:, 1::2].join(trial).rename_axis(index="month", columns=None)


def select_history(kwh: pd.DataFrame, origin: str, month_count: int) -> pd.DataFrame:
    """Return the `month_count` months before `origin`, for the homes that have all of them."""
    return kwh[kwh.index < origin].tail(month_count).dropna(axis=1)


def forecast_months(history: pd.DataFrame, survey: pd.DataFrame | None = None) -> Forecast:
    months = pd.DatetimeIndex(history.index).strftime("%Y-%m")
    bills = history.set_axis(months).melt(var_name="id", value_name="kwh", ignore_index=False)
    session = Session()
    session.load_readings(bills.to_csv().encode())
    if survey is not None:
        session.load(survey.to_csv(index=False).encode(), require_usable=False)
    return session.forecast(ForecastSettings(period="month"))


def compare_with_actual(results: Sequence[Forecast], kwh: pd.DataFrame) -> pd.DataFrame:
    """Return the forecast rows that have a later reading, with `actual` and `is_covered`."""
    actual = kwh.rename_axis("time").melt(var_name="id", value_name="actual", ignore_index=False).reset_index()
    table = pd.concat([result.table() for result in results]).merge(actual).dropna(subset=["actual", "forecast"])
    return table.assign(is_covered=table["actual"].between(table["low"], table["high"]))


def iter_group_totals(kwh: pd.DataFrame, origin: str, split_count: int) -> Iterator[dict[str, object]]:
    """Hide the readings of a random half of the homes, and compare their totals with the next twelve months."""
    history = select_history(kwh, origin, 12)
    actual = kwh.loc[origin:, history.columns].head(12).dropna(axis=1).sum()
    households = pd.read_csv(real(HOUSEHOLDS_FILE)).set_index("LCLid")[["Acorn_grouped", "stdorToU"]]
    for seed in range(split_count):
        ids = np.random.default_rng(seed).permutation(actual.index)[:MAX_PANEL_HOMES]
        metered_ids, hidden_ids = np.array_split(ids, 2)
        survey = households.loc[ids].rename_axis("id").assign(metered=np.where(np.isin(ids, hidden_ids), "no", "yes"))
        result = forecast_months(history[metered_ids], survey.reset_index())
        groups = {"All homes without readings": {"metered": "no"}, "All homes with readings": {"metered": "yes"}}
        selections = [*groups.items(), ("Everyone", {})]
        selections += [
            ("One ACORN group without readings", {"metered": "no", "Acorn_grouped": group})
            for group in ("Affluent", "Comfortable", "Adversity")
        ]
        totals = [
            (title, result.total(where=where), survey.index[(survey[list(where)] == pd.Series(where)).all(axis=1)])
            for title, where in selections
        ]
        totals += [("One home without readings", result.total(home), pd.Index([home])) for home in hidden_ids[:50]]
        totals += [("One home with readings", result.total(home), pd.Index([home])) for home in metered_ids[:50]]
        for title, total, member_ids in totals:
            actual_kwh = actual[member_ids].sum()
            yield {
                "title": title,
                "kwh": total.kwh,
                "actual": actual_kwh,
                "is_covered": total.range[0] <= actual_kwh <= total.range[1],
                "is_surprise": not 0.01 <= total.chance_over(actual_kwh) <= 0.99,
            }


def run() -> None:
    kwh = load_held_out_homes()
    heading("Months of history", "From", "Homes", "Together: held", "Reported", "Each alone: held")
    for month_count, origins in ORIGINS.items():
        for origin in origins:
            history = select_history(kwh, origin, month_count)
            history = history.sample(min(MAX_PANEL_HOMES, history.shape[1]), axis=1, random_state=0)
            together = forecast_months(history)
            alone = [forecast_months(history[[home]]) for home in history.columns[:SINGLE_HOME_COUNT]]
            reported = together.accuracy["coverage"]
            row(
                str(month_count),
                origin,
                str(history.shape[1]),
                f"{compare_with_actual([together], kwh)['is_covered'].mean():.0%}",
                "none" if np.isnan(reported) else f"{reported:.0%}",
                f"{compare_with_actual(alone, kwh)['is_covered'].mean():.0%}",
            )

    heading("A year's total", "Forecast over actual", "In the 80% range", "Chance under 1% or over 99%")
    totals = pd.DataFrame(iter_group_totals(kwh, "2013-03", SPLIT_COUNT))
    for title, group in totals.groupby("title", sort=False):
        ratio = group["kwh"].sum() / group["actual"].sum()
        row(str(title), f"{ratio:.2f}", f"{group['is_covered'].mean():.0%}", f"{group['is_surprise'].mean():.0%}")
