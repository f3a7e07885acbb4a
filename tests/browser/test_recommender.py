from playwright.sync_api import expect

from tests.browser.steps import answer, go, settle, upload
from tests.support import planted_log

TRAP = "![x](http://127.0.0.1:9/x) <b>cold</b>"


def test_an_uploaded_log_is_asked_about_answers_a_slider_and_keeps_its_names_as_text(page, dashboard):
    frame = planted_log().rename(columns={"temperature": TRAP}).assign(other_kwh=lambda one: one["dice"])
    page.goto(f"{dashboard}/recommender")
    upload(page, frame, "log.csv")
    expect(page.get_by_test_id("stAlert")).to_contain_text("which column of the log is the consumption")
    page.get_by_role("combobox", name="Consumption").click()
    page.get_by_role("option", name="use_wh").click()
    expect(answer(page)).to_contain_text("<b>cold</b>")
    settle(page)
    assert page.locator("[data-testid=stMain] img, [data-testid=stMain] b").count() == 0

    typical, slider = page.get_by_test_id("stMetricValue").first, page.get_by_role("slider").nth(1)
    slider.press("Home")
    settle(page)
    page.wait_for_timeout(1000)
    cold = float(typical.inner_text().split()[0])
    slider.press("End")
    expect(typical).not_to_have_text(f"{cold:g} Wh")
    assert abs(cold - float(typical.inner_text().split()[0])) > 150

    go(page, "Data")
    go(page, "Recommender")
    expect(answer(page)).to_contain_text("this building typically uses")
