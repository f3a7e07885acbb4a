import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import InputError
from engine.intake.files import delimited
from engine.intake.table import read_in_parts, read_source
from tests.intake.saving import zipped
from tests.support import PICTURE, finding, read

CLEAN = "id,área m²,kwh,heating\n1,50,1204.5,Gas\n2,61,980.25,None\n3,72,2210,Oil\n4,80,3100,Gas\n5,95,4000,Oil\n"
EXPECTED = {
    "id": ["1", "2", "3", "4", "5"],
    "área m²": [50, 61, 72, 80, 95],
    "kwh": [1204.5, 980.25, 2210, 3100, 4000],
    "heating": ["Gas", "None", "Oil", "Gas", "Oil"],
}
HEADER, BODY = CLEAN.split("\n", 1)


SAVED_AS = {
    "plain": CLEAN,
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16 with tabs": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(survey=CLEAN),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").replace("1204", "1.204"),
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "spaces": CLEAN.replace(",", " , "),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "title": "Household survey, 2024\n\n" + CLEAN,
    "account lines": "Account,123,,\nExported,today,,\n,,,\n" + CLEAN,
    "group names": "Home,Home,Energy,Energy\n" + CLEAN,
    "units": f"{HEADER}\n,m2,kWh,\n{BODY}",
    "blank rows": CLEAN.replace("\n3,", "\n\n,,,\n   \n3,"),
    "total and note": CLEAN + "Total,358,11494.75,\n\nSource: our survey\n",
    "statistics": CLEAN + "Mean,71.6,2299,\nMedian,72,2210,\n",
    "gzip in a zip": zipped(**{"./a.csv.gz": gzip.compress(CLEAN.encode())}),
    "total with no label": CLEAN + ",358,11494.75,\n",
    "two rows that describe the columns": f"{HEADER}\nYour id,Floor area,Use,Fuel\nQID1,QID2,QID3,QID4\n{BODY}",
    "two files joined": CLEAN.replace("\n4,", f"\n{HEADER}\n4,"),
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_file_reads_the_same_however_it_was_saved(way):
    assert read(SAVED_AS[way]).preview().to_dict("list") == EXPECTED


def test_skipped_rows_are_reported_by_their_row_in_the_file():
    survey = read("Survey\n\n" + CLEAN + "Total,358,11494.75,\n")
    assert finding(survey, "title-rows").row == 3
    assert finding(survey, "footer-row").row == 9


def test_a_last_household_that_answers_average_is_kept():
    assert read("insulation,kwh,rooms\nAverage,1,2\nGood,2,3\nAverage,3,4\n").rows == 3


def test_a_first_or_last_household_is_not_taken_for_units_or_a_total():
    assert read("id,kwh,rooms\nH0,Refused,\nH1,1,2\nH2,2,3\nH3,5,4\nSUM-4,3,4\n").rows == 5


def test_spaces_after_a_lines_last_quote_are_ignored():
    assert (
        read('kwh,fuel\n1,"gas, piped"  \n2,"oil" \n3,oil\n').columns["fuel"].texts
        == read('kwh,fuel\n1,"gas, piped"\n2,oil\n3,oil\n').columns["fuel"].texts
        == ("gas, piped", "oil")
    )


def test_a_named_encoding_is_used():
    assert list(read("отопление,kwh\ngas,1\n".encode("cp1251"), encoding="cp1251").columns) == ["отопление", "kwh"]


def test_a_repeated_column_name_keeps_both_columns():
    survey = read("kwh,rooms,Rooms\n1,2,3\n4,5,6\n")
    assert survey.preview().to_dict("list") == {"kwh": [1, 4], "rooms": [2, 5], "Rooms (2)": [3, 6]}
    assert finding(survey, "repeated-name").warning


def test_a_header_with_many_unnamed_columns_is_still_the_header():
    survey = read("id,,,,kwh,people\n1,a,b,c,900,2\n2,a,c,d,800,1\n")
    assert (survey.rows, list(survey.columns)[-3:]) == (2, ["column 4", "kwh", "people"])


