from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.bestest import EDITIONS, annual_mwh
from engine import Home, InputError, Session
from engine.intake.weather import MONTH_OF_HOUR
from engine.poverty.home.climate import built_in, places
from engine.poverty.home.comfort import adaptive_limits, running_mean
from engine.poverty.home.dwelling import shape_of
from engine.poverty.home.index import assess
from engine.poverty.home.inputs import GLAZING, INSULATION, MASS, SHARED_WALLS
from engine.poverty.home.reading import home_with, typed_fields
from engine.poverty.home.thermal import Element, Zone, simulate
from tests.support import as_bytes, finding

HOMES = Session().homes
EPW = {"Santiago": "CHL_Santiago.855740_TMYx", "London": "London", "Chicago": "Chicago_TMY3", "Denver": "725650TYCST"}


@pytest.mark.parametrize("case", [600, 900])
def test_bestest_is_inside_the_2014_ranges(real_data, case):
    found = annual_mwh(case, 2014, HOMES.climate(real_data("weather/DRYCOLDTMY.epw")))
    for mwh, (low, high) in zip(found, EDITIONS[2014][3][case], strict=True):
        assert low <= mwh <= high


def test_steady_cold_needs_what_the_conductances_give_by_hand():
    zone = Zone(50, 120, 1, (Element(100, 0.5), Element(10, 2, g=0.7)), 165_000, 2.5)
    outdoor, gains, low, high = (np.full(8760, one) for one in (0.0, 0.0, 20.0, 27.0))
    # Air: 1200 * 120 / 3600 = 40 W/K. The fabric's 70 W/K lies behind the surfaces' 3.45 * 225 W/K.
    expected = 20 * (40 + 1 / (1 / 70 + 1 / 776.25))
    assert simulate(zone, outdoor, gains, low, high, by_air=True).heating_w == pytest.approx(expected)


@pytest.mark.parametrize("place", EPW)
@pytest.mark.parametrize(
    "home",
    [Home(), Home(kind="flat", comfort="static"), Home(insulation="excellent", glazing="triple", air_changes=0.5)],
)
def test_a_generated_climate_needs_about_as_much_heating_as_its_weather_file(real_data, place, home):
    real = HOMES.assess(home, real_data(f"weather/{EPW[place]}.epw"))
    assert HOMES.assess(home, place).figures["heating_kwh"] == pytest.approx(real.figures["heating_kwh"], rel=0.15)


def test_a_generated_year_keeps_its_months_and_its_hemisphere():
    climate = built_in("concepción")
    january, june = (month == MONTH_OF_HOUR for month in (0, 5))
    assert [climate.weather.temperature_c[one].mean() for one in (january, june)] == pytest.approx([17.0, 9.7])
    assert climate.weather.global_horizontal[january].sum() / 31 == pytest.approx(7640)
    assert climate.on_wall(0)[june].sum() > 3 * climate.on_wall(180)[june].sum()
    assert climate.on_wall(0, 2)[june].sum() < 0.3 * climate.on_wall(0)[june].sum()


def test_the_older_32_column_file_reads_like_the_newer(real_data):
    old, new = (HOMES.climate(real_data(f"weather/DRYCOLDTMY{end}.epw")) for end in ("", "_35col"))
    assert old.weather.digest == new.weather.digest
    assert old.weather.temperature_c.mean() == pytest.approx(9.71, abs=0.005)
    assert old.on_wall(180).sum() / 1000 == pytest.approx(1543, rel=0.01)


