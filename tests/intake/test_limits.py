"""Files past a limit are refused by the command while it may take little memory."""

import io
import resource
import subprocess
import zipfile
import zlib

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from xlsxwriter import Workbook

from engine import InputError
from engine.intake.files import limits
from tests.support import WATTLENS, planted, read

MEMORY_CAP = 700 * 1024**2


def endless_gzip(path, start=b"a,b\n", line=b"1,2\n"):
    """Gzip members may follow each other, so this unpacks to 64 GB."""
    path.write_bytes(zlib.compress(start, wbits=31) + zlib.compress(line * (2**24 // len(line)), wbits=31) * 4_000)


def endless_xml(path):
    endless_gzip(path, b"<?xml version='1.0'?><feed>", b"<a/>")


def entities(path):
    levels = "".join(f'<!ENTITY e{at + 1} "{f"&e{at};" * 10}">' for at in range(12))
    path.write_text(f'<?xml version="1.0"?><!DOCTYPE feed [<!ENTITY e0 "ha">{levels}]><feed>&e12;</feed>')


def packed(path, name="table.csv"):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, b"1,2\n" * 2**24)


def packed_workbook(path):
    packed(path, "xl/workbook.xml")


def stray_cell(path):
    with Workbook(buffer := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "kwh")
        sheet.write("XFD1048576", "x")
    path.write_bytes(buffer.getvalue())


def wide(path):
    path.write_text(",".join(f"q{at}" for at in range(5_001)) + "\n" + ",".join("1" * 5_001) + "\n")


def many_cells(path):
    header = ",".join(f"q{at}" for at in range(1_000))
    path.write_text(f"{header}\n" + (",".join("1" * 1_000) + "\n") * 70 + "1\n" * 500_000)


def long_parquet(path):
    part = pa.table({"kwh": pa.array(np.zeros(2**22, bool))})
    with pq.ParquetWriter(path, part.schema) as writer:
        for _ in range(25):
            writer.write_table(part)


def huge(path):
    with path.open("wb") as file:
        file.write(b"a,b\n1,2\n")
        file.truncate(5 * 1024**3)


@pytest.mark.parametrize(
    ("write", "command", "words"),
    [
        (endless_gzip, "inspect", "200 times its size"),
        (endless_xml, "forecast", "200 times its size"),
        (entities, "forecast", "cannot be read as Green Button"),
        (packed, "inspect", "200 times its size"),
        (packed_workbook, "inspect", "200 times its size"),
        (stray_cell, "inspect", "a cell far outside its table"),
        (wide, "inspect", "5,001 columns"),
        (many_cells, "inspect", "the limit is 400,000,000"),
        (long_parquet, "inspect", "104,857,600 rows"),
        (huge, "inspect", "4,096 MB"),
    ],
)
def test_a_file_past_a_limit_is_refused_in_one_sentence(tmp_path, write, command, words):
    write(file := tmp_path / "file")
    done = subprocess.run(
        [WATTLENS, command, file],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP)),
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert words in done.stderr


def test_too_many_households_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "MOST_HOUSEHOLDS", 99)
    with pytest.raises(InputError, match="100 households, and the limit is 99"):
        read(planted(100))


def test_two_thousand_columns_are_read():
    answers = np.random.default_rng(0).integers(0, 50, (60, 2_000))
    survey = read({f"q{at}": answers[:, at] for at in range(2_000)})
    assert survey.columns["q1999"].mean == pytest.approx(answers[:, -1].mean())
