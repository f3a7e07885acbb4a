"""Installing with `make`, and running where nothing can be written."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support import ROOT

PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
# Stands in for an interpreter of the given version, and logs its other calls in place of installing anything.
FAKE_INTERPRETER = """#!/bin/sh
case "$*" in
  *print*) echo {version} ;;
  -c*) exit {is_too_old} ;;
  *venv*) mkdir -p .venv/bin && cp "$0" .venv/bin/python && touch .venv/bin/pip && echo "{version} $*" >> calls ;;
  *) echo "{version} $*" >> calls ;;
esac
"""


def write_interpreter(path, version):
    is_too_old = tuple(map(int, version.split("."))) < tuple(map(int, PYTHON_VERSION.split(".")))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(FAKE_INTERPRETER.format(version=version, is_too_old=int(is_too_old)))
    path.chmod(0o755)


def run_make_install(directory, versions_by_name):
    for name in ("Makefile", ".python-version", "requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, directory)
    for name, version in versions_by_name.items():
        write_interpreter(directory / "bin" / name, version)
    for tool in ("make", "cat", "cp", "echo", "mkdir", "touch"):
        (directory / "bin" / tool).symlink_to(shutil.which(tool))
    environment = {"PATH": str(directory / "bin")}
    return subprocess.run(["make", ".venv/installed"], cwd=directory, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("default_version", ["3.11", "3.15"])
def test_make_says_how_to_get_python_when_no_version_fits(tmp_path, default_version):
    result = run_make_install(tmp_path, {"python3": default_version})
    assert result.returncode != 0
    assert f"install Python {PYTHON_VERSION}" in result.stderr.splitlines()[0]
    assert not (tmp_path / "calls").exists()


def test_make_finds_the_pinned_version_replaces_an_old_environment_and_installs_only_wheels(tmp_path):
    write_interpreter(tmp_path / ".venv" / "bin" / "python", "3.11")
    result = run_make_install(tmp_path, {"python3": "3.15", f"python{PYTHON_VERSION}": PYTHON_VERSION})
    assert result.returncode == 0
    create_environment, install_libraries, _ = (tmp_path / "calls").read_text().splitlines()
    assert create_environment == f"{PYTHON_VERSION} -m venv --clear .venv"
    assert "--only-binary :all:" in install_libraries


def test_a_command_with_kernels_runs_when_no_cache_directory_is_writable(tmp_path):
    shutil.copytree(ROOT / "engine", tmp_path / "engine", ignore=shutil.ignore_patterns("__pycache__"))
    # Permissions do not bind root, so a file takes the name of every directory that numba would create.
    for package_file in (tmp_path / "engine").rglob("__init__.py"):
        package_file.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA_", "XDG_"))}
    environment |= {"HOME": str(tmp_path / "home"), "PYTHONPATH": str(tmp_path)}
    script = f"import engine.cli; assert engine.cli.__file__.startswith({str(tmp_path)!r}); engine.cli.main()"
    command = [sys.executable, "-c", script, "fppri", "--json"]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert 0 < json.loads(result.stdout)["fppri"] < 1
