import json

import pandas as pd
import pytest

from engine.home import SAMPLE_BILLS, SAMPLE_SURVEY
from tests.export.support import read_workbook
from tests.support import refusal, wattlens


def test_gas_bills_are_forecast_by_month_at_their_own_price(real_data, tmp_path):
    run = wattlens(
        "forecast",
        real_data("bills/national_grid_gas_bills.csv"),
        "--horizon",
        "6",
        "--budget",
        "100",
        "--out",
        tmp_path / "out.xlsx",
        "--json",
    )
    table = read_workbook((tmp_path / "out.xlsx").read_bytes())["Wattlens"]
    total = json.loads(run.stdout)["total"]
    assert table["time"].tolist() == [f"{month}-01" for month in pd.period_range("2022-11", periods=6, freq="M")]
    # Its last two Januaries took about 110 and 130 therms, and its last year cost about $2.08 a therm.
    assert table["forecast"][2] == pytest.approx(120 * 29.3, rel=0.2)
    assert total["cost"] / total["kwh"] == pytest.approx(2.08 / 29.3, rel=0.03)
    assert total["chance_over_budget"] > 0.99


def test_readings_stand_in_for_a_surveys_consumption(tmp_path):
    pd.read_csv(SAMPLE_SURVEY).drop(columns="Annual kWh").to_csv(tmp_path / "survey.csv", index=False)
    columns = json.loads(wattlens("inspect", tmp_path / "survey.csv", "--readings", SAMPLE_BILLS, "--json").stdout)[
        "columns"
    ]
    (use,) = [one for one in columns if one["role"] == "consumption"]
    assert use["mean"] == pytest.approx(pd.read_csv(SAMPLE_SURVEY)["Annual kWh"].mean(), rel=0.01)


def test_a_bad_horizon_exits_with_one_sentence():
    assert refusal("forecast", SAMPLE_BILLS, "--horizon", "99") == "The horizon is at most 36 months."


def test_partial_bills_give_rows_that_sum_to_the_total_and_every_warning(tmp_path):
    months = pd.period_range("2023-10", periods=7, freq="M").astype(str)
    bills = pd.DataFrame({"id": "A", "month": months, "kwh": [300, 420, 510, 560, 480, 400, 310]})
    bills.to_csv(tmp_path / "bills.csv", index=False)
    pd.DataFrame({"id": ["A", "A", *"BCDEFGHIJKLMNOPQRSTU"], "rooms": [2, 3] * 11}).to_csv(
        tmp_path / "survey.csv", index=False
    )
    options = ["--survey", tmp_path / "survey.csv", "--price", "0.2", "--out", tmp_path / "out.csv", "--json"]
    document = json.loads(wattlens("forecast", tmp_path / "bills.csv", *options).stdout)
    assert document["not_forecast"] == ["2024-06-01", "2024-07-01", "2024-08-01", "2024-09-01"]
    for rows in (pd.DataFrame(document["forecast"]), pd.read_csv(tmp_path / "out.csv")):
        assert rows["mean"].sum() == pytest.approx(document["total"]["kwh"])
        assert rows["cost"].sum() == pytest.approx(document["total"]["cost"])
    assert {"unknown-season", "unmatched-ids", "repeated-id"} <= {finding["code"] for finding in document["findings"]}
