"""Every output gives a household the same need and the same verdict."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine import ContactSettings, InputError, RecommenderSettings, RiskSettings, Session
from tests.support import as_bytes, session_with, utility_survey

COLD_HIGH_USERS = [0, 1, 2]
DISCONNECTED = [3, 4]


@pytest.fixture(scope="module")
def frame():
    frame = utility_survey()
    frame["winter thermostat"] = np.random.default_rng(3).integers(18, 24, len(frame))
    frame["supply disconnected"] = "No"
    frame["voucher"] = np.where(frame.index % 10 == 9, "Yes", "No")
    frame.loc[COLD_HIGH_USERS + DISCONNECTED, ["behind on bills", "medical equipment", "income"]] = ["No", "No", 77_777]
    frame.loc[COLD_HIGH_USERS, ["winter thermostat", "kwh"]] = [16, 20_000]
    frame.loc[DISCONNECTED, "supply disconnected"] = "Yes"
    return frame


@pytest.fixture(scope="module")
def session(frame):
    return session_with(frame)


def test_a_cold_home_with_high_use_is_never_marked_for_saving(session, frame):
    assert session.out_profiled().flagged["mark"][COLD_HIGH_USERS].tolist() == ["check"] * 3
    assert session.household_recommender().table["outcome"][COLD_HIGH_USERS].tolist() == ["kept cold"] * 3
    card = session.lookup().typed({"rooms": 3, "age": 50, "heating": "gas", "winter thermostat": 16}, 20_000)
    assert card.figures["outcome"] == "kept cold"
    assert "room to save" not in " ".join(card.parts["unusual"].details)


def test_a_cold_home_in_a_customer_file_is_never_marked_for_saving(session, frame, tmp_path):
    customers = frame.loc[COLD_HIGH_USERS].assign(id=["N1", "N2", "N3"])
    session.score(as_bytes(customers), tmp_path / "scores.csv")
    assert pd.read_csv(tmp_path / "scores.csv")["mark"].tolist() == ["check"] * 3


@pytest.mark.parametrize("roles", [{}, {"winter thermostat": "ignored"}])
def test_a_cold_home_keeps_its_protection_when_advice_may_not_touch_the_thermostat(frame, roles):
    advice = session_with(frame, roles=roles).household_recommender(RecommenderSettings(changeable=()))
    assert advice.table["outcome"][COLD_HIGH_USERS].tolist() == ["kept cold"] * 3
    assert "winter thermostat" in [column.name for column in advice.asked]


def test_a_loss_of_supply_heads_the_assistance_list_whatever_the_income(session):
    assert sorted(session.contacts(ContactSettings("assistance", 2)).table.index) == DISCONNECTED


def test_the_recommendation_the_risk_and_the_list_agree_on_who_is_in_need(session, frame):
    answers = frame[["behind on bills", "medical equipment", "supply disconnected"]]
    expected = (answers != "No").any(axis=1)
    assert (session.household_recommender().table["outcome"] == "support").tolist() == expected.tolist()
    assert session.portfolio().table["reports_need"].tolist() == expected.tolist()
    listed = session.contacts(ContactSettings("assistance", len(frame))).table
    assert listed["reported"].sort_index().tolist() == expected.tolist()
    assert listed["reported"].is_monotonic_decreasing


def test_a_card_with_only_a_medical_need_does_not_deny_a_need(session, frame):
    household = frame.query("`medical equipment` != 'No' and `behind on bills` == 'No'")["id"].iloc[0]
    risk = session.lookup().find(household).parts["risk"]
    assert "medical equipment (Oxygen machine)" in risk.sentence
    assert "did not report" not in " ".join(risk.details)


def test_a_column_that_is_modelled_as_hardship_also_stops_saving_advice(frame):
    session = session_with(frame)
    session.risk_settings = RiskSettings(hardship=("VOUCHER",))
    assert set(session.household_recommender().table["outcome"][frame["voucher"] == "Yes"]) == {"support"}


def test_a_typed_need_shows_in_the_risk_whether_ticked_or_answered(session):
    portfolio = session.portfolio()
    assert not portfolio.typed({"income": 77_777}).reports_need
    assert portfolio.typed({"income": 77_777}, support=True).reports_need
    assert portfolio.typed({"income": 77_777, "behind on bills": "yes"}).reports_need


def test_lists_and_cards_carry_the_warnings_of_the_survey_and_its_analyses(frame):
    repeated_ids = frame["id"].replace("H0011", "H0010")
    session = session_with(frame.assign(id=repeated_ids, hardship=np.resize([1, 2], len(frame))))
    expected_codes = {finding.code for finding in session.survey.findings if finding.warning} | {"unread-support"}
    assert len(expected_codes) > 1
    results = [session.contacts(ContactSettings(purpose)) for purpose in ("assistance", "efficiency", "meter-check")]
    for result in (*results, session.lookup().find("H0007")):
        assert {finding.code for finding in result.findings} >= expected_codes
        assert len(set(result.findings)) == len(result.findings)
    assert session.lookup(staff=True).find("H0007").findings == ()


def test_a_price_what_if_changes_no_households_real_figures(frame):
    real = session_with(frame)
    shocked = session_with(frame)
    shocked.risk_settings = replace(shocked.risk_settings, price_shock=0.5)
    table = shocked.portfolio().table
    assert table[real.portfolio().table.columns].equals(real.portfolio().table)
    assert table["what_if_spend"].tolist() == (1.5 * frame["energy bill"]).tolist()
    assert shocked.lookup().find("H0007").parts["risk"] == real.lookup().find("H0007").parts["risk"]
    settings = ContactSettings("assistance")
    assert shocked.contacts(settings).table.equals(real.contacts(settings).table)
    assert set(shocked.risk().summary["price_shock"]) == {0.5}


@pytest.mark.parametrize(
    "answers",
    [
        {"age": 450},
        {"age": 121},
        {"age": -30},
        {"people": 200},
        {"people": 0},
        {"people": 2.5},
        {"rooms": 90},
        {"energy bill": -100},
    ],
)
def test_an_impossible_typed_number_is_refused_everywhere(frame, answers):
    session = session_with(frame.assign(people=np.resize([1, 2, 2, 3, 4], len(frame)))[:200])
    for judge in (session.lookup().typed, session.household_recommender().typed, session.portfolio().typed):
        with pytest.raises(InputError) as refusal:
            judge(answers)
        assert refusal.value.code == "implausible-answer"


def test_a_rare_but_possible_typed_number_is_accepted(session):
    assert session.lookup().typed({"age": 103, "rooms": 12, "income": 2_000_000}, 90_000).figures["flagged"]


def test_the_recs_2020_homes_that_once_got_two_verdicts_get_one(real_data):
    session = Session()
    session.load(real_data("recs2020/recs2020_joined.csv.gz"), codebook=real_data("recs2020/codebook_v7.xlsx"))
    marks = session.out_profiled().flagged["mark"]
    outcomes = session.household_recommender().table["outcome"][marks.index]
    assert set(outcomes[marks == "saving"]) == {"save"}
    assert set(outcomes[marks == "support"]) == {"support"}
    assert "save" not in set(outcomes[marks != "saving"])
    # Its only hardship answer is a power cut for non-payment.
    assert session.portfolio().household(106892).figures["reported"]
    assert "106892" in session.contacts(ContactSettings("assistance", 500)).table["id"].tolist()
