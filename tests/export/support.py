"""Read the files that the exports write."""

import io

import pandas as pd
from python_calamine import CalamineWorkbook

from engine import report_html, report_workbook


def read_workbook(content):
    """Return each sheet as a table. `pd.read_excel` relies on a deprecated default of python-calamine."""
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    tables = {}
    for name in workbook.sheet_names:
        header, *rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        tables[name] = pd.DataFrame([[None if cell == "" else cell for cell in row] for row in rows], columns=header)
    return tables


def read_sheets(report):
    return read_workbook(report_workbook(report))


def read_html(report):
    """Return the report's HTML without its scripts."""
    return report_html(report).decode().partition("<script>")[0]
