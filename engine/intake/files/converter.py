"""The script behind `isolation`: a file on standard input, and its conversion on standard output."""

import csv
import io
import json
import sys
import zipfile
from datetime import timedelta
from typing import Any


def workbook(data: bytes) -> bytes:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    with zipfile.ZipFile(out := io.BytesIO(), "w") as archive:
        for about in book.sheets_metadata:
            if about.visible == SheetVisibleEnum.Visible and (rows := _rows(book, about.name)):
                with io.TextIOWrapper(archive.open(about.name, "w", force_zip64=True), "utf-8", newline="") as text:
                    csv.writer(text, lineterminator="\n").writerows(map(_plain, row) for row in rows)
    return out.getvalue()


def _rows(book: Any, name: str) -> list[list[Any]]:
    """A cell that is merged down a column holds its value in every row, once it is below the headings."""
    from python_calamine import MergedCellsNotSupported

    try:
        merged = (sheet := book.get_sheet_by_name(name, load_merged_cells=True)).merged_cell_ranges
    except MergedCellsNotSupported:
        sheet, merged = book.get_sheet_by_name(name, load_merged_cells=False), ()
    rows: list[list[Any]] = sheet.to_python(skip_empty_area=False) if sheet.height else []
    for (top, left), (bottom, right) in merged if rows and merged else ():
        is_heading = top < len(rows) and not any(type(cell) is float for cell in rows[top])
        for row in rows[top + 1 : bottom + 1] if left == right < len(rows[0]) and not is_heading else ():
            row[left] = rows[top][left]
    return rows


def statistical(kind: str, data: bytes) -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq
    import pyreadstat

    read: Any = pyreadstat.read_sav if kind == "SPSS" else pyreadstat.read_dta
    columns, about = read(io.BytesIO(data), user_missing=True, output_format="dict")
    arrays, codebook = {}, {}
    for name, label in zip(about.column_names, about.column_labels, strict=True):
        values = list(columns.pop(name))
        # Stata's missing values are letters, and SPSS's are ranges of ordinary values.
        letters = about.missing_user_values.get(name, [])
        missing = [f".{letter}" for letter in letters]
        if ranges := about.missing_ranges.get(name):
            given = {value for value in values if value is not None and value == value}
            missing += [_plain(one) for one in sorted(given) if any(own["lo"] <= one <= own["hi"] for own in ranges)]
        if letters:
            values = [
                f".{one}" if isinstance(one, str) else None if one is None else str(_plain(one)) for one in values
            ]
        arrays[name] = pa.array(values)
        answers = [
            (f".{code}" if kind == "Stata" and isinstance(code, str) else str(_plain(code)), text)
            for code, text in about.variable_value_labels.get(name, {}).items()
        ]
        codebook[name] = {"label": label or "", "answers": answers, "missing": list(map(str, missing))}
    pq.write_table(pa.table(arrays, metadata={"codebook": json.dumps(codebook)}), out := io.BytesIO())
    return out.getvalue()


def _plain(cell: Any) -> Any:
    cell = cell / timedelta(hours=1) if type(cell) is timedelta else cell
    return int(cell) if type(cell) is float and cell.is_integer() else cell


def main(kind: str, most_bytes: str) -> None:
    if sys.platform == "linux":
        import resource

        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        most = int(most_bytes) if hard == resource.RLIM_INFINITY else min(int(most_bytes), hard)
        resource.setrlimit(resource.RLIMIT_DATA, (most, hard))
        # A core dump would put the user's data on the disk.
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    data = sys.stdin.buffer.read()
    sys.stdout.buffer.write(workbook(data) if kind == "workbook" else statistical(kind, data))


if __name__ == "__main__":
    main(*sys.argv[1:])
