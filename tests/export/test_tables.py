from io import BytesIO

import pandas as pd
from python_calamine import CalamineWorkbook

from engine.export.tables import csv_bytes, excel_bytes


def test_text_that_looks_like_a_formula_is_exported_as_text_and_numbers_are_untouched():
    table = pd.DataFrame({"=name": ["=1+1", "@x", "-2+3", "-2", "área"], "kwh": [-1.5, 2, 3, 4, 5]})
    lines = csv_bytes(table).decode("utf-8-sig").splitlines()
    assert lines == ["'=name,kwh", "'=1+1,-1.5", "'@x,2.0", "'-2+3,3.0", "-2,4.0", "área,5.0"]


def test_excel_keeps_text_as_text_and_numbers_as_numbers():
    table = pd.DataFrame({"=id": ["=1+1", "007", "{=A1}"], "kwh": [1.5, None, -2], "flagged": [True, False, True]})
    sheet = CalamineWorkbook.from_filelike(BytesIO(excel_bytes({"List": table}))).get_sheet_by_name(
        "List", load_merged_cells=False
    )
    assert sheet.to_python() == [list(table), ["=1+1", 1.5, True], ["007", "", False], ["{=A1}", -2, True]]
