from datetime import date

import numpy as np
import pandas as pd
import pytest

from engine import ForecastSettings, InputError, Session
from engine.forecast.results import Basis
from tests.support import as_bytes

DAYS = pd.date_range("2023-01-02", periods=240)
WEEK = np.array([0.9, 0.9, 0.9, 0.9, 0.9, 1.2, 1.3])


def homes(count=40, noise=0.15, seed=0):
    """Each home has a level of its own and busier weekends."""
    rng = np.random.default_rng(seed)
    use = np.outer(WEEK[DAYS.day_of_week], np.linspace(5, 25, count)) * np.exp(rng.normal(0, noise, (len(DAYS), count)))
    return pd.DataFrame(use.round(3), pd.Index(DAYS, name="date"), [f"H{at}" for at in range(count)])


def session_of(wide, survey=None, temperature=None):
    session = Session()
    session.load_readings(as_bytes(wide.reset_index()))
    if survey is not None:
        session.load(as_bytes(survey), require_usable=False)
    if temperature is not None:
        session.load_temperature(as_bytes(temperature))
    return session


def test_a_planted_level_and_week_are_forecast_on_the_right_dates_with_honest_ranges():
    frame = homes(120)
    result = session_of(frame[:-28].drop(DAYS[-31])).forecast()
    table = result.table().merge(
        frame[-28:].reset_index().melt("date", var_name="id"), left_on=["id", "time"], right_on=["id", "date"]
    )
    assert len(table) == 120 * 28
    assert (
        np.abs(result.outlook.median / np.outer(np.linspace(5, 25, 120), WEEK[DAYS[-28:].day_of_week]) - 1).mean()
        < 0.04
    )
    assert table["value"].between(table["low"], table["high"]).mean() == pytest.approx(0.8, abs=0.04)
    assert result.accuracy["wape"] == pytest.approx(0.15 * np.sqrt(2 / np.pi), abs=0.012)
    chances = np.array([result.total(name).chance_over(used) for name, used in frame[-28:].sum().items()])
    assert np.mean((chances > 0.1) & (chances < 0.9)) == pytest.approx(0.8, abs=0.1)


def test_london_homes_beat_autoarima_with_ranges_that_hold(real_data):
    # statsforecast 2.1.1's AutoARIMA on these homes and origins, by benchmarks/forecast.py.
    autoarima = 0.2708
    frame = pd.read_csv(real_data("london/daily_2013_1000homes_wide.csv.gz"), index_col=0, parse_dates=True).iloc[
        :, 900:960
    ]
    session, errors, inside = session_of(frame), [], []
    for origin in (80, 150, 220, 280, 335):
        outlook, actual = (
            session.forecast(ForecastSettings(origin=frame.index[origin].date())).outlook,
            frame[origin : origin + 28].to_numpy().T,
        )
        known = ~np.isnan(actual)
        errors.append(np.abs(outlook.median - actual)[known].sum() / actual[known].sum())
        inside.append(((outlook.low <= actual) & (actual <= outlook.high))[known].mean())
    assert np.mean(errors) <= 0.95 * autoarima
    assert 0.75 <= np.mean(inside) <= 0.85


def weather(days):
    degrees = 10 - 8 * np.cos(2 * np.pi * days.day_of_year / 365) + np.random.default_rng(2).normal(0, 3, len(days))
    return pd.DataFrame({"date": days, "temp": degrees.round(1)})


@pytest.mark.parametrize("model", ["blend", "arima-forest"])
def test_nothing_after_the_origin_changes_a_forecast(model):
    frame, temperature, settings = (
        homes(12),
        weather(pd.date_range("2021-01-01", DAYS[-1])),
        ForecastSettings(origin=DAYS[180].date(), model=model),
    )
    changed, hotter = (
        frame.copy(),
        temperature.assign(temp=temperature["temp"] + 9 * (temperature["date"] >= DAYS[180])),
    )
    changed[180:] *= 7
    one, other = (
        session_of(*tables).forecast(settings).table()
        for tables in ((frame, None, temperature), (changed, None, hotter))
    )
    cut = session_of(frame[:180], None, temperature).forecast(ForecastSettings(model=model)).table()
    pd.testing.assert_frame_equal(one, other)
    pd.testing.assert_frame_equal(one, cut)


