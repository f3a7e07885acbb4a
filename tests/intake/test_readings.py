import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import InputError, ReadingOptions, Session
from tests.support import as_bytes, finding, planted, session_with

ONE_DAY = np.timedelta64(1, "D")
DAYS = np.arange("2024-03-01", "2024-04-01", dtype="datetime64[D]")
LONG = pd.DataFrame({"id": np.repeat(["007", "7"], 31), "date": np.tile(DAYS, 2), "kwh": np.arange(62) % 9 + 0.5})


def read(source, **options):
    return Session().load_readings(as_bytes(source), options=ReadingOptions(**options))


def by_day(source, days=DAYS, **options):
    return read(source, **options).daily_use(days)


def test_long_and_both_wide_layouts_give_the_same_days():
    expected, wide = LONG["kwh"].to_numpy().reshape(2, 31), LONG.pivot(index="date", columns="id", values="kwh")
    by_heading = wide.T.rename(columns=lambda day: f"kWh {day:%d/%m/%Y}").reset_index()
    european = (
        LONG.assign(date=LONG["date"].dt.strftime("%d.%m.%Y"))[::-1]
        .sort_values("id", kind="stable")
        .to_csv(sep=";", decimal=",", index=False)
    )
    for source in (
        LONG,
        wide.reset_index(),
        by_heading,
        f"Export of use\n\n{european}",
        LONG.assign(kwh=LONG["kwh"] * 1000).rename(columns={"kwh": "Use (Wh)"}),
    ):
        readings = read(source)
        assert readings.ids == ("007", "7")
        assert readings.daily_use(DAYS) == pytest.approx(expected)


def test_a_gap_is_unknown_a_copy_counts_once_and_a_correction_stands():
    frame = pd.concat([LONG.drop(9), LONG[:1], LONG[1:2].assign(kwh=99.5)])
    use = by_day(frame)[0]
    assert (use[0], use[1], np.isnan(use).sum(), np.isnan(use[9])) == (0.5, 99.5, 1, True)
    assert {one.code for one in read(frame).findings} == {"gaps", "repeated-rows", "repeated-times"}


@pytest.mark.parametrize("spelling", ["%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M:%S%z"])
@pytest.mark.parametrize(("first", "hours"), [("2024-03-30", [24, 23, 24]), ("2024-10-26", [24, 25, 24])])
def test_clock_changes_give_days_of_23_and_25_hours(spelling, first, hours):
    times = pd.date_range(first, periods=2 * sum(hours), freq="30min", tz="Europe/London")
    frame = pd.DataFrame({"time": times.strftime(spelling), "kwh": 0.5})
    assert by_day(frame, np.datetime64(first) + np.arange(3) * ONE_DAY)[0].tolist() == hours
    assert finding(read(frame), "clock-change")


def test_a_day_with_a_few_readings_missing_is_scaled_and_one_with_many_is_unknown():
    frame = pd.DataFrame({"time": pd.date_range("2024-03-01", periods=3 * 144, freq="10min"), "power (W)": 500}).drop(
        [5, 6, *range(150, 220)]
    )
    assert by_day(frame, DAYS[:3])[0] == pytest.approx([12, np.nan, 12], nan_ok=True)


def test_a_register_gives_the_use_between_its_readings():
    frame = pd.DataFrame({"date": DAYS[[0, 1, 2, 4]], "kwh": [1000, 1012, 1025, 1045]})
    assert by_day(frame, DAYS[:5])[0] == pytest.approx([12, 13, 10, 10, np.nan], nan_ok=True)
    assert by_day(frame, DAYS[:1], register=False)[0, 0] == 1000


@given(st.lists(st.tuples(st.integers(28, 35), st.integers(0, 900)), min_size=2, max_size=14), st.booleans())
def test_bills_newest_first_keep_their_total_and_are_spread_over_their_days(bills, inclusive):
    lengths, kwh = np.array(bills).T
    edges = np.datetime64("2023-01-17") + np.append(0, lengths.cumsum()) * ONE_DAY
    frame = pd.DataFrame({"From": edges[:-1], "To": edges[1:] - int(inclusive) * ONE_DAY, "Usage (kWh)": kwh})[::-1]
    use = by_day(frame, np.arange(edges[0], edges[-1] + 3 * ONE_DAY), register=False)[0]
    assert use == pytest.approx([*np.repeat(kwh / lengths, lengths), *[np.nan] * 3], nan_ok=True)


