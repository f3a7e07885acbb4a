"""Histories that do not cover every month, and seasons with regular zeros."""

import numpy as np
import pandas as pd
import pytest

from engine import ForecastSettings, ReadingOptions, Session
from engine.forecast.annual import interpolate_pattern
from engine.forecast.results import Basis
from tests.forecast.test_forecast import session_of, weather
from tests.support import as_bytes

MONTHS = pd.date_range("2021-01-01", periods=48, freq="MS", name="month")
KWH_PER_THERM = 29.3071
GAS_HEADER_LINE_COUNT = 6


def compute_heating_kwh(months):
    """A planted season: 54 kWh a day in January and 6 in July."""
    return pd.Series((30 + 24 * np.cos(2 * np.pi * (months.month - 1) / 12)) * months.days_in_month, months)


def load_monthly(kwh):
    """Load a series, or a frame with one column a home, that is indexed by month."""
    frame = pd.DataFrame(kwh).rename(columns={0: "home"})
    bills = frame.set_axis(frame.index.strftime("%Y-%m")).melt(var_name="id", value_name="kwh", ignore_index=False)
    session = Session()
    session.load_readings(as_bytes(bills.dropna().rename_axis("month").reset_index()))
    return session


@pytest.mark.parametrize("start", range(14))
def test_any_eleven_gas_bills_forecast_a_year_of_heating(real_data, start):
    lines = real_data("bills/national_grid_gas_bills.csv").read_bytes().splitlines(keepends=True)
    bills = lines[:GAS_HEADER_LINE_COUNT] + lines[GAS_HEADER_LINE_COUNT + start :][:11]
    session = Session()
    session.load_readings(b"".join(bills), options=ReadingOptions(dates="month-first"))
    result = session.forecast()
    # The file's two years add up to 508 and 528 therms.
    assert result.total().kwh == pytest.approx(518 * KWH_PER_THERM, rel=0.12)
    assert np.isnan(result.accuracy["coverage"])
    assert "held" not in result.verdict


@pytest.mark.parametrize("month_count", range(3, 15))
@pytest.mark.parametrize("start", [1, 5, 9])
def test_every_window_forecasts_the_months_it_informs_and_no_others(start, month_count):
    truth = compute_heating_kwh(MONTHS)
    result = load_monthly(truth[start : start + month_count]).forecast()
    total = result.total()
    future = truth[start + month_count :][:12]
    expected = future if month_count >= 10 else future.iloc[[0, *range(12 - month_count, 12)]]
    assert total.ahead["time"].tolist() == expected.index.tolist()
    # The first month is extrapolated, so only the others are determined by the readings.
    assert total.ahead["mean"][1:].tolist() == pytest.approx(expected[1:].tolist(), rel=0.1)
    assert result.table()["mean"].notna().sum() == len(expected)


def test_omitted_months_are_named_in_every_output():
    result = load_monthly(compute_heating_kwh(MONTHS[9:16])).forecast()
    total = result.total()
    assert "8 of the next 12 months (May 2022 and Oct 2022 to Apr 2023)" in total.headline
    (warning,) = [finding.message for finding in result.findings if finding.warning]
    for text in (warning, total.note, total.budget_sentence(9000, in_money=False)):
        assert "Jun 2022 to Sep 2022" in text
    assert result.table()["basis"][1:5].tolist() == [Basis.NO_SEASON] * 4


def test_interpolation_restores_a_peak_inside_the_gap():
    pattern = 1 + 0.8 * np.cos(2 * np.pi * (np.arange(12) - 0.5) / 12)
    filled, log_std = interpolate_pattern(np.where(np.arange(12) < 2, np.nan, pattern))
    assert filled == pytest.approx(pattern, rel=0.04)
    assert (log_std > 0).tolist() == [True] * 2 + [False] * 10


def test_a_short_history_borrows_the_season_of_homes_with_partial_years():
    truth = compute_heating_kwh(MONTHS)
    homes = pd.DataFrame({"early": 2 * truth[:9], "late": 3 * truth[6:17], "new": truth[13:17]})
    total = load_monthly(homes).forecast().total("new")
    assert total.ahead["mean"].tolist() == pytest.approx(truth[17:29].tolist(), rel=0.05)


