import pytest

from engine import FlagSettings, ProfileSettings, Rule
from pages.shared.flag_details import TABS
from tests.pages.steps import go, opened, tab, text
from tests.support import PAPER_ROLES, planted, session_with


def listed(app):
    return [row for grid in app.dataframe[:2] for row in grid.value.index]


def test_the_list_is_sized_by_share_or_count_and_narrowed_by_an_answer():
    frame = planted()
    app = opened("outprofiled", session_with(frame))
    assert len(listed(app)) == 18
    assert len(listed(app.number_input(key="flag_percent").set_value(5.0).run())) == 30
    app.segmented_control(key="flag_unit").set_value("households").run()
    assert app.number_input(key="flag_count").value == 30
    everyone = listed(app.number_input(key="flag_count").set_value(40).run())
    assert len(listed(go(go(app, "data"), "outprofiled"))) == 40

    next(one for one in app.multiselect if one.label == "Filter by").set_value(["heating"]).run()
    next(one for one in app.multiselect if one.label == "heating").set_value(["gas"]).run()
    assert listed(app) == [row for row in everyone if frame["heating"][row] == "gas"]


def test_a_search_opens_a_household_or_says_that_there_is_none():
    frame = planted().assign(id=[f"H{row}" for row in range(600)])
    app = opened("outprofiled", session_with(frame))
    assert f"It uses {frame['kwh'][5]:,.0f} kWh" in text(app.text_input(key="household_id").set_value("h5").run())
    assert 'No household has the id "H600"' in text(app.text_input(key="household_id").set_value("H600").run())


@pytest.mark.parametrize("with_kwh", [True, False])
def test_every_tab_draws_with_consumption_or_without(brazil, with_kwh):
    session = session_with(planted()) if with_kwh else session_with(brazil, roles=PAPER_ROLES)
    app = opened("outprofiled", session)
    shown = [text(tab(app, "flags", title)) for title in TABS]
    for words, page in zip(
        ("more usual in a lower", "95% intervals", "hold under every", "did not see"), shown, strict=True
    ):
        assert words in page


def test_rules_that_outlive_their_profile_can_be_dropped():
    session = session_with(planted())
    session.flag_settings, session.profile_settings = (
        FlagSettings(rules=(Rule("Medium", "rooms", "1"),)),
        ProfileSettings(classes=2),
    )
    app = opened("outprofiled", session)
    assert 'no profile "Medium"' in text(app)
    assert len(listed(app.button[0].click().run())) == 18
