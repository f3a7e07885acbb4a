"""Every link, button and option of every page, on the sample. `crawler` says which like controls are sampled."""

import sys

from playwright.sync_api import expect

from tests.browser.crawler import Crawler
from tests.browser.steps import answer, settle
from tests.support import ROOT

START_AGAIN = "button Start again"
BROKEN_APP = """
import streamlit as st

def draw_page():
    st.title("Broken")
    first, second = st.tabs(["First", "Second"])
    with second, st.expander("More"):
        if st.selectbox("Mode", ["Safe", "Unsafe"]) == "Unsafe" and st.button("Divide"):
            st.write(1 / 0)
    first.download_button("Fetch", lambda: 1 / 0, on_click="ignore")

st.navigation([st.Page(draw_page, title="Broken"), st.Page(lambda: None, url_path="other")], position="top").run()
"""


def test_no_control_of_any_page_raises_an_exception(page, serve, tmp_path):
    log_path = tmp_path / "server.log"
    address = serve(
        sys.executable, "-m", "streamlit", "run", ROOT / "app.py", "--server.port={port}", log_path=log_path
    )
    crawler = Crawler(page, log_path)
    page.set_viewport_size({"width": 1600, "height": 700})
    page.goto(address)
    page.get_by_role("button", name="Load the synthetic sample").click()
    expect(answer(page)).to_contain_text("The synthetic sample has")
    settle(page)

    # Last page first: the report fits every model once, and no page's settings affect a page that comes before it.
    titles = page.get_by_test_id("stTopNavLink").all_inner_texts()
    # Forecast and Data can change the survey itself, after which every model would be fitted again.
    last_titles = ["Forecast", "Data"]
    for title in [*(title for title in reversed(titles) if title not in last_titles), *last_titles]:
        control_ids = crawler.crawl_page(title, skipped_ids=[START_AGAIN])
    # This button is the same on every page, and discards the sample.
    crawler.crawl_page(titles[0], skipped_ids=control_ids - {START_AGAIN})

    assert crawler.errors == []
    pages_with_a_household_link = {step.split(" > ")[0] for step in crawler.activated if "opens Household" in step}
    assert pages_with_a_household_link == {"Out-profiled", "Recommender", "Forecast", "Fuel poverty", "Contact list"}
    assert {step.split(" > ")[0] for step in crawler.activated} == set(titles)


def test_the_crawler_reports_a_nested_exception_and_a_failed_download(page, serve, tmp_path):
    script = tmp_path / "broken.py"
    script.write_text(BROKEN_APP)
    log_path = tmp_path / "server.log"
    options = ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false", "--client.showErrorDetails=none"]
    options += ["--logger.enableRich=false", "--server.port={port}"]
    address = serve(sys.executable, "-m", "streamlit", "run", script, *options, log_path=log_path)
    crawler = Crawler(page, log_path)
    page.goto(address)
    crawler.crawl_page("Broken")
    assert "Broken > button Divide: the page shows an exception" in crawler.errors
    assert any(error.startswith("Broken > download Fetch") for error in crawler.errors)
