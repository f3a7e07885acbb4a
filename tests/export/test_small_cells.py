import base64
import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import ContactSettings, DriverSettings, SelectionSettings, Session
from engine.export.documents import build_report_document
from engine.export.report.small_cells import describe_levels, find_suppressed_rows, merge_adjacent_rows
from engine.selection.registry import resolve
from tests.export.support import read_html, read_sheets
from tests.support import as_bytes, monthly_bills, read, session_with, utility_survey

SMALL_COUNTS = {1, 2, 3, 4}
RARE_TEXTS = ("peatbriquettes", "Dialysis", "98765", "98,765", "987.6", "1234.5", "1,234.5")
count_tables = st.lists(st.lists(st.integers(0, 12), min_size=2, max_size=2), min_size=1, max_size=10).map(np.array)


def build_survey():
    """Three households burn peat and are all in arrears, two are on dialysis, and three values are extreme."""
    survey = utility_survey(400)
    survey.loc[:2, ["heating", "behind on bills"]] = ["peatbriquettes", "Yes"]
    survey.loc[3:4, "medical equipment"] = "Dialysis"
    survey.loc[5, "kwh"] = 98_765.4
    survey.loc[6, "street_m"] = 987.6
    survey.loc[7, "kwh"] = 1_234.5
    survey.loc[8:9, "kwh"] = np.nan
    survey.loc[10, "pets"] = None
    return survey


def read_all_text(report):
    sheets = " ".join(table.to_csv(float_format="%.6g") for table in read_sheets(report).values())
    return " ".join([html.unescape(read_html(report)), sheets, json.dumps(build_report_document(report))])


@pytest.fixture(scope="module")
def session():
    session = session_with(build_survey())
    session.methods = resolve(["chi2"])
    session.contact_settings = ContactSettings("assistance", 3)
    return session


@pytest.fixture(scope="module", params=[None, "behind on bills", "street_m"])
def report(session, request):
    session.selection_settings = SelectionSettings(request.param)
    session.driver_settings = DriverSettings(numbers="bands")
    return session.report()


def test_rare_answers_and_extreme_values_appear_nowhere(report):
    text = read_all_text(report)
    assert [rare_text for rare_text in RARE_TEXTS if rare_text in text] == []
    assert re.findall(r".{30}(?<![\d,.])[1-4] (?:household|extreme).{30}", text) == []


def test_no_table_counts_a_small_group(report):
    tables = [table for table in read_sheets(report).values() if "households" in table]
    assert len(tables) >= 5
    assert SMALL_COUNTS.isdisjoint(pd.concat(table["households"] for table in tables))


def test_every_format_says_that_small_groups_are_suppressed(report):
    assert read_all_text(report).count("Small groups are suppressed") == 3


def test_the_histogram_has_no_small_bar_and_its_total_reveals_none(session, report):
    chart = json.loads(html.unescape(re.search(r'data-chart="(.*?)"', read_html(report))[1]))
    for trace, size in zip(chart["data"], session.profiles().sizes, strict=True):
        heights = np.frombuffer(base64.b64decode(trace["y"]["bdata"]), trace["y"]["dtype"])
        assert SMALL_COUNTS.isdisjoint([*heights, size - heights.sum()])


def test_the_counts_of_a_question_with_a_withheld_answer_are_blank(report):
    odds = read_sheets(report)["Odds ratios"]
    assert odds.loc[odds["question"] == "heating", "households"].isna().tolist()[:2] == [True, True]
    assert odds.loc[odds["question"] == "door", "households"].notna().all()


def test_a_report_with_household_rows_suppresses_nothing(session):
    session.selection_settings = SelectionSettings()
    report = session.report(households=True)
    odds = read_sheets(report)["Odds ratios"]
    assert set(odds.loc[odds["answer"] == "peatbriquettes", "households"]) == {3}
    assert "Small groups are suppressed" not in read_all_text(report)


def test_a_rare_reference_is_hidden_in_the_results_and_the_settings(session):
    session.selection_settings = SelectionSettings()
    session.driver_settings = DriverSettings((("heating", "peatbriquettes"),))
    report = session.report()
    assert "peatbriquettes" not in read_all_text(report)
    assert "heating" not in set(read_sheets(report)["Odds ratios"]["question"])


def test_a_small_ready_made_profile_is_merged_with_the_next_smallest():
    survey = utility_survey(120)[["rooms", "heating"]].assign(segment=["town"] * 70 + ["farm"] * 48 + ["castle"] * 2)
    report = session_with(survey, roles={"segment": "profile"}).report()
    assert read_sheets(report)["Profiles"]["households"].tolist() == [70, 50]
    assert "castle" not in read_all_text(report)


@pytest.mark.parametrize(("household_count", "has_forecast"), [(4, False), (5, True)])
def test_a_forecast_needs_five_households(household_count, has_forecast):
    session = Session()
    session.load_readings(as_bytes(monthly_bills([f"M{index}" for index in range(household_count)])))
    report = session.report()
    assert ("Forecast" in read_sheets(report)) == has_forecast
    assert (session.readings.headline in report.about) == has_forecast


def test_a_band_has_an_open_end_in_place_of_one_households_value():
    column = read({"area": [12.5, *np.linspace(40.01, 99.01, 60), 731.5]}).columns["area"]
    assert describe_levels(column, range(10)) == "up to 48"
    assert describe_levels(column, range(50, 62)) == "at least 89"
    assert describe_levels(column, [0, 1]) == "a rare answer"


@given(count_tables)
def test_suppressed_rows_cannot_be_recovered_from_a_column_total(counts):
    is_suppressed = find_suppressed_rows(counts)
    assert SMALL_COUNTS.isdisjoint(counts[~is_suppressed].ravel())
    for remainder, total in zip(counts[is_suppressed].sum(axis=0), counts.sum(axis=0), strict=True):
        assert remainder not in SMALL_COUNTS or remainder == total


@given(count_tables)
def test_merged_rows_have_no_small_cell_unless_one_group_remains(counts):
    merged = pd.DataFrame(counts).groupby(merge_adjacent_rows(counts)).sum()
    assert len(merged) == 1 or merged.min(axis=None) >= 5