def test_a_month_that_is_partly_covered_is_scaled_by_its_days():
    frame = {
        "home": "A",
        "month": ["2024-01", "2024-02", "2024-03"],
        "kwh": [310, 200, 30],
        "complete_days": [31, 20, 3],
    }
    assert by_day(frame, np.arange("2024-01", "2024-04", dtype="datetime64[M]"))[0] == pytest.approx(
        [10, 10, np.nan], nan_ok=True
    )


def test_gas_and_electricity_are_never_added():
    rows = pd.concat(
        [LONG.assign(fuel="Electric", units="kWh"), LONG.assign(fuel="Natural gas", units="therms")]
    ).rename(columns={"kwh": "usage"})
    columns = LONG.rename(columns={"kwh": "electricity kWh"}).assign(**{"gas therms": LONG["kwh"]})
    for source in (rows, columns):
        assert read(source).kwh.sum() == LONG["kwh"].sum()
        assert finding(read(source), "two-fuels").warning
        assert read(source, fuel="gas").kwh.sum() == pytest.approx(29.3071 * LONG["kwh"].sum())


def test_the_real_bills_load_with_their_totals(real_data):
    path = real_data("bills/national_grid_gas_bills.csv")
    gas, raw = Session().load_readings(path), pd.read_csv(path, skiprows=5)
    assert (gas.fuel, gas.kwh.sum(), str(gas.span[0])) == (
        "gas",
        pytest.approx(29.3071 * raw["USAGE"].sum()),
        "2020-10-02",
    )
    assert gas.days.sum() == (gas.span[1] - gas.span[0]).astype(int) + 1
    path = real_data("bills/electric_hourly_2011.xml")
    electric, values = Session().load_readings(path), re.findall(r"</timePeriod>\s*<value>(\d+)", path.read_text())
    assert electric.kwh.sum() == pytest.approx(sum(map(int, values)) / 1000)
    assert electric.kwh[0] == pytest.approx(sum(map(int, values[:24])) / 1000)
    assert "2011-03-13 and 2011-11-06" in finding(electric, "clock-change").message


def entry(content, **links):
    tags = "".join(f'<link rel="{relation}" href="{address}"/>' for relation, address in links.items())
    return f"<entry>{tags}<content>{content}</content></entry>"


def feed(*meters, doctype=""):
    """Each meter is its reading type's fields and a value. All the types come first, so only links can pair them."""
    entries = [
        entry(f"<e:ReadingType>{kind}</e:ReadingType>", self=f"Type/{at}") for at, (kind, _) in enumerate(meters)
    ]
    period = "<e:timePeriod><e:duration>86400</e:duration><e:start>1709251200</e:start></e:timePeriod>"
    for at, (_, value) in enumerate(meters):
        reading = f"<e:IntervalReading>{period}<e:value>{value}</e:value></e:IntervalReading>"
        entries.append(entry("<e:MeterReading/>", self=f"Meter/{at}", related=f"Type/{at}"))
        entries.append(entry(f"<e:IntervalBlock>{reading}</e:IntervalBlock>", self=f"Meter/{at}/IntervalBlock/1"))
    spaces = 'xmlns="http://www.w3.org/2005/Atom" xmlns:e="http://naesb.org/espi"'
    return f'<?xml version="1.0"?>{doctype}<feed {spaces}>{"".join(entries)}</feed>'


def test_green_button_units_multipliers_and_directions():
    kind = "".join(f"<e:{tag}>{{}}</e:{tag}>" for tag in ("uom", "powerOfTenMultiplier", "flowDirection")).format
    xml = feed((kind(72, 3, 1), 12), (kind(72, 0, 19), 5000), (kind(169, -3, 1), 2000))
    assert (read(xml).kwh.tolist(), read(xml, fuel="gas").kwh.tolist()) == ([12], [pytest.approx(2 * 29.3071)])
    for broken in (xml[:300], feed((kind(72, 0, 1), "&a;"), doctype='<!DOCTYPE feed [<!ENTITY a "1">]>'), feed()):
        with pytest.raises(InputError, match="XML"):
            read(broken)


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (LONG.drop(columns="date"), "column of dates"),
        (LONG.drop(columns="id"), "which column is the id"),
        (LONG.assign(kitchen_kwh=1.5), "kwh or kitchen_kwh"),
        (LONG.assign(units="litres"), "litres"),
    ],
)
def test_readings_that_cannot_be_settled_say_why(frame, words):
    with pytest.raises(InputError, match=words):
        read(frame)