def test_later_origins_play_no_part_in_the_blend_or_in_earlier_forecasts():
    frame = homes(12)
    test = session_of(frame).forecast().backtest
    frame[test.later[0].origin :] = frame[test.later[0].origin :][::-1].to_numpy() * 3
    again = session_of(frame).forecast().backtest
    assert again.weights == test.weights
    assert again.later[0].forecast(test.weights) == pytest.approx(test.later[0].forecast(test.weights))


def test_a_pattern_that_repeats_exactly_is_won_by_repeating_it():
    frame = homes(12, noise=0) * np.random.default_rng(0).uniform(0.2, 5, (7, 12))[DAYS.day_of_week]
    assert session_of(frame).forecast().backtest.weights == {"naive": 1.0}


def test_temperature_foresees_the_autumn_by_its_normals():
    temperature = weather(pd.date_range("2021-01-01", "2023-12-31"))
    heating = 1 + 0.15 * (15.5 - temperature.set_index("date")["temp"]).clip(lower=0)
    session = session_of(homes(12).mul(heating[DAYS], axis=0), None, temperature)
    settings, truth = ForecastSettings(90), 15 * 12 * heating[DAYS[-1] + pd.Timedelta(days=1) :][:90].sum()
    assert session.forecast(settings).total().kwh == pytest.approx(truth, rel=0.08)
    session.load_temperature(None)
    assert len(session.forecast(settings).total().ahead) == 31


def test_odd_series_get_sense_or_a_reason_and_stop_nobody():
    frame = homes(3).assign(
        zeros=0.0,
        constant=7.25,
        short=[np.nan] * 237 + [4.0, 6, 5],
        none=np.nan,
        solar=lambda one: one["H0"] - 8,
        gone=lambda one: one["H1"][:100],
    )
    result = session_of(frame).forecast()
    table = result.table().set_index("id")
    assert (table.loc["zeros", ["forecast", "low", "high"]] == 0).all(axis=None)
    assert (table.loc["constant", "forecast"] == 7.25).all()
    assert [table.loc[name, "forecast"].mean() for name in ("short", "solar", "gone", "H2")] == pytest.approx(
        [5.5, -3, 15, 25], rel=0.15
    )
    assert table.loc["none", "forecast"].isna().all()
    assert result.outlook.basis[3:].tolist() == [
        Basis.CONSTANT,
        Basis.CONSTANT,
        Basis.SHORT,
        Basis.NOTHING,
        Basis.HISTORY,
        Basis.OLD,
    ]
    known = table.dropna(subset="forecast")
    assert known["forecast"].between(known["low"], known["high"]).all()
    with pytest.raises(InputError, match="no forecast"):
        result.total("none")


@pytest.mark.parametrize("values", [[0.0] * 60, [3.0] * 60, [4.0, 6, 5], [5.0], [0.0] * 50 + [9.0] + [0.0] * 9])
def test_a_lone_odd_series_is_forecast_near_its_median(values):
    result = session_of(pd.DataFrame({"kwh": values}, pd.Index(DAYS[: len(values)], name="date"))).forecast()
    assert result.outlook.median == pytest.approx(np.median(values), abs=0.3)
    assert result.total().headline
    assert len(result.comparison()) in (0, 11)


