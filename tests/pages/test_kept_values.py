"""What a user entered is still there, and still in force, after a look at another page, tab, way or purpose."""

import pandas as pd
import pytest

from engine import ContactSettings, Session
from engine.selection.registry import resolve
from pages.shared.typed_household import describe_use_period
from tests.pages.steps import go, labelled, opened, tab, text
from tests.support import as_bytes, monthly_bills, planted, planted_log, read, session_with, utility_survey

MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]


def upload(app, content, name="file.csv", index=0):
    app.get("file_uploader")[index].set_value((name, as_bytes(content), "text/csv")).run()
    assert not app.exception
    return app


def leave_and_return(app, page):
    return go(go(app, "report"), page)


def get_session(app):
    return app.session_state["session"]


def test_a_surveys_reading_options_stay_changeable_and_outlast_a_second_upload():
    frame = planted(60).assign(area=[f"{1 + row % 3}.{100 + row}" for row in range(60)])
    app = upload(opened("data"), frame)
    labelled(app.selectbox, "Decimal mark").set_value(",").run()
    get_session(app).edit(roles={"door": "ignored"})
    assert labelled(leave_and_return(app, "data").selectbox, "Decimal mark").value == ","
    upload(app, frame)
    assert get_session(app).survey.columns["area"].values[0] == 1100
    assert get_session(app).survey.role("door") == "ignored"
    labelled(leave_and_return(app, "data").selectbox, "Decimal mark").set_value(".").run()
    assert get_session(app).survey.columns["area"].values[0] == 1.1


def test_the_reading_options_of_readings_stay_changeable():
    bills = monthly_bills(["A"])
    app = upload(opened("forecast"), bills)
    labelled(app.selectbox, "Fuel").set_value("gas").run()
    assert labelled(leave_and_return(app, "forecast").selectbox, "Fuel").value == "gas"
    labelled(app.selectbox, "Fuel").set_value("electricity").run()
    assert get_session(app).readings.fuel == "electricity"


@pytest.mark.parametrize("from_study", [False, True])
def test_the_reading_options_of_a_log_stay_changeable(from_study):
    app = upload(opened("recommender"), planted_log(20))
    labelled(app.multiselect, "Columns to leave out").set_value(["dice"]).run()
    if from_study:
        app = opened("recommender", Session.open(get_session(app).saved()))
    assert labelled(leave_and_return(app, "recommender").multiselect, "Columns to leave out").value == ["dice"]
    labelled(app.multiselect, "Columns to leave out").set_value(["damp"]).run()
    assert {sensor.name for sensor in get_session(app).log.sensors} == {"temperature", "dice"}


def test_a_different_survey_says_what_was_reset_and_what_is_still_excluded():
    session = session_with(utility_survey(100))
    session.seed = 5
    session.exclude_ids(b"H0001", "opt-outs")
    shown = text(upload(opened("data", session), utility_survey(100, seed=1)))
    assert "Reset with it: the seed." in shown
    assert "still leave out the ids in opt-outs" in shown


def test_the_sample_replaces_a_users_survey_only_when_confirmed():
    session = session_with(planted(100))
    app = opened("forecast", session)
    labelled(app.button, "Load the synthetic sample").click().run()
    assert session.has_readings
    labelled(go(app, "data").button, "Load the synthetic sample").click().run()
    assert session.survey.rows == 100
    assert labelled(app.button, "Replace it")


def test_an_edited_questionnaire_outlasts_a_change_of_tab_and_page():
    session = session_with(planted(200))
    session.methods = resolve(["chi2"])
    app = opened("comparison", session)
    labelled(app.multiselect, "Your questions").set_value(["door"]).run()
    tab(app, "detail", "Agreement")
    assert labelled(leave_and_return(app, "comparison").multiselect, "Your questions").value == ["door"]


def test_the_control_size_returns_with_its_purpose_and_lists_add_up():
    session = session_with(utility_survey(300))
    session.contact_settings = ContactSettings("efficiency", 5)
    app = opened("contacts", session)
    app.number_input(key="control").set_value(3).run()
    app.radio(key="purpose").set_value("meter-check").run()
    upload(app, "H0001 H0002", "first")
    upload(leave_and_return(app, "contacts"), "H0003", "second")
    app.radio(key="purpose").set_value("efficiency").run()
    assert session.contact_settings.control == 3
    assert "Leaving out 2 ids from first. Leaving out 1 id from second." in text(app)


def test_a_typed_household_outlasts_another_way_and_page_and_its_hardship_box_counts():
    app = opened("poverty", session_with(utility_survey(300)))
    app.segmented_control(key="Fuel poverty").set_value("A survey's households").run()
    tab(app, "portfolio", "One household")
    app.segmented_control(key="household way").set_value("Type its answers")
    tab(app, "portfolio", "One household")
    assert [box.label for box in app.checkbox] == ["It reports hardship or medical equipment"]
    labelled(app.number_input, "Its use (kWh) in a year").set_value(4321)
    labelled(app.text_input, "income").set_value("77777")
    labelled(app.button, "Assess").click()
    without_hardship = text(tab(app, "portfolio", "One household"))
    app.checkbox[0].check()
    labelled(app.button, "Assess").click()
    assert text(tab(app, "portfolio", "One household")) != without_hardship

    go(app, "household").segmented_control(key="household way").set_value("By id").run()
    app.segmented_control(key="household way").set_value("Type its answers").run()
    assert labelled(app.number_input, "Its use").value == 4321
    assert labelled(app.text_input, "income").value == "77777"
    assert labelled(app.checkbox, "It reports hardship").value


def test_the_household_page_folds_the_cards_warnings():
    frame = utility_survey(120)
    frame.loc[1, "id"] = frame.loc[0, "id"]
    session = session_with(frame, roles={"id": "id"})
    warning = next(finding for finding in session.survey.findings if finding.warning)
    app = opened("household", session)
    section = next(one for one in (*app.expander, *app.status) if "about the data behind this card" in one.label)
    assert warning.message in text(section).replace("\u2060", "")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["kwh"], "a year"),
        (["kwh_2022"], "a year"),
        (["kwh in the last 12 months"], "a year"),
        (["monthly kwh"], "a month"),
        (["kwh per day"], "a day"),
        (["kwh jan"], "a month"),
        (["day kwh annual", "night kwh annual"], "a year"),
        ([f"kwh {month}" for month in MONTHS], "a year"),
        ([f"kwh {month}" for month in MONTHS[:3]], "3 months"),
    ],
)
def test_the_period_of_typed_use_is_that_of_the_surveys_consumption(names, expected):
    frame = planted(60)
    frame = pd.concat([frame.drop(columns="kwh"), pd.DataFrame(dict.fromkeys(names, frame["kwh"]))], axis=1)
    assert describe_use_period(read(frame, roles=dict.fromkeys(names, "consumption"))) == expected
