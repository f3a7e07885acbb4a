from tests.forecast.test_forecast import homes, session_of
from tests.pages.steps import labelled, opened, tab, text
from tests.support import planted


def test_everyone_a_group_and_one_household_with_a_budget_and_the_backtest():
    frame = homes(30)
    app = opened("forecast", session_of(frame, planted(30).assign(id=list(frame))))
    assert "these 30 households will use about 12," in text(app)
    app.radio(key="who").set_value("A group").run()
    labelled(app.selectbox, "Question").set_value("pets").run()
    assert f"these {(planted(30)['pets'] == 'no').sum()} households" in text(app)
    app.radio(key="who").set_value("One household").run()
    labelled(app.number_input, "A budget").set_value(200).run()
    assert "The chance of passing 200 kWh is under 1%" in text(app)
    assert "No household has the id" in text(labelled(app.text_input, "Household id").set_value("nobody").run())
    assert len(tab(app, "forecast", "Compare models").dataframe[0].value) == 12


def test_a_setting_that_cannot_serve_is_explained_and_can_be_changed():
    app = opened("forecast", session_of(homes(3)))
    for periods, words, kept_horizon in ((999, "at most 366 days", None), (7, "In the 7 days", 7)):
        labelled(app.number_input, "Periods ahead").set_value(periods)
        assert words in text(labelled(app.button, "Forecast again").click().run())
        assert app.session_state["session"].forecast_settings.horizon == kept_horizon


def test_a_typed_price_reaches_the_card_and_a_budget_keeps_its_unit():
    frame = homes(1)
    session = session_of(frame)
    app = opened("forecast", session)
    labelled(app.number_input, "Price of a kWh").set_value(0.5).run()
    forecast = session.lookup().find(session.readings.ids[0]).parts["forecast"]
    assert forecast.sentence == session.forecast().total(session.readings.ids[0], None, 0.5).headline
    labelled(app.number_input, "A budget").set_value(200).run()
    assert labelled(app.toggle[0].set_value(True).run().number_input, "A budget").value is None
    assert labelled(app.toggle[0].set_value(False).run().number_input, "A budget").value == 200


def test_the_budget_and_the_group_survive_other_choices():
    frame = homes(30).iloc[:60]
    app = opened("forecast", session_of(frame, planted(30).assign(id=list(frame))))
    labelled(app.number_input, "A budget").set_value(200).run()
    app.radio(key="who").set_value("A group").run()
    labelled(app.selectbox, "Question").set_value("pets").run()
    labelled(app.multiselect, "Answers").set_value(["yes"]).run()
    app.radio(key="who").set_value("One household").run()
    labelled(app.text_input, "Household id").set_value("nobody").run()
    app.radio(key="who").set_value("A group").run()
    assert f"these {(planted(30)['pets'] == 'yes').sum()} households" in text(app)
    assert "The chance of passing 200 kWh" in text(app)
