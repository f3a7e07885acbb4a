import pytest

from engine import Home, Session
from pages.shared import portfolio, regressors
from tests.pages.steps import labelled, opened, tab, text
from tests.support import as_bytes, planted, session_with


def view(name, session=None):
    app = opened("poverty", session)
    assert not app.segmented_control[0].set_value(name).run().exception
    return app


def test_the_calculator_follows_its_form_in_either_units_and_names_a_bad_field():
    app = opened("poverty")
    app.selectbox(key="place").set_value("Chicago").run()
    labelled(app.number_input, "Floor area").set_value(100).run()
    expected = f"{Session().homes.assess(Home(floor_area_m2=100, income=3000, price=0.17), 'Chicago').fppri:.1%}"
    assert app.metric[0].value == expected
    assert "reconstruction" in text(app)
    app.selectbox(key="units").set_value("US").run()
    assert (labelled(app.number_input, "Floor area (ft²)").value, app.metric[0].value) == (1076, expected)
    labelled(app.number_input, "Monthly income").set_value(0).run()
    assert "income must be a number above zero" in text(app)
    assert not app.metric


def test_the_portfolio_offers_the_sample_and_answers_a_price_shock():
    app = view("A survey's households")
    labelled(app.button, "Load the synthetic sample").click().run()
    for title in portfolio.TABS:
        tab(app, "portfolio", title)
    assert "chance of hardship" in text(app)
    assert "With prices 50% higher" in text(app.slider(key="price_shock").set_value(50).run())


def test_band_edges_turn_codes_into_money_and_wrong_ones_change_nothing():
    frame = planted().assign(
        income=lambda one: one.index % 3 + 1, **{"energy bill": lambda one: one["kwh"] * 0.2 + one["age"]}
    )
    app = view("A survey's households", session_with(frame))
    assert "holds codes" in text(app)
    for edges, words in (("20000", "needs the 2 edges"), ("20,000 40,000", "spend over a tenth")):
        labelled(app.text_input, "Edges").set_value(edges)
        assert words in text(labelled(app.button, "Apply").click().run())
    for title in portfolio.TABS:
        tab(app, "portfolio", title)


def test_the_allocation_offers_a_synthetic_sample():
    app = view("Allocation")
    labelled(app.button, "Load the synthetic sample").click().run()
    assert "synthetic families" in text(app)
    assert app.dataframe[0].value["dwelling"].count() == 54


def test_the_regressors_train_on_a_users_table():
    app = view("The paper's regressors")
    assert "38,880 synthetic cases" in text(app)
    app.session_state["session"].load_table("cases", as_bytes(planted(200)))
    app.radio(key="cases from").set_value("My own table").run()
    labelled(app.selectbox, "Column to predict").set_value("kwh").run()
    labelled(app.button, "Train").click().run()
    assert app.dataframe[0].value["r2"].max() == pytest.approx(0.85, abs=0.1)
    for title in regressors.TABS:
        tab(app, "regressors", title)