def test_readings_give_a_survey_its_year_of_consumption_scaled_by_the_seasons():
    survey = planted(60).assign(id=[f"H{at}" for at in range(60)])
    season = 1 + 0.6 * np.cos(np.arange(12) * np.pi / 6)
    bills = pd.DataFrame(np.outer(survey["kwh"], season / 12), columns=[f"2023-{month:02d}" for month in range(1, 13)])
    bills.iloc[0, 3:] = bills.iloc[1, 1:] = np.nan
    bills.insert(0, "id", [*survey["id"][:-1].str.lower(), "stranger"])
    session = Session()
    session.load_readings(as_bytes(bills), options=ReadingOptions(unit="kWh"))
    joined = session.load(as_bytes(survey.drop(columns="kwh")))
    expected = survey["kwh"].mask(survey.index.isin([1, 59]))
    assert joined.kwh[:, 0] == pytest.approx(expected.to_numpy(), rel=0.002, nan_ok=True)
    assert [one.message for one in joined.findings if one.code == "unmatched-ids"] == [
        "1 id in the survey and not in the readings: H59.",
        "1 id in the readings and not in the survey: stranger.",
    ]
    assert session.profiles().sizes.sum() == 58
    other = session_with(planted(60).assign(id=[f"X{at}" for at in range(60)]))
    other.load_readings(as_bytes(bills))
    with pytest.raises(InputError, match="No id of the readings"):
        other.use_readings()


ONE = LONG[:31].drop(columns="id")
USE, REST = ONE["kwh"], ONE.drop(columns="kwh")


@pytest.mark.parametrize(
    "frame",
    [
        ONE.assign(household_id=1001),
        REST.assign(**{"Usage (kWh)": USE, "Demand (kW)": 3.5, "Average daily usage": 4.5}),
        REST.assign(**{"Peak kWh": USE / 4, "Off-peak kWh": USE * 0.75, "Total kWh": USE}),
        REST.assign(**{"Day kWh": USE / 4, "Night kWh": USE * 0.75}),
        REST.assign(**{"Delivered kWh": USE, "Received kWh": 2.5}),
        ONE.assign(**{"Unit rate": "28p"}),
        pd.concat([ONE.assign(direction="import"), ONE.assign(direction="export", kwh=2.0)]),
        pd.concat([ONE.assign(rate="Day", kwh=USE / 4), ONE.assign(rate="Night", kwh=USE * 0.75)]),
        pd.concat([ONE.assign(type="Electric", units="kWh"), ONE.assign(type="Water", units="gallons", kwh=70)]),
        ONE.assign(year=2024, month=3, day=ONE["date"].dt.day).drop(columns="date"),
        ONE.assign(due=ONE["date"] + pd.Timedelta(days=21))[["due", "date", "kwh"]],
    ],
)
def test_what_stands_beside_one_homes_use_is_neither_added_to_it_nor_another_home(frame):
    assert by_day(frame) == pytest.approx(USE.to_numpy()[None])


@pytest.mark.parametrize(
    ("columns", "first"),
    [
        ({"start date": ["2022-01-15", "2022-02-15", "2022-03-15"]}, "2022-01-15"),
        ({"month": ["Jan-22", "Feb-22", "Mar-22"]}, "2022-01-01"),
        ({"period": ["01/01/2022 - 01/31/2022", "02/01/2022 - 02/28/2022", "03/01/2022 - 03/31/2022"]}, "2022-01-01"),
        ({"week ending": ["2023-01-08", "2023-01-15", "2023-01-22"]}, "2023-01-02"),
    ],
)
def test_a_period_starts_where_its_column_says(columns, first):
    readings = read(columns | {"kwh": [300, 310, 318]})
    assert (str(readings.span[0]), readings.kwh.sum()) == (first, 928)


def test_a_meter_that_changes_its_step_and_homes_with_any_name_and_costs_in_pence():
    hours, halves = (
        pd.date_range(DAYS[0], periods=24 * 20, freq="h"),
        pd.date_range(DAYS[20], periods=48 * 5, freq="30min"),
    )
    frame = pd.DataFrame({"time": [*hours, *halves], "kwh": [1.0] * len(hours) + [0.5] * len(halves)})
    assert by_day(frame, DAYS[:25])[0] == pytest.approx(24, rel=0.03)
    names = ("Smith", "Temple", "Price", "Flat 2 W", "Bill")
    assert read(REST.assign(**dict.fromkeys(names, USE))).kwh.sum() == 5 * USE.sum()
    assert read(ONE.assign(**{"Cost (p)": 25 * USE})).prices() == pytest.approx([0.25])
