import io
import os
import resource
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pytest

from engine import InputError, Session
from engine.export.files import output_transaction, write_whole
from engine.export.tables import table_in_parts
from tests.support import WATTLENS, as_bytes, planted, refusal, session_with

needs_full_device = pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")


@pytest.fixture
def survey_path(tmp_path):
    path = tmp_path / "survey.csv"
    path.write_bytes(as_bytes(planted(60)))
    return path


@pytest.fixture
def existing_path(tmp_path):
    path = tmp_path / "existing"
    path.write_text("old")
    return path


@pytest.mark.parametrize(
    ("command", "option"), [("report", "--excel"), ("recommend", "--rules-out"), ("regressors", "--rules-out")]
)
@pytest.mark.parametrize("alias", ["out", "directory/../out", "symlink", "directory_symlink/out"])
def test_two_outputs_that_name_one_file_are_refused_before_the_input_is_read(tmp_path, command, option, alias):
    (tmp_path / "directory").mkdir()
    (tmp_path / "symlink").symlink_to("out")
    (tmp_path / "directory_symlink").symlink_to(tmp_path)
    inputs = [] if command == "regressors" else [tmp_path / "absent.csv"]
    assert "same file" in refusal(command, *inputs, "--out", tmp_path / "out", option, tmp_path / alias)


@pytest.mark.parametrize("command", ["select", "outprofiled", "risk", "forecast", "save", "report", "contacts"])
def test_an_output_that_links_to_the_input_is_refused(survey_path, command):
    link = survey_path.with_name("link.csv")
    link.hardlink_to(survey_path)
    assert "being read" in refusal(command, survey_path, "--out", link)


@pytest.mark.parametrize("name", ["absent/tables.xlsx", ".", "existing/tables.xlsx", "loop", "x" * 300])
def test_an_unwritable_second_output_is_refused_before_the_input_is_read(tmp_path, existing_path, name):
    (tmp_path / "loop").symlink_to("loop")
    message = refusal("report", tmp_path / "absent.csv", "--out", existing_path, "--excel", tmp_path / name)
    assert message.startswith("Cannot write")
    assert existing_path.read_text() == "old"


@needs_full_device
def test_no_file_is_replaced_if_a_later_output_fails(tmp_path, existing_path):
    def write_outputs():
        with output_transaction():
            write_whole(b"new", existing_path)
            write_whole(b"new", Path("/dev/full"))

    with pytest.raises(InputError, match="No space"):
        write_outputs()
    assert existing_path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [existing_path]


def test_save_writes_through_a_symlink_and_keeps_the_permissions(tmp_path, existing_path):
    existing_path.chmod(0o640)
    link = tmp_path / "link"
    link.symlink_to(existing_path.name)
    session_with(planted(60)).save(link)
    assert link.is_symlink()
    assert stat.S_IMODE(existing_path.stat().st_mode) == 0o640
    assert Session.open(existing_path).survey.rows == 60


@pytest.mark.parametrize(("name", "read_table"), [("scores.csv", pd.read_csv), ("scores.parquet", pd.read_parquet)])
def test_a_table_streams_to_a_fifo(tmp_path, name, read_table):
    fifo = tmp_path / name
    os.mkfifo(fifo)
    with ThreadPoolExecutor(1) as pool:
        content = pool.submit(fifo.read_bytes)
        with table_in_parts(fifo) as write:
            write(pd.DataFrame({"kwh": [1, 2]}))
            write(pd.DataFrame({"kwh": [3]}))
    assert read_table(io.BytesIO(content.result()))["kwh"].tolist() == [1, 2, 3]
    assert fifo.is_fifo()


def test_standard_output_as_the_output_is_appended_to_and_holds_only_the_file(survey_path, existing_path):
    with existing_path.open("ab") as stdout:
        command = [WATTLENS, "save", survey_path, "--out", "/dev/stdout"]
        result = subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, text=True, check=True)
    content = existing_path.read_bytes()
    assert content.startswith(b"old")
    assert b"60 households" not in content
    assert Session.open(content.removeprefix(b"old")).survey.rows == 60
    assert "60 households" in result.stderr


@pytest.mark.parametrize("failure", [pytest.param("full device", marks=needs_full_device), "closed pipe", "size limit"])
def test_a_failed_write_gives_one_sentence_and_changes_no_file(tmp_path, survey_path, existing_path, failure):
    def limit_file_size():
        if failure == "size limit":
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    if failure == "closed pipe":
        reader, stdout = os.pipe()
        os.close(reader)
    else:
        stdout = os.open("/dev/full" if failure == "full device" else os.devnull, os.O_WRONLY)
    result = subprocess.run(
        [WATTLENS, "save", survey_path, "--out", existing_path],
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
        preexec_fn=limit_file_size,
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},
    )
    os.close(stdout)
    (message,) = [line for line in result.stderr.splitlines() if not line.startswith("Note:")]
    assert message.startswith("Cannot write")
    assert result.returncode == 2
    assert existing_path.read_text() == "old"
    assert set(tmp_path.iterdir()) == {survey_path, existing_path}


def test_scoring_refuses_to_replace_the_customer_file(survey_path):
    with pytest.raises(InputError, match="being read"):
        session_with(planted(60)).score(survey_path, survey_path)
