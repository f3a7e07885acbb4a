from datetime import datetime, time

import pytest

from engine import RecommenderSettings, RuleEdits
from pages.shared import advice, building
from tests.pages.steps import opened, tab, text
from tests.support import planted, planted_log, session_with, session_with_log


def typical(app):
    return float(app.metric[0].value.split()[0])


def test_sliders_are_only_for_the_rules_inputs_and_move_the_answer():
    app = opened("recommender", session_with_log(planted_log()))
    assert [one.label for one in app.slider] == ["Time of day", "temperature", "Days shown"]
    app.slider[0].set_value(time(19))
    assert typical(app.slider[1].set_value(-3.0).run()) == pytest.approx(500, abs=20)
    assert typical(app.slider[1].set_value(12.0).run()) == pytest.approx(300, abs=20)


def test_a_moment_with_a_missing_sensor_gives_no_number():
    frame = planted_log()
    frame.loc[30, "temperature"] = None
    app = opened("recommender", session_with_log(frame))
    app.datetime_input[0].set_value(datetime(2024, 1, 2, 6)).run()
    assert app.metric[0].value == "No answer"
    assert "temperature is missing" in app.warning[0].value


@pytest.mark.parametrize("preset", [None, "paper"])
def test_every_tab_draws_and_edits_show_their_effect(preset):
    session = session_with_log(planted_log())
    session.log_settings = RecommenderSettings(preset)
    session.edit_rules(session.building_recommender(), RuleEdits(frozenset({1})))
    app = opened("recommender", session)
    for title in building.TABS:
        tab(app, "building", title)
    assert "Your edits move the mean error" in text(tab(app, "building", "Rules"))
    next(one for one in app.button if one.label == "Undo my edits").click().run()
    assert session.building_recommender().system.edits == RuleEdits()


def test_an_added_sensor_shows_its_cost():
    session = session_with_log(planted_log())
    session.log_settings = RecommenderSettings(add=("dice",))
    assert "The added inputs move the mean error" in text(tab(opened("recommender", session), "building", "Learning"))


def test_a_survey_opens_on_its_households_and_typed_need_gives_a_referral():
    app = opened("recommender", session_with(planted()))
    assert "Of 600 households" in text(app)
    for title in advice.TABS:
        tab(app, "advice", title)
    assert "No household is in the file's row" in text(app.text_input[0].set_value("9999").run())
    app.segmented_control[1].set_value("Type its answers").run()
    assert "is missing" in text(app)
    app.checkbox[0].check()
    assert "refer it for support" in text(next(one for one in app.button if one.label == "Assess").click().run())
