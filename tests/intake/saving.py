"""One table, saved by the libraries and in the formats that people use."""

import gzip
import io
import tempfile
import zipfile
from pathlib import Path

import pandas as pd
import pyreadstat


def zipped(**members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return buffer.getvalue()


def workbook(startrow=0, **sheets):
    options = {"options": {"strings_to_formulas": False}}
    with pd.ExcelWriter(buffer := io.BytesIO(), engine="xlsxwriter", engine_kwargs=options) as book:
        for name, frame in sheets.items():
            frame.to_excel(book, sheet_name=name, index=False, startrow=startrow)
    return buffer.getvalue()


def statistical(write, frame, **labels):
    with tempfile.TemporaryDirectory() as folder:
        write(frame, str(path := Path(folder) / "file"), **labels)
        return path.read_bytes()


FORMATS = {
    "Excel": lambda frame: workbook(Data=frame),
    "Parquet": lambda frame: frame.to_parquet(),
    "SPSS": lambda frame: statistical(pyreadstat.write_sav, frame),
    "Stata": lambda frame: statistical(pyreadstat.write_dta, frame),
    "zipped Parquet": lambda frame: zipped(**{"data.parquet": frame.to_parquet(), "README.txt": "x" * 10**5}),
    "gzipped TSV with decimal commas": lambda frame: gzip.compress(
        frame.to_csv(sep="\t", decimal=",", index=False).encode("utf-16")
    ),
}
