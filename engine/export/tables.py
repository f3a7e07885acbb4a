"""Tables as CSV and Excel files that a spreadsheet opens without running anything in them, and as Parquet."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from engine.export.files import open_output, write_whole
from engine.problems import InputError, amount

if TYPE_CHECKING:
    from engine.selection.results import Comparison

_EXCEL_ROWS, _SHEET_NAME_LETTERS = 2**20, 28
_FORMULA, _NUMBER = r"\s*[=+\-@]|[\t\r]", r"[+\-][\d.,]+|-"
_HEADINGS = {
    "p_value": "p-value",
    "mic": "MIC",
    "mic_by_chance": "MIC by chance",
    "vif": "VIF",
    "r2": "R²",
    "adjusted_r2": "Adjusted R²",
    "cramers_v": "Cramér's V",
    "xgboost_importance": "XGBoost importance",
}


def heading(name: object) -> str:
    text = str(name).replace("_", " ").replace("kwh", "kWh")
    return _HEADINGS.get(str(name), text if text.startswith("kWh") else text[:1].upper() + text[1:])


def cell_text(value: Any, digits: int = 3) -> str:
    """A cell as a reader sees it in a terminal or a report, with this many significant digits."""
    if isinstance(value, tuple):
        return ", ".join(value)
    if pd.isna(value):
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return (
            f"{value:.1e}"
            if 0 < abs(value) < 0.0005
            else f"{value:,.0f}"
            if abs(value) >= 10**digits
            else amount(value, digits)
        )
    return f"{value:%Y-%m-%d}" if isinstance(value, pd.Timestamp) and value == value.normalize() else str(value)


def label_leaderboard(comparison: Comparison) -> pd.DataFrame:
    """Return the leaderboard with its baseline named after the outcome in use."""
    from engine.charts.selection import get_display_title

    table = comparison.leaderboard()
    return table.assign(method=[get_display_title(comparison, title) for title in table["method"]])


def csv_bytes(table: pd.DataFrame) -> bytes:
    """Text that starts like a formula gets a leading apostrophe. The byte-order mark tells Excel that it is UTF-8."""
    return _inert(table).to_csv(index=False).encode("utf-8-sig")


def excel_bytes(sheets: Mapping[str, pd.DataFrame]) -> bytes:
    """One sheet a table. Text is stored as text, whatever it looks like."""
    from xlsxwriter import Workbook

    if any(len(table) >= _EXCEL_ROWS for table in sheets.values()):
        raise InputError("cannot-write", f"Excel holds up to {_EXCEL_ROWS - 1:,} rows: use CSV.")
    with Workbook(file := BytesIO(), {"in_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for name, table in sheets.items():
            sheet = book.add_worksheet(re.sub(r"[\[\]:*?/\\']", " ", name)[:_SHEET_NAME_LETTERS].strip())
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, len(table), table.shape[1] - 1)
            for place, (heading, cells) in enumerate(table.items()):
                sheet.write_string(0, place, str(heading), bold)
                cells = cells.astype("str") if cells.dtype.kind in "MO" else cells.mask(cells.isin([np.inf, -np.inf]))
                write = {"b": sheet.write_boolean, "O": sheet.write_string}.get(cells.dtype.kind, sheet.write_number)
                for row, cell in zip(np.flatnonzero(cells.notna()).tolist(), cells.dropna().tolist(), strict=True):
                    write(row + 1, place, cell)
            sheet.autofit(600)
    return file.getvalue()


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write Excel or Parquet if the name ends in .xlsx or .parquet, or else CSV."""
    makers = {".xlsx": lambda: excel_bytes({"Wattlens": table}), ".parquet": lambda: table.to_parquet(index=False)}
    write_whole(makers.get(path.suffix.casefold(), lambda: csv_bytes(table))(), path)


@contextmanager
def table_in_parts(path: Path) -> Iterator[Callable[[pd.DataFrame], None]]:
    """Write CSV or Parquet a part at a time. The file appears only once it is whole."""
    import pyarrow.parquet as pq

    if (kind := path.suffix.casefold()) == ".xlsx":
        raise InputError("cannot-write", "Scores are written as CSV or Parquet: end the name in .csv or .parquet.")
    writers: list[Any] = []

    def write(part: pd.DataFrame) -> None:
        table = pa.Table.from_pandas(part if kind == ".parquet" else _inert(part), preserve_index=False)
        if not writers:
            file.write(b"" if kind == ".parquet" else "\ufeff".encode())
            writers.append(
                stack.enter_context(
                    (pq.ParquetWriter if kind == ".parquet" else pyarrow.csv.CSVWriter)(file, table.schema)
                )
            )
        writers[0].write_table(table)

    with open_output(path) as file, ExitStack() as stack:
        yield write


def _inert(table: pd.DataFrame) -> pd.DataFrame:
    def as_text(cells: pd.Series) -> pd.Series:
        distinct = (texts := cells.astype("str")).drop_duplicates()
        doubtful = distinct[distinct.str.match(_FORMULA)]
        runs = doubtful[~doubtful.str.fullmatch(_NUMBER)]
        return texts.mask(texts.isin(runs), "'" + texts) if len(runs) else cells

    safe = table.set_axis(as_text(pd.Series(table.columns, dtype=object)).tolist(), axis=1)
    for position, dtype in enumerate(safe.dtypes):
        if dtype.kind == "O":
            safe.isetitem(position, as_text(safe.iloc[:, position]).array)
    return safe
