"""A served study behind an OpenID Connect provider on loopback."""

import subprocess
import time

import pytest
from playwright.sync_api import expect

from tests.browser.provider import provider_port
from tests.browser.steps import answer, upload
from tests.browser.wire import User
from tests.support import WATTLENS, free_port, planted, session_with, utility_survey

SETTINGS = """
[auth]
redirect_uri = "http://127.0.0.1:{port}/oauth2callback"
cookie_secret = "a test value that is long enough to pass"
client_id = "wattlens"
client_secret = "a test value"
server_metadata_url = "http://127.0.0.1:{provider}/.well-known/openid-configuration"

[wattlens]
allowed_users = ["Desk@example.org", "second@example.org", "unverified@example.org"]
"""
OF_THE_STUDY = (b"H0007", b"street_m", b"heating", b"private-name", b"kWh")


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    session_with(utility_survey(300), name="private-name.csv").save(
        path := tmp_path_factory.mktemp("served") / "s.wattlens"
    )
    return path


@pytest.fixture(scope="module")
def address(serve, study):
    settings, port = study.with_name("sign-in.toml"), free_port()
    with provider_port() as provider:
        settings.write_text(SETTINGS.format(port=port, provider=provider))
        yield serve(WATTLENS, "--study", study, "--sign-in", settings, "--port", "{port}", port=port)


@pytest.fixture(scope="module")
def analyst_address(serve, tmp_path_factory):
    settings_path = tmp_path_factory.mktemp("analysts") / "sign-in.toml"
    port = free_port()
    with provider_port() as provider:
        settings_path.write_text(SETTINGS.format(port=port, provider=provider).replace("a test value", "another value"))
        yield serve(WATTLENS, "--sign-in", settings_path, "--port", "{port}", port=port)


def sign_in(page, email, lifetime_seconds=600):
    page.get_by_role("button", name="Sign in").click()
    page.locator("input[name=lifetime]").fill(str(lifetime_seconds))
    page.locator("input[name=email]").fill(email)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def look_up_household(page, household_id):
    page.get_by_label("Household id").fill(household_id)
    page.keyboard.press("Enter")
    expect(page.locator(".card-name")).to_have_text(f"Household {household_id}")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (None, "needs sign-in"),
        (SETTINGS.partition("[wattlens]")[0], "wattlens.allowed_users"),
        ("[auth", "needs sign-in"),
    ],
)
def test_off_loopback_a_study_is_not_served_without_sign_in_and_a_list(study, tmp_path, settings, words):
    (file := tmp_path / "sign-in.toml").write_text(settings or "")
    # Another loopback address than the default counts as off it, so a failure here would expose nothing.
    command = [
        WATTLENS,
        "--study",
        study,
        "--host",
        "127.0.0.2",
        "--port",
        str(free_port()),
        *["--sign-in", file] * bool(settings),
    ]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60, cwd=tmp_path)
    assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (2, True, False)


def test_nothing_of_the_study_is_sent_before_sign_in(address):
    for page in ("", "household", "data"):
        with User(address, page) as user:
            assert [button.label for button in user.having("button")] == ["Sign in"]
            assert [text for text in OF_THE_STUDY if text in user.received] == []


@pytest.mark.parametrize(
    ("email", "is_let_in"),
    [("desk@example.org", True), ("other@example.org", False), ("unverified@example.org", False)],
)
def test_only_a_listed_and_verified_user_is_let_in(page, address, email, is_let_in):
    frames = []
    page.on("websocket", lambda socket: socket.on("framereceived", frames.append))
    page.goto(address)
    sign_in(page, email)
    if is_let_in:
        look_up_household(page, "H0007")
    else:
        expect(page.get_by_test_id("stAlertContentError")).to_contain_text("not on the list")
    assert any(text in frame for frame in frames for text in OF_THE_STUDY) == is_let_in


def test_an_open_staff_desk_closes_when_its_token_expires(page, address):
    started_at = time.monotonic()
    page.goto(address)
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()
    # The token must outlast the page load that follows sign-in, however busy the machine is.
    lifetime_seconds = 4 + round(3 * (time.monotonic() - started_at))
    sign_in(page, "desk@example.org", lifetime_seconds)
    # A missing file is 404 only to a user who may download.
    assert page.request.get(f"{address}/media/missing.csv").status == 404

    expect(page.get_by_text("Your sign-in has expired")).to_be_visible()
    expect(page.get_by_label("Household id")).to_have_count(0)
    assert page.request.get(f"{address}/media/missing.csv").status == 403
    assert page.request.put(f"{address}/_stcore/upload_file/tab/file").text() == "Sign in first."

    sign_in(page, "desk@example.org")
    look_up_household(page, "H0007")
    assert [cookie for cookie in page.context.cookies() if cookie["name"].startswith("wattlens_browser")] == []


def test_work_belongs_to_its_account_and_sign_out_ends_one_servers_access_in_every_tab(page, analyst_address, address):
    staff_tab = page.context.new_page()
    staff_tab.goto(address)
    sign_in(staff_tab, "desk@example.org")
    page.goto(analyst_address)
    sign_in(page, "desk@example.org")
    upload(page, planted(310))
    expect(answer(page)).to_contain_text("310 households")

    page.get_by_role("button", name="Sign out").click()
    sign_in(page, "second@example.org")
    expect(answer(page)).to_contain_text("Wattlens finds which")
    page.get_by_role("button", name="Sign out").click()
    sign_in(page, "desk@example.org")
    expect(answer(page)).to_contain_text("310 households")

    page.goto(address)
    page.get_by_role("button", name="Sign out").click()
    expect(staff_tab.get_by_role("button", name="Sign in")).to_be_visible()
    page.goto(analyst_address)
    expect(answer(page)).to_contain_text("310 households")