def test_a_short_row_is_kept_and_named():
    survey = read(CLEAN + "6,70,900\n")
    assert (survey.rows, finding(survey, "short-rows").row) == (6, 7)


@pytest.mark.parametrize(
    ("data", "code", "words"),
    [
        (b"", "empty-file", "empty"),
        (b",,\n,,\n", "empty-file", "no values"),
        (PICTURE, "not-a-table", "picture"),
        (zipped(a="1", b="2"), "choose-sheet", '"a" or "b"'),
        (gzip.compress(CLEAN.encode())[:-20], "damaged-archive", "cut short"),
        (HEADER, "no-rows", "no rows below"),
        ("1,2,3\n4,5,6\n", "no-header", "Row 1"),
        (CLEAN + "6,70,900,Gas, bottled\n", "long-row", "Row 7"),
        (CLEAN.replace("None", '"None'), "broken-quotes", "Line 3"),
    ],
)
def test_a_bad_file_gets_one_sentence_that_names_the_cause(data, code, words):
    with pytest.raises(InputError, match=words) as caught:
        read(data)
    assert caught.value.code == code
    assert ". " not in str(caught.value)


def test_a_letter_that_shows_the_encoding_is_found_however_late_it_comes():
    text = "kwh,town\n" + "1000,Lund\n" * 500_000 + "900,Malmö\n"
    assert read_source(text.encode("cp1252")).columns[1].texts.to_pylist() == ["Lund", "Malmö"]


@given(
    rows=st.lists(st.lists(st.sampled_from(["", "7", "a b", "a,b", 'say "a"', "two\nlines"]), max_size=3), max_size=30),
    piece=st.integers(2, 60),
)
def test_rows_and_their_numbers_are_the_csv_modules_wherever_the_pieces_end(rows, piece):
    rows, text = [["x", "y", "z"], *[["1", "2", "3"]] * 40, *rows, ["1", "2", "3"]], io.StringIO()
    csv.writer(text).writerows(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "_PIECE_CHARS", piece * 8)
        table = read_source(text.getvalue().encode())
    filled = {
        at + 1: [one.replace("\n", " ") for one in [*row, "", ""][:3]] for at, row in enumerate(rows) if at and any(row)
    }
    cells = map(list, zip(*(column.cells() for column in table.columns), strict=True))
    assert dict(zip(table.file_rows.tolist(), cells, strict=True)) == filled


def test_a_file_read_in_parts_gives_every_household_once_and_no_total():
    text = "id,kwh,rooms\n" + "".join(f"h{row},{row},2\n" for row in range(300)) + "Total,44850,600\n"
    parts = [table for table, _ in read_in_parts(text.encode(), None, 300, 1_000)]
    assert [len(table.file_rows) for table in parts] == [100, 100, 100]
    assert [cell for table in parts for cell in table.columns[0].cells()] == [f"h{row}" for row in range(300)]


@given(st.binary(max_size=200) | st.text('ab01,;\t"\n.-+ e\0%k', max_size=80).map(str.encode))
def test_any_bytes_give_a_survey_or_the_products_own_error(data):
    try:
        outcome = len(read(data).overview()) > 0
    except InputError as error:
        outcome = str(error).endswith(".")
    assert outcome


@given(
    rows=st.lists(st.tuples(st.integers(0, 10**6), st.text('xyzé,;"', min_size=1, max_size=6)), min_size=3, max_size=9),
    separator=st.sampled_from(",;\t|"),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    pack=st.sampled_from([bytes, gzip.compress, lambda data: zipped(table=data)]),
)
def test_a_table_reads_back_equal_in_any_dialect(rows, separator, encoding, line_end, pack):
    text, mark = io.StringIO(), "," if separator == ";" else "."
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_NONNUMERIC, lineterminator=line_end)
    writer.writerows([("kwh", "rooms", "note"), *((f"{kwh}{mark}25", 3, note) for kwh, note in rows)])
    preview = read(pack(text.getvalue().encode(encoding))).preview()
    assert list(zip(preview["kwh"] - 0.25, preview["note"], strict=True)) == rows
