import numpy as np
import pytest

from engine import Circumstances, InputError
from engine.circumstances.needs import find_needs
from engine.circumstances.prices import find_prices
from tests.support import finding, planted, read


@pytest.mark.parametrize(
    ("name", "answers", "counted"),
    [
        ("Behind on bills", ["No", "Yes", "Don't know"], "Yes"),
        ("In arrears", ["Never", "Some months", "Prefer not to say"], "Some months"),
        ("Can afford heating", ["Yes", "No"], "No"),
        ("Cannot afford heating", ["No", "Yes"], "Yes"),
        ("Medical equipment", ["None", "Dialysis", "Oxygen"], "Dialysis; Oxygen"),
        ("Medical equipment", [None, "Yes"], "Yes"),
        ("General health", ["Good", "Fair", "Poor"], "Poor"),
        ("disability", [0, 1, -2], "1"),
        ("disability", [2, 1, 9], "1"),
        ("disability", [1, 2], "2"),
        ("hardship", [False, True], "True"),
        ("Medical condition that can be made worse by cold", ["No", "Yes"], "Yes"),
        ("Have you skipped meals to afford energy bills?", ["No", "Yes"], "Yes"),
        ("Can you afford to heat your home? (yes/no)", ["Yes", "No"], "No"),
        ("Can you keep your home adequately warm?", ["Yes", "No"], "No"),
        ("able_to_keep_warm", [1, 0], "0"),
        ("health_ok", ["Yes", "No"], "No"),
        ("no_arrears", ["Yes", "No"], "No"),
        ("general_health", ["Good", "Not good"], "Not good"),
        ("hardship", ["No", "Yes", "Declined", "Skipped", "-9"], "Yes"),
        ("self_rated_health", [8, 0, 3, 10], ""),
        ("Hardship cause", ["Storm", "Work", "Rent"], ""),
    ],
)
def test_the_answers_that_report_a_need(name, answers, counted):
    needs = find_needs(read({name: [answers[0]] * 30 + answers[1:] * 5, "kwh": 1}), Circumstances())
    assert needs.support_answers[name] == counted
    assert needs.support.sum() == 5 * len(counted.split("; ")) * bool(counted)
    assert any(one.code == "unread-support" for one in needs.findings) == (not counted)


def test_the_user_can_add_a_column_drop_one_and_say_what_a_low_income_is():
    survey = read({"debt": ["No", "Yes"] * 15, "register": ["a", "b", "c"] * 10, "income": np.arange(30) ** 2 * 100})
    assert find_needs(survey, Circumstances()).low_income.tolist() == [True] * 10 + [False] * 20
    needs = find_needs(survey, Circumstances(None, (("DEBT", ""), ("register", "C")), "up to 900"))
    assert needs.support.tolist() == [False, False, True] * 10
    assert needs.low_income.sum() == 4


def test_the_price_comes_from_the_bill_that_follows_consumption_and_never_from_all_fuels():
    frame = planted()
    other_fuels = np.random.default_rng(1).uniform(0, 4000, len(frame))
    frame["Total spend (£)"] = (0.25 * frame["kwh"] + other_fuels).round()
    assert np.isnan(find_prices(read(frame), None).per_kwh).all()
    frame["Electricity bill (£)"] = (0.25 * frame["kwh"]).round(2).mask(frame.index == 0).mask(frame.index == 1, 1)
    prices = find_prices(read(frame), None)
    assert prices.per_kwh == pytest.approx(0.25, abs=1e-4)
    assert prices.money(1234.5) == "£1,230"
    assert find_prices(read(frame), 0.4).per_kwh[7] == 0.4


def test_recs_2020_counts_its_hardship_answers_and_only_an_outage_for_non_payment(real_data):
    needs = find_needs(read(real_data("recs2020/recs2020_joined.csv.gz")), Circumstances())
    assert needs.support_answers.items() >= {"SCALEB": "1; 2; 3", "MEDICALDEV": "1", "PAYHELP": "1"}.items()
    assert needs.support_answers["WHYPOWEROUT"] == "2"


@pytest.mark.parametrize("price", [0, -1, float("nan"), float("inf")])
def test_an_impossible_price_is_refused(price):
    with pytest.raises(InputError, match="above zero"):
        Circumstances(price)


def test_codes_1_and_2_in_nearly_equal_numbers_are_asked_about():
    assert finding(find_needs(read({"hardship": [1] * 30 + [2] * 20, "kwh": 1}), Circumstances()), "unread-support")


def test_a_flag_for_low_income_is_no_scale_and_a_count_of_earners_is_no_income():
    assert find_needs(read({"low_income": [0, 0, 1] * 10}), Circumstances()).low_income_answers == "1"
    survey = read({"income_earners": np.arange(70) % 7, "income": np.arange(70) % 5 + 1})
    assert finding(find_needs(survey, Circumstances()), "low-income").columns == ("income",)


def test_a_need_reported_in_one_row_holds_for_every_row_of_that_household():
    survey = read({"id": [f"H{at}" for at in [0, *range(39)]], "hardship": ["Yes", None] + ["No"] * 38})
    assert np.flatnonzero(find_needs(survey, Circumstances()).support).tolist() == [0, 1]


def test_a_monthly_bill_beside_annual_use_gives_the_true_price():
    frame = planted()
    assert find_prices(read(frame.assign(monthly_bill=frame["kwh"] * 0.2 / 12)), None).per_kwh == pytest.approx(0.2)
