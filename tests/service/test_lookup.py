import json

import numpy as np
import pytest

from engine import Circumstances, InputError, RuleEdits, Session
from engine.charts.card import card_html
from tests.support import as_bytes, monthly_bills, planted, session_with, utility_survey, wattlens


def test_a_card_has_six_parts_with_the_numbers_of_every_other_interface(session, study):
    card, row = session.lookup().find("h0007"), 7
    assert [(part.known, bool(part.bars or part.periods)) for part in card.parts.values()] == [(True, True)] * 6
    elsewhere = {
        **session.out_profiled().table().iloc[row][["actual", "expected", "low", "high", "flagged"]],
        **session.household_recommender().table.iloc[row][["typical", "outcome"]],
        **session.portfolio().table.iloc[row][["probability", "burden_low"]],
        "forecast_kwh": session.forecast().total("H0007").kwh,
        "profile": session.household_profiles()["profile"][row],
    }
    command = json.loads(wattlens("lookup", study, "--household", "H0007", "--json").stdout)
    assert {name: card.figures[name] for name in elsewhere} == elsewhere
    assert {name: command[name] for name in elsewhere} == pytest.approx(elsewhere)


def test_no_model_that_judges_a_household_learnt_from_it(session, survey):
    before, row = session.lookup().find("H0003").figures, 3
    after = session_with(survey.assign(kwh=survey["kwh"].mask(survey.index == row, survey["kwh"] + 900)))
    figures = after.lookup().find("H0003").figures
    assert (figures["expected"], figures["typical"]) == (before["expected"], before["typical"])
    advice, folds = session.household_recommender(), session.out_profiled().scores.folds
    for fold in range(5):
        learnt_from = len(next(iter(advice.fold_systems[fold].columns.values())).codes)
        assert learnt_from == len(survey) - (folds.of_row == fold).sum()


def test_a_rule_that_is_switched_off_is_off_for_surveyed_households_too():
    session = session_with(planted())
    advice = session.household_recommender()
    edited = session.edit_rules(advice, RuleEdits(frozenset(range(1, len(advice.system.sentences) + 1))))
    assert advice.table["typical"].notna().all()
    assert edited.table["typical"].isna().all()


def test_a_part_without_its_data_says_what_it_needs(session):
    def needs(card):
        return {key: part.sentence for key, part in card.parts.items() if not part.known}

    assert needs(session.lookup().find("METER-ONLY")).keys() == {"profile", "similar", "unusual", "advice", "risk"}
    bare = needs(session_with(planted()).lookup().find(2))
    assert (bare.keys(), "readings" in bare["forecast"], "income" in bare["risk"]) == ({"forecast", "risk"}, True, True)
    (bills := Session()).load_readings(as_bytes(monthly_bills(["A", "B"])))
    assert "survey" in needs(bills.lookup().find("a"))["advice"]
    with pytest.raises(InputError, match='No household has the id "X9"'):
        session.lookup().find("X9")


def test_a_typed_household_is_asked_what_matters_and_judged_by_those_answers(session):
    lookup = session.lookup()
    assert {"rooms", "age", "heating", "income"} <= {one.name for one in lookup.asked}
    answers = {"rooms": 4, "age": 50, "heating": "Electric", "income": 77_777}
    # As planted: 2,000 + 500 a room + 1,800 for electric heating.
    assert lookup.typed(answers).figures["expected"] == pytest.approx(5_800, rel=0.08)
    assert [lookup.typed(answers, kwh).figures["flagged"] for kwh in (5_800, 12_000)] == [False, True]
    assert [lookup.typed(answers | {"income": one}).figures["risk"] for one in (11_111, 77_777)] == ["high", "low"]
    assert lookup.typed(answers, 12_000, support=True).figures["outcome"] == "support"


def test_a_survey_with_only_profiles_gives_a_card_too(brazil):
    lookup = session_with(brazil, roles={"CLTR1": "profile"}).lookup()
    assert [part.known for part in lookup.find(2).parts.values()][:4] == [True, True, True, False]
    assert "answers point to" in lookup.typed({"HAC": brazil["HAC"].max()}).parts["profile"].sentence


def test_staff_see_a_band_and_no_stored_income_health_or_hardship_answer(session, survey):
    staff, analyst = session.lookup(staff=True), session.lookup()
    flagged = session.out_profiled().flagged["id"].tolist()
    ids = [*flagged, *survey["id"][survey["medical equipment"] != "No"][:10], *survey["id"][:20]]
    private = (
        "11,111",
        "33,333",
        "77,777",
        "income",
        "hardship",
        "medical",
        "oxygen",
        "behind",
        "chance",
        "burden",
        "support",
    )
    seen, full = ("".join(card_html(one.find(name), "").casefold() for name in ids) for one in (staff, analyst))
    assert [word for word in private if word in seen] == []
    assert {"11,111", "income", "hardship", "chance"} <= {word for word in private if word in full}
    assert [staff.find(name).figures["risk"] for name in ids] == [analyst.find(name).figures["risk"] for name in ids]
    assert not {"probability", "burden_low"} & staff.find(ids[0]).figures.keys()


def test_reporting_hardship_does_not_move_a_households_own_band():
    survey = utility_survey()
    table = session_with(survey).portfolio()
    bands = table.bands(table.table)
    comfortable = (survey["income"] == 77_777) & (survey["behind on bills"] == "Yes")
    assert np.mean(bands[comfortable] == "low") > 0.9
    poorest = bands[survey["income"] == 11_111]
    assert (np.mean(poorest == "low") < 0.05, poorest.mode()[0]) == (True, "high")


def test_a_users_text_stays_text_on_the_card():
    name = "<img src=x onerror=alert(1)>"
    frame = planted().rename(columns={"heating": name}).assign(id=[f"<b>{row}</b>" for row in range(600)])
    page = card_html(session_with(frame).lookup().find("<b>7</b>"), "<i>file</i>")
    assert ("&lt;b&gt;7&lt;/b&gt;" in page, "<b>" in page, "<img" in page, "<i>file" in page) == (
        True,
        False,
        False,
        False,
    )


def test_staff_are_not_told_an_answer_that_the_analyst_marked_as_a_need():
    session = session_with(planted().rename(columns={"heating": "Q17"}))
    session.set_circumstances(Circumstances(support=(("Q17", "electric"),)))
    staff, analyst = (
        "".join(card_html(session.lookup(one).find(row), "") for row in range(2, 9)) for one in (True, False)
    )
    assert ("Q17" in staff, "Q17" in analyst) == (False, True)