def with_cell(lines, rows, place, text):
    return [
        ",".join([*line.split(",")[:place], text, *line.split(",")[place + 1 :]]) if at in rows else line
        for at, line in enumerate(lines)
    ]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda lines: lines[:5000], "4,992 hourly records"),
        (lambda lines: lines[1:], "LOCATION"),
        (lambda lines: with_cell(lines, {0}, 6, "139"), 'latitude is "139" in line 1'),
        (lambda lines: with_cell(lines, range(100, 400), 6, "99.9"), 'dry-bulb temperature is "99.9" in line 101'),
        (lambda lines: with_cell(lines, range(8, 8768), 14, "x"), "direct normal radiation"),
        (lambda lines: [*lines[:8], *lines[:7:-1]], "month is out of order"),
    ],
)
def test_a_broken_weather_file_names_the_field(real_data, damage, words):
    lines = real_data("weather/London.epw").read_text("latin-1").splitlines()
    with pytest.raises(InputError, match=words):
        HOMES.climate("\n".join(damage(lines)).encode())


def test_a_few_missing_hours_are_filled_and_said(real_data):
    lines = with_cell(real_data("weather/London.epw").read_text("latin-1").splitlines(), {100, 101}, 6, "99.9")
    weather = HOMES.climate("\n".join(lines).encode()).weather
    assert weather.temperature_c.max() < 40
    assert "2 missing hours of dry-bulb" in finding(weather, "filled-weather").message


def test_comfort_limits_match_their_published_check_values():
    assert [one[0] for one in adaptive_limits(np.full(8760, 20.0), "ASHRAE 55 80%", hold=True)] == pytest.approx(
        [20.5, 27.5]
    )
    cold = np.zeros(8760)
    assert [
        adaptive_limits(cold, model, hold)[0][0]
        for model, hold in (("EN 16798 III", True), ("EN 15251 III", True), ("EN 15251 III", False))
    ] == pytest.approx([17.1, 19.75, 18])
    cold[240:264] = 10
    assert running_mean(cold)[10:13] == pytest.approx([0, 2, 1.6], abs=0.01)


def test_the_index_is_cost_over_income_and_crosses_its_line_where_it_says():
    home = Home(heating="gas boiler", fuel_price=0.08, price=0.25, income=1200, subsidy=10)
    result = HOMES.assess(home, "London")
    kwh = result.figures
    assert kwh["heating_kwh"] == pytest.approx(kwh["heating_need_kwh"] / 0.85)
    assert kwh["appliances_kwh"] == pytest.approx(600 + 3 * 250 + 6 * 50)
    assert result.fppri == pytest.approx(
        ((0.08 * kwh["heating_kwh"] + 0.25 * (kwh["cooling_kwh"] + 1650)) / 12 - 10) / 1200
    )
    dearer = replace(home, price=result.break_even_price)
    assert [
        HOMES.assess(one, "London").fppri for one in (replace(home, income=result.break_even_income), dearer)
    ] == pytest.approx([0.1, 0.1])


def test_no_electricity_price_breaks_even_where_the_heating_fuel_alone_is_above_the_line():
    result = HOMES.assess(Home(heating="gas boiler", fuel_price=0.5, price=0.25, income=300), "London")
    assert 0.5 * result.figures["heating_kwh"] / 12 > 0.1 * 300
    assert np.isnan(result.break_even_price)
    assert "even with free electricity" in result.crossing()


def test_what_ifs_are_ranked_and_prices_move_the_index_in_step():
    result = HOMES.assess(Home())
    table = result.what_ifs.set_index("change")
    assert len(table) == 7
    assert table["effect"].is_monotonic_increasing
    assert (table["effect"] < 0).sum() == 6
    assert table["fppri"]["Prices up 20%"] == pytest.approx(1.2 * result.fppri)
    assert HOMES.assess(Home(insulation="excellent")).comfort_hours[0] > result.comfort_hours[0] > 0


ANY_HOME = st.builds(
    Home,
    kind=st.sampled_from(list(SHARED_WALLS)),
    position=st.sampled_from(["ground", "middle", "top"]),
    floor_area_m2=st.integers(20, 200),
    orientation_deg=st.integers(0, 359),
    glazing=st.sampled_from(list(GLAZING)),
    mass=st.sampled_from(list(MASS)),
    people=st.integers(1, 8),
    air_changes=st.floats(0.3, 3),
    comfort=st.sampled_from(["static", "EN 15251 III", "ASHRAE 55 80%"]),
    income=st.floats(1, 1e7),
)


