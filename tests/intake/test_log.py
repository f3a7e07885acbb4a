import numpy as np
import pandas as pd
import pytest

from engine import InputError, LogOptions
from engine.intake.log import is_log
from engine.intake.meters import resolution, unit_in
from engine.intake.table import read_source
from tests.support import as_bytes, finding, planted, planted_log, session_with_log

LOG = planted_log(20)


@pytest.mark.parametrize(
    "spelling",
    [
        "%d/%m/%Y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d.%m.%y %H:%M:%S",
        "%Y-%m-%dT%H:%M:%S.000Z",
        "%a, %d %b %Y %H:%M",
        "%Y%m%d %H:%M",
    ],
)
def test_times_read_the_same_in_any_spelling(spelling):
    log = session_with_log(LOG.assign(time=LOG["time"].dt.strftime(spelling))).log
    assert (log.times.local == LOG["time"]).all()
    assert (log.step_seconds, log.unit) == (3600, "Wh")


def test_separate_date_and_clock_columns_and_counted_times():
    seconds = (LOG["time"] - pd.Timestamp(0)).dt.total_seconds().astype(int)
    split = LOG.assign(time=LOG["time"].dt.strftime("%H:%M"), date=LOG["time"].dt.date)
    for frame in (
        split,
        LOG.assign(time=seconds),
        LOG.assign(time=1000 * seconds),
        LOG.assign(time=25569 + seconds / 86400),
    ):
        log = session_with_log(frame).log
        assert (log.times.local == LOG["time"]).all()
        assert [one.name for one in log.sensors] == ["damp", "dice", "temperature"]


def test_dates_that_no_row_decides_are_asked_about():
    frame = LOG[: 24 * 10].assign(time=LOG["time"].dt.strftime("%d/%m/%Y %H:%M"))
    with pytest.raises(InputError, match="day-first or month-first"):
        session_with_log(frame)
    assert session_with_log(frame, dates="day-first").log.span[1] == pd.Timestamp("2024-01-10 23:00")


def test_a_register_gives_its_rises_whatever_the_order_of_the_rows():
    log = session_with_log(LOG.assign(use_wh=1000 + LOG["use_wh"].cumsum())[::-1]).log
    assert log.use[log.in_order].tolist() == LOG["use_wh"][1:].tolist()


def test_the_repeated_autumn_hour_counts_twice_and_a_repeated_row_once():
    log = session_with_log(pd.concat([LOG, LOG[5:6], LOG[9:10].assign(use_wh=77)])).log
    assert log.use[log.in_order].sum() == LOG["use_wh"].sum() + 77
    assert finding(log, "repeated-times")


def test_sub_meters_costs_and_copies_of_the_use_are_no_sensors():
    extra = {"lights": LOG["dice"] // 10, "cost": LOG["use_wh"] * 0.002 + LOG["dice"], "x7": LOG["use_wh"] * 3}
    assert finding(session_with_log(LOG.assign(**extra)).log, "derived-columns").columns == ("cost", "lights", "x7")


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (LOG.drop(columns="time"), "needs a column of dates"),
        (LOG[:50], "at least 100"),
        (LOG.assign(use_wh=5), "same use at every moment"),
        (LOG.assign(gas_kwh=LOG["dice"]), "use_wh or gas_kwh"),
        (pd.concat([LOG, LOG.assign(use_wh=LOG["use_wh"] + 5)]), "one building"),
        (LOG.assign(time=["2024-02-31 10:00", *LOG["time"][1:]]), "2024-02-31"),
    ],
)
def test_a_log_that_cannot_serve_says_why(frame, words):
    with pytest.raises(InputError, match=words):
        session_with_log(frame)


def test_a_survey_with_dates_of_interview_is_no_log():
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.arange(600) * 2 // 3, "D")
    survey = planted().assign(id=[f"H{at}" for at in range(600)], date=days)
    assert [is_log(read_source(as_bytes(one)), LogOptions()) for one in (LOG, survey, planted())] == [
        True,
        False,
        False,
    ]


def test_units_and_resolutions():
    names = ["Use (Wh)", "energy_kWh", "Power (kW)", "load W", "MWh", "Watt-hours", "Appliances"]
    assert [unit_in(name) for name in names] == ["Wh", "kWh", "kW", "W", "MWh", "Wh", None]
    assert [resolution(np.array(one)) for one in ([60.0, 50, 230], [0.25, 1.75], [1.001, 0.4], [0.0, 100])] == [
        10,
        0.25,
        0.001,
        100,
    ]


def test_a_registers_false_zero_adds_no_use_and_whole_hours_serve_as_a_clock():
    register = (100_000 + LOG["use_wh"].cumsum()).mask(LOG.index == 200, 0)
    log = session_with_log(LOG.assign(use_wh=register, time=LOG["time"].dt.date, hour=LOG["time"].dt.hour + 1)).log
    assert np.nansum(log.use) == LOG["use_wh"].drop([0, 200, 201]).sum()
    assert (log.times.local == LOG["time"]).all()