def test_a_newcomer_is_forecast_from_its_answers_and_a_group_adds_up():
    frame = homes(80)
    survey = pd.DataFrame(
        {"id": [*frame, "small", "large"], "rooms": [*np.arange(80) // 10 + 1, 2, 7], "door": ["red", "blue"] * 41}
    )
    result = session_of(frame, survey).forecast()
    assert [result.total(name).kwh / 28 for name in ("small", "large")] == pytest.approx([8.7, 21.4], rel=0.12)
    assert result.outlook.basis.iloc[-1] == Basis.ANSWERS
    group = result.total(where={"rooms": "up to 1"}, price_per_kwh=0.3)
    assert group.kwh == pytest.approx(28 * np.linspace(5, 25, 80)[:10].sum(), rel=0.04)
    assert group.chance_over(0.3 * group.kwh, in_money=True) == pytest.approx(0.5)
    assert group.chance_over(group.range[1]) == pytest.approx(0.1)


def test_the_comparison_has_the_papers_rows_and_its_figures_by_hand():
    frame = homes(30)
    result = session_of(frame, pd.DataFrame({"id": list(frame), "rooms": np.arange(30) % 5 + 1})).forecast()
    table = result.comparison().set_index("model")
    assert {"hybrid", "arima", "svr", "tree", "forest", "arima-forest", "hybrid-outliers", "hybrid-no-answers"} < set(
        table.index
    )
    use = frame.to_numpy()
    actual = np.concatenate([use[origin : origin + 28] for origin in (156, 184, 212)]).ravel()
    naive = np.concatenate([np.tile(use[origin - 7 : origin], (4, 1)) for origin in (156, 184, 212)]).ravel()
    errors = np.abs(actual - naive)
    expected = [
        errors.sum() / actual.sum(),
        np.mean(errors / actual),
        np.sqrt(np.mean(errors**2)),
        np.corrcoef(actual, naive)[0, 1],
    ]
    assert table.loc["naive", ["wape", "mape", "rmse", "r"]].tolist() == pytest.approx(expected)
    assert table["wape"].idxmax() == "naive"


def test_a_last_bill_that_runs_a_few_days_into_the_next_month_still_counts():
    ends = pd.date_range("2023-01-04", periods=9, freq=pd.DateOffset(months=1))
    session = Session()
    session.load_readings(
        as_bytes({"start": ends[:-1], "end": ends[1:], "kwh": [300, 280, 310, 290, 305, 295, 300, 620]})
    )
    past = session.forecast().total().past.iloc[-1]
    assert (past["time"], past["actual"]) == (pd.Timestamp("2023-08-01"), pytest.approx((3 * 300 + 28 * 620) / 31))


def test_the_samples_bills_forecast_the_year_that_follows_and_add_up_to_its_survey():
    session = Session()
    session.load_sample()
    surveyed, readings = session.survey.kwh[:, 0], session.load_sample_readings()
    result = session.forecast(ForecastSettings(origin=date(2025, 1, 1)))
    actual = readings.daily_use(result.panel.periods[-12:]) * result.panel.days[-12:]
    assert np.nansum(np.abs(result.outlook.median[: len(actual)] - actual)) / np.nansum(actual) < 0.12
    assert np.nanmedian(np.abs(session.use_readings().kwh[:, 0] / surveyed - 1)) < 0.002
    with pytest.raises(InputError, match="monthly forecasts only"):
        session.forecast(ForecastSettings(period="day"))


def test_zeros_before_moving_in_are_no_season_and_one_bill_is_no_certainty():
    days = pd.Index(pd.date_range("2022-01-01", periods=500), name="date")
    moved = pd.DataFrame({"kwh": np.append(np.zeros(440), 9 + np.arange(60) % 3)}, days)
    assert session_of(moved).forecast(ForecastSettings(31)).total().kwh == pytest.approx(310, rel=0.08)
    assert session_of(moved).forecast(ForecastSettings(366)).total().ahead["mean"].min() > 9
    session = Session()
    session.load_readings(b"start,end,kwh\n2024-01-01,2024-03-31,910\n")
    total = session.forecast().total()
    assert total.range[0] < 0.8 * total.kwh < total.kwh
    # 10 kWh a day in the next month, and in the three that the bill covers.
    assert total.kwh == pytest.approx(10 * (30 + 31 + 28 + 31))