@given(ANY_HOME, st.sampled_from(places()), st.floats(1, 10))
def test_insulation_never_raises_heating_and_income_never_raises_the_index(home, place, factor):
    heating = [assess(replace(home, insulation=level), built_in(place)).need_kwh[0].sum() for level in INSULATION]
    assert heating == sorted(heating, reverse=True)
    assert (
        assess(replace(home, income=factor * home.income), built_in(place)).fppri <= assess(home, built_in(place)).fppri
    )


@pytest.mark.parametrize(
    ("texts", "field"),
    [
        ({"income": "0"}, "income"),
        ({"price": "-1"}, "price"),
        ({"floor area": "nan"}, "floor area"),
        ({"floor_area_m2": "2"}, "floor_area_m2"),
        ({"people": "2.5"}, "people"),
        ({"insulation": "superb"}, "insulation"),
        ({"ground_m2": "90"}, "ground_m2"),
        ({"floor_area_m2": "50", "volume_m3": "20"}, "volume_m3"),
        ({"shared_wall_m2": "400"}, "shared_wall_m2"),
        ({"heating": "wood stove"}, "fuel_price"),
        ({"decile": "9"}, "decile"),
        ({"colour": "red"}, "colour"),
    ],
)
def test_an_impossible_home_names_the_field(texts, field):
    with pytest.raises(InputError, match=field):
        HOMES.assess(home_with(typed_fields(texts)))


def test_the_papers_predictors_can_be_given_by_its_own_names():
    names = {
        "OR": "90",
        "FR": "1.5",
        "V": "100",
        "S_G": "0",
        "S_H": "40",
        "S_R": "40",
        "S_V": "12",
        "D": "5",
        "H": "9",
        "EP": "120",
        "IN": "300000",
    }
    home = home_with(typed_fields(names))
    shape = shape_of(home, built_in("Santiago"))
    assert (home.floor_area_m2, home.shadow_distance_m, home.shadow_height_m, home.price, home.income) == (
        40,
        5,
        9,
        120,
        300_000,
    )
    assert (shape.orientation_deg, shape.ground_m2, shape.roof_m2, shape.shared_wall_m2) == (90, 0, 40, 12)


def test_a_list_in_us_units_and_other_spellings_gives_the_same_homes():
    metric = "id,floor_area_m2,kind,orientation_deg,day_c,income,price\n007,92.90304,flat,45,20,2000,0.2\n"
    us = (
        "Our stock\n\nDwelling;Floor area (sq ft);TYPE;Facing;Day (°F);Annual "
        "income;Tariff;Colour\n007;1000;Apartment;NE;68;24000;0,2;red\n"
    )
    (one, _), (other, findings) = (HOMES.assess_list(as_bytes(text), {"comfort": "static"}) for text in (metric, us))
    assert other["id"].tolist() == ["007"]
    assert other["fppri"][0] == pytest.approx(one["fppri"][0])
    assert [one.columns for one in findings if one.warning] == [("Colour",)]
    with pytest.raises(InputError, match="Row 3: income must be a number"):
        HOMES.assess_list(as_bytes(metric + "8,50,flat,0,20,,0.2\n"))
    with pytest.raises(InputError, match="Give price too"):
        HOMES.assess_list(b"income,people\n2000,2\n")


def test_periods_in_a_list_are_obeyed_and_pesos_never_meet_another_currency():
    listed = HOMES.assess_list(
        b"annual subsidy,monthly appliances kwh,decile,income\n600,200,1,2000\n", {"price": 0.25}
    )[0]
    assert listed["fppri"][0] == pytest.approx(
        HOMES.assess(Home(subsidy=50, appliances_kwh=2400, income=2000, price=0.25)).fppri
    )
    with pytest.raises(InputError, match="in Chilean pesos"):
        HOMES.assess_list(b"decile,people\n1,2\n", {"price": 0.25})