@pytest.mark.parametrize(("first_month", "month_count", "is_winter_forecast"), [(26, 7, True), (29, 3, False)])
def test_temperatures_supply_the_winter_only_if_the_readings_include_heating(
    first_month, month_count, is_winter_forecast
):
    temperature = weather(pd.date_range("2021-01-01", "2024-12-31"))
    daily_kwh = 5 + 4 * (15.5 - temperature.set_index("date")["temp"]).clip(lower=0)
    truth = daily_kwh.resample("MS").sum()
    session = load_monthly(truth[first_month : first_month + month_count])
    session.load_temperature(as_bytes(temperature))
    january_kwh = session.forecast().table().set_index("time").loc["2024-01-01", "mean"]
    assert january_kwh == pytest.approx(truth["2024-01-01"] if is_winter_forecast else np.nan, rel=0.15, nan_ok=True)


def test_temperatures_without_normals_do_not_cancel_the_season():
    truth = compute_heating_kwh(MONTHS)
    session = load_monthly(truth[:19])
    session.load_temperature(as_bytes(weather(pd.date_range("2022-01-01", "2022-07-31"))))
    result = session.forecast()
    assert result.total().kwh == pytest.approx(truth[19:31].sum(), rel=0.03)
    assert [finding.code for finding in result.findings if finding.warning] == ["no-temperature"]


@pytest.mark.parametrize(("day_count", "expected_day_count"), [(120, 31 + 120), (320, 365)])
def test_daily_readings_of_under_a_year_keep_their_season(day_count, expected_day_count):
    days = pd.date_range("2021-01-01", periods=day_count + 365, name="date")
    truth = pd.Series(30 + 24 * np.cos(2 * np.pi * (days.day_of_year - 15) / 365), days)
    readings = truth[:day_count] * np.random.default_rng(0).uniform(0.85, 1.15, day_count)
    total = session_of(readings.to_frame("kwh")).forecast(ForecastSettings(365)).total()
    assert len(total.ahead) == expected_day_count
    assert total.kwh == pytest.approx(truth[total.ahead["time"]].sum(), rel=0.08)


@pytest.mark.parametrize("offset", [0, -400], ids=["zero-in-summer", "export-in-summer"])
def test_a_summer_without_use_does_not_lower_the_winter(offset):
    truth = compute_heating_kwh(MONTHS).mask(MONTHS.month.isin([6, 7, 8, 9]), 0) + offset
    total = load_monthly(truth[:21]).forecast().total()
    assert total.ahead["mean"].tolist() == pytest.approx(truth[21:33].tolist(), abs=40)


@pytest.mark.parametrize("model", ["blend", "level", "pooled", "arima", "hybrid"])
@pytest.mark.parametrize("active_weekdays", [(0, 1, 2, 3, 4), (5, 6), (2,)])
def test_regular_zero_days_do_not_bias_the_total(model, active_weekdays):
    days = pd.date_range("2024-04-08", periods=140, name="date")
    kwh = np.isin(days.day_of_week, active_weekdays) * np.random.default_rng(1).normal(7, 0.2, len(days))
    total = session_of(pd.DataFrame({"kwh": kwh}, days)).forecast(ForecastSettings(model=model)).total()
    assert total.kwh == pytest.approx(7 * 4 * len(active_weekdays), rel=0.04)
    assert (total.ahead["mean"] > 0).tolist() == total.ahead["time"].dt.day_of_week.isin(active_weekdays).tolist()


@pytest.mark.parametrize("seed", range(16))
def test_random_gaps_zeros_and_exports_give_finite_ordered_forecasts(seed):
    rng = np.random.default_rng(seed)
    is_daily = seed % 4 == 0
    shape = (rng.integers(10, 200) if is_daily else rng.integers(3, 30), rng.integers(1, 5))
    kwh = rng.lognormal(3, 1, shape) * (rng.random(shape) > rng.uniform(0, 0.8)) - rng.choice([0, 0, 15], shape[1])
    kwh[1:-1][rng.random(shape)[1:-1] < 0.15] = np.nan
    times = pd.date_range("2021-03-01", periods=len(kwh), freq="D" if is_daily else "MS", name="date")
    frame = pd.DataFrame(kwh.round(2), times).add_prefix("H")
    result = (session_of(frame) if is_daily else load_monthly(frame)).forecast(ForecastSettings(36))
    total = result.total()
    assert np.isfinite(total.ahead[["forecast", "low", "high", "mean"]]).all(axis=None)
    assert total.ahead["forecast"].between(total.ahead["low"], total.ahead["high"]).all()
    assert result.table()["mean"].sum() == pytest.approx(total.kwh, abs=1e-3)
    assert "nan" not in total.headline + result.verdict
