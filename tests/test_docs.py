"""The docs' examples run as written, from a folder that has only the sample in it."""

import re
import shlex
from itertools import pairwise

import pytest
from click.testing import CliRunner

from engine.cli import wattlens
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    (tmp_path / "sample_data").symlink_to(ROOT / "sample_data")
    monkeypatch.chdir(tmp_path)


def test_the_python_examples_run(tmp_path):
    names = {}
    for block in blocks(ROOT / "docs" / "python.md", "python"):
        exec(block, names)
    assert "Main heating" in names["comparison"].consensus
    assert {"study.wattlens", "scores.parquet", "report.html"} < {path.name for path in tmp_path.iterdir()}


def test_the_commands_run(tmp_path):
    """Those that start a server are run by the browser tests."""
    lines = [shlex.split(line) for line in blocks(ROOT / "docs" / "command-line.md", "sh")[0].splitlines()]
    commands = [line[1:] for line in lines if not line[1].startswith("--")]
    assert {command[0] for command in commands} == set(wattlens.commands)
    for command in commands:
        assert CliRunner().invoke(wattlens, command, catch_exceptions=False).exit_code == 0, command
        assert all((tmp_path / name).stat().st_size for flag, name in pairwise(command) if flag.endswith("out"))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page.parent / (file or page.name), anchor)
        for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text("utf-8"))
    ]
    assert [link for link in links if not link[0].exists() or (link[1] and link[1] not in anchors(link[0]))] == []
