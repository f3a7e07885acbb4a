import numpy as np
import pytest

from engine.selection.chi_square import ChiSquare
from engine.selection.forest import ForestElimination
from pages.shared.details import TABS
from tests.pages.steps import go, opened, tab, text
from tests.support import ROOT, planted, session_with

# The fuel-poverty calculator is never empty.
PAGES = sorted({path.stem for path in (ROOT / "pages").glob("[a-z]*.py")} - {"poverty"})
SAMPLES = {
    "recommender": "The synthetic log has 13,176 readings",
    "forecast": "The synthetic billing file has",
    "household": "From the synthetic sample",
}


@pytest.mark.parametrize("page", PAGES)
def test_an_empty_page_offers_the_sample_and_calls_it_synthetic(page):
    app = opened(page)
    next(button for button in app.button if "synthetic sample" in button.label).click().run()
    assert not app.exception
    shown = text(app) + " ".join(one.label for one in (*app.expander, *app.status)).replace("\\", "")
    shown += " ".join(one.proto.body for one in app.get("html"))
    assert SAMPLES.get(page, "The synthetic sample has 2,000 households and 22 questions") in shown


def test_profile_settings_carry_to_the_comparison_and_back():
    app = opened("profiles", session_with(planted()))
    app.segmented_control(key="profile_method").set_value("equal").run()
    app.segmented_control(key="classes").set_value(4).run()
    assert app.dataframe[0].value["households"].tolist() == [150] * 4
    assert "4 profiles by equal groups" in text(go(app, "comparison"))
    assert "4 profiles by equal groups" in text(go(app, "profiles"))


def test_returning_to_the_comparison_refits_nothing(monkeypatch):
    app = opened("comparison", session_with(planted()))
    before = app.dataframe[0].value
    monkeypatch.delattr(ChiSquare, "tests")
    monkeypatch.setattr(ForestElimination, "select", None)
    assert go(go(app, "data"), "comparison").dataframe[0].value.equals(before)
    assert before["accuracy"].notna().all()


def test_a_failed_method_keeps_its_row_on_the_page(monkeypatch):
    monkeypatch.setattr(ForestElimination, "select", lambda *_: 1 / 0)
    app = opened("comparison", session_with(planted()))
    assert app.dataframe[0].value.set_index("method")["note"]["Random forest"] == "Failed: division by zero."
    assert "at least 6 of the 10 methods" in text(app)


def test_each_method_shows_its_own_path():
    app = opened("comparison", session_with(planted()))
    for method, column in {
        "Chi-square": "chi_square",
        "RFE": "accuracy",
        "Random forest": "brier_loss",
        "Fuzzy-rough": "dependency",
        "Genetic": "best_fitness",
        "MIC": "mic",
        "Spearman": "correlation",
        "Stepwise": "adjusted_r2",
        "Lasso": "dropped_next",
        "Hybrid trees": "xgboost_importance",
    }.items():
        app.session_state["session"].view_state["survey"]["path"] = method
        assert column in tab(app, "detail", "Each method's path").dataframe[1].value


def test_every_tab_of_the_comparison_draws_even_when_nothing_is_chosen():
    noise = planted().assign(kwh=np.random.default_rng(3).normal(5000, 900, 600))
    app = opened("comparison", session_with(noise))
    assert "No question was chosen" in text(app)
    for title in TABS:
        tab(app, "detail", title)
    assert len(tab(app, "detail", "Why dropped").dataframe[1].value) == 6


def test_locks_and_the_chosen_questions_carry_between_pages():
    session = session_with(planted(1000))
    app = opened("comparison", session)
    app.multiselect(key="locked").set_value(["door"]).run()
    next(button for button in app.button if button.label.startswith("Use these")).click().run()
    assert set(go(app, "drivers").dataframe[0].value["question"]) == {"door", "rooms", "age", "heating"}
    assert go(app, "comparison").multiselect(key="locked").value == ["door"]
    session.edit(roles={"door": "ignored"})
    assert set(go(app, "drivers").dataframe[0].value["question"]) == {"rooms", "age", "heating"}


def test_a_reference_answer_can_be_changed_on_the_page():
    app = opened("drivers", session_with(planted()))
    app.multiselect(key="chosen_questions").set_value(["heating"]).run()
    app.selectbox(key="reference").set_value("electric").run()
    assert set(app.dataframe[0].value["reference"]) == {"electric"}
    assert "residual" in tab(app, "checks", "Chi-square cells").dataframe[1].value


@pytest.mark.parametrize("page", ["data", "profiles", "drivers"])
def test_a_page_says_which_figures_are_weighted_and_that_errors_are_approximate(page):
    shown = text(opened(page, session_with(planted().assign(weight=np.arange(600) % 7 + 0.5))))
    assert "weighted by weight" in shown
    assert "Errors are approximate" in shown


def test_the_target_is_asked_for_when_several_columns_could_be_it():
    frame = planted().rename(columns={"kwh": "kwh_2022"})
    app = opened("profiles", session_with(frame.assign(kwh_2023=frame["kwh_2022"] * 2)))
    app.radio(key="target_choice").set_value(1).run()
    assert "to explain kwh_2023" in text(app)


def test_a_survey_left_without_a_target_says_what_it_needs():
    app = opened("data", session_with(planted()))
    app.multiselect(key="consumption_columns").set_value([]).run()
    assert "No column looks like consumption" in text(app)
    assert "No column looks like consumption" in text(go(app, "comparison"))
    go(app, "data").multiselect(key="consumption_columns").set_value(["age"]).run()
    assert "5 questions to explain age" in text(app)


def test_ready_made_classes_can_be_put_in_order():
    frame = planted().drop(columns="kwh").assign(cluster=[0] * 100 + [1] * 200 + [2] * 300)
    app = opened("profiles", session_with(frame))
    app.multiselect(key="order cluster").set_value(["2", "0", "1"]).run()
    assert "Low 50%, Medium 17% and High 33%" in text(app)


def test_a_refused_replicate_setting_is_explained_on_the_page():
    app = opened("data", session_with(planted().assign(weight=np.arange(600) % 7 + 0.5)))
    app.selectbox(key="replicate_method").set_value("brr").run()
    assert "no replicate weights" in text(app)
