"""Totals agree with their rows and charts, and their intervals hold on held-out data."""

import numpy as np
import pandas as pd
import pytest

from benchmarks import forecast_ranges
from engine import ForecastSettings
from engine.charts.forecast import outlook
from engine.service.parts import forecast_part
from tests.forecast.test_forecast import homes, session_of


@pytest.fixture(scope="module")
def skewed_session():
    frame = homes(30, noise=0.9)
    survey = pd.DataFrame({"id": [*frame, "unmetered"], "door": ["red", "blue"] * 15 + ["red"]})
    return session_of(frame, survey)


@pytest.fixture
def london_kwh(real_data):
    real_data(forecast_ranges.MONTHLY_FILE)  # skips the test without the data
    return forecast_ranges.load_held_out_homes()


@pytest.mark.parametrize("period", ["day", "month"])
@pytest.mark.parametrize(
    ("selection", "ids"),
    [
        ({"household": "H3"}, ["H3"]),
        ({"household": "unmetered"}, ["unmetered"]),
        ({"where": {"door": "red"}}, [*(f"H{index}" for index in range(0, 30, 2)), "unmetered"]),
        ({}, [*(f"H{index}" for index in range(30)), "unmetered"]),
    ],
)
def test_a_total_is_the_sum_of_its_rows_and_its_chart(skewed_session, period, selection, ids):
    result = skewed_session.forecast(ForecastSettings(period=period))
    total = result.total(**selection, price_per_kwh=0.3)
    rows = result.table(0.3).set_index("id").loc[ids]
    for column, in_money, expected in (("mean", False, total.kwh), ("cost", True, 0.3 * total.kwh)):
        (line,) = [trace for trace in outlook(total, in_money).data if trace.name == "Forecast"]
        sums = [rows[column].sum(), total.ahead[column].sum(), np.nansum(line.y)]
        assert sums == pytest.approx([expected] * 3, rel=1e-4)


def test_the_cards_chart_sums_to_its_headline(skewed_session):
    total = skewed_session.forecast().total("H3")
    future_periods = [period for period in forecast_part(total).periods if period.high is not None]
    assert sum(period.kwh for period in future_periods) == pytest.approx(total.kwh)


def test_homes_without_readings_enter_a_total_at_their_mean():
    levels = np.random.default_rng(0).lognormal(2, 0.8, 200)
    frame = homes(200).iloc[:42] / np.linspace(5, 25, 200) * levels
    ids = [*frame, *(f"N{index}" for index in range(200))]
    survey = pd.DataFrame({"id": ids, "metered": ["yes"] * 200 + ["no"] * 200, "door": ["red", "blue"] * 200})
    total = session_of(frame, survey).forecast().total(where={"metered": "no"})
    # The geometric mean would be exp(-0.8 ** 2 / 2), or 27%, lower.
    assert total.kwh == pytest.approx(28 * levels.sum(), rel=0.05)


def test_a_total_counts_the_homes_that_it_leaves_out():
    total = session_of(homes(3).iloc[:42].assign(empty=np.nan)).forecast().total()
    assert "leaves out 1 household " in total.note


def test_totals_of_held_out_london_homes_are_unbiased_and_in_range(london_kwh):
    totals = pd.DataFrame(forecast_ranges.iter_group_totals(london_kwh, "2013-03", split_count=4))
    groups = totals[totals["title"].str.contains("All homes without|ACORN")]
    assert groups["kwh"].sum() == pytest.approx(groups["actual"].sum(), rel=0.1)
    assert groups["is_covered"].mean() >= 0.7
    assert not groups["is_surprise"].any()


@pytest.mark.parametrize(("month_count", "origin"), [(7, "2013-02"), (12, "2013-03"), (24, "2014-01")])
def test_monthly_ranges_hold_on_later_london_readings(london_kwh, month_count, origin):
    history = forecast_ranges.select_history(london_kwh, origin, month_count).iloc[:, :200]
    together = forecast_ranges.forecast_months(history)
    coverage = forecast_ranges.compare_with_actual([together], london_kwh)["is_covered"].mean()
    assert 0.73 <= coverage <= 0.87
    expected_report = coverage if month_count > 12 else np.nan
    assert together.accuracy["coverage"] == pytest.approx(expected_report, abs=0.07, nan_ok=True)


@pytest.mark.parametrize("month_count", [7, 12, 24])
def test_monthly_ranges_hold_for_london_homes_loaded_alone(london_kwh, month_count):
    results = []
    for origin in forecast_ranges.ORIGINS[month_count]:
        history = forecast_ranges.select_history(london_kwh, origin, month_count)
        history = history.sample(min(20, history.shape[1]), axis=1, random_state=0)
        results += [forecast_ranges.forecast_months(history[[home]]) for home in history]
    assert 0.73 <= forecast_ranges.compare_with_actual(results, london_kwh)["is_covered"].mean() <= 0.87
