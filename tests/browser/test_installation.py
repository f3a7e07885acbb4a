"""Each way of installing Wattlens serves every page. `test_every_control` covers `streamlit run app.py`."""

import subprocess
import sys
import sysconfig
import tomllib
import venv
from pathlib import Path

from playwright.sync_api import expect

from tests.browser.steps import go
from tests.support import ROOT, needs

ANSWERS = {
    "Data": "The synthetic sample has 2,000 households",
    "Profiles": "fall into 3 profiles",
    "Method comparison": "chosen by at least 6 of the 11 methods",
    "Drivers": "goes with",
    "Out-profiled": "use far more than their answers suggest",
    "Recommender": "this building typically uses",
    "Forecast": "households will use about",
    "Fuel poverty": "Keeping this home comfortable",
}


def walk(page, address):
    page.goto(f"{address}/profiles")
    page.get_by_role("button", name="Load the synthetic sample").click()
    expect(page.locator("h5")).to_contain_text(ANSWERS["Profiles"])
    expect(page.get_by_test_id("stTopNavLink")).to_have_count(len(ANSWERS) + 3)
    for title, words in ANSWERS.items():
        page.get_by_role("link", name=title).click()
        if title == "Method comparison":
            # A new installation has compiled nothing yet.
            expect(page.get_by_test_id("stToast").first).to_contain_text("Compiling")
        expect(page.locator("h5")).to_contain_text(words)
        expect(page.locator(".js-plotly-plot").first).to_be_visible()
        expect(page.get_by_test_id("stException")).to_have_count(0)
    go(page, "Household")
    expect(page.locator(".card-part:not(.unknown)")).to_have_count(6)
    go(page, "Contact list")
    page.get_by_text("Assistance", exact=True).click()
    expect(page.locator("h5")).to_contain_text("Contact these 100 households")
    go(page, "Report")
    page.get_by_role("button", name="Write the report").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="The report, as one").click()
    assert b"The synthetic sample has 2,000 households" in download.value.path().read_bytes()


def built_wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(folder):
    if not (ROOT / ".git").exists():
        needs("a git checkout")
    return f"git+{ROOT.as_uri()}"


def installed(source, tmp_path):
    """Return the new environment's folder and its site-packages."""
    tmp_path.mkdir()
    home = tmp_path / "venv"
    venv.create(home)
    packages = Path(sysconfig.get_path("purelib", vars={"base": home}))
    # The libraries are borrowed from this environment. Its link to the checkout is a .pth file, which is not.
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    install = ["-m", "pip", "install", "--no-deps", "--no-build-isolation", "--ignore-installed", source(tmp_path)]
    subprocess.run([home / "bin" / "python", *install], check=True, cwd=tmp_path)

    added = {path.name for path in packages.iterdir() if path.suffix not in (".pth", ".dist-info")}
    assert added == {"engine", "wattlens"}
    return home, packages


def test_a_wheel_and_a_git_url_install_the_same_two_folders_which_serve_every_page(page, serve, tmp_path):
    def files(packages):
        own = (path for name in ("engine", "wattlens") for path in (packages / name).rglob("*.*"))
        return {path.relative_to(packages) for path in own if "__pycache__" not in path.parts}

    home, packages = installed(built_wheel, tmp_path / "wheel")
    assert files(installed(git_url, tmp_path / "git")[1]) == files(packages)
    assert (packages / "wattlens" / ".streamlit" / "config.toml").is_file()
    where = [home / "bin" / "python", "-c", "from engine.home import APP; print(APP)"]
    assert Path(subprocess.check_output(where, cwd=tmp_path, text=True).strip()).is_relative_to(packages)
    walk(page, serve(home / "bin" / "wattlens", "--port", "{port}"))


def test_no_statistics_or_tracebacks_by_default():
    config = tomllib.loads((ROOT / ".streamlit" / "config.toml").read_text())
    assert (config["browser"]["gatherUsageStats"], config["client"]["showErrorDetails"]) == (False, "none")
