import io
import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from xlsxwriter import Workbook

from engine import InputError, Session, Sheet
from engine.home import SAMPLE_DWELLINGS
from engine.intake.table import read_source
from tests.intake.saving import FORMATS, statistical, workbook, zipped
from tests.support import as_bytes, finding, planted, planted_log, read, wattlens

SURVEY = planted(80).assign(
    id=[f"{row:03d}" for row in range(80)],
    share=[1.204, 864, 951, np.nan] * 20,
    visited=pd.date_range("2024-01-01", periods=80),
    town=["Malmö", "None", None, "=1+1"] * 20,
)


@pytest.mark.parametrize("way", FORMATS)
def test_a_survey_a_log_readings_and_dwellings_are_the_same_in_every_format(way):
    log, dwellings = (
        planted_log(6),
        pd.read_csv(SAMPLE_DWELLINGS).head(3).rename(columns=lambda name: re.sub(r"\W", "_", name)),
    )
    bills = pd.DataFrame({"id": ["07"] * 40 + ["7"] * 40, "date": [*SURVEY["visited"][:40]] * 2, "kwh": SURVEY["kwh"]})

    def results(save):
        session = Session()
        return (
            session.load(save(SURVEY), decimal="," if "commas" in way and save is not as_bytes else ".").digest,
            session.load_log(save(log)).digest,
            session.load_readings(save(bills)).digest,
            session.homes.assess_list(save(dwellings), {"income": 400_000})[0]["fppri"].tolist(),
        )

    assert results(FORMATS[way]) == results(as_bytes)


def test_a_number_that_is_stored_as_one_is_never_taken_for_thousands():
    assert read(SURVEY.to_parquet()).columns["share"].scale.tolist() == [1.204, 864, 951]


def test_parquet_keeps_long_account_numbers_time_zones_and_unused_categories_straight():
    frame = pd.DataFrame(
        {
            "account": [1234567890123456.0, np.nan],
            "at": pd.to_datetime(["2024-03-31 00:30", "2024-03-31 03:30"]).tz_localize("Europe/London"),
            "fuel": pd.Categorical(["oil", "gas"], ["coal", "gas", "oil"]),
            "tags": [[1], [2]],
            "owner": [True, False],
        },
        index=[5, 9],
    )
    table = read_source(frame.to_parquet())
    assert {column.name: column.texts.to_pylist() for column in table.columns} == {
        "account": ["1234567890123456", ""],
        "at": ["2024-03-31 00:30:00+0000", "2024-03-31 03:30:00+0100"],
        "fuel": ["oil", "gas"],
        "owner": ["True", "False"],
    }
    assert "tags" in finding(table, "nested-columns").message


def test_a_workbook_with_notes_needs_no_question_and_one_with_two_tables_asks(tmp_path):
    survey = read(workbook(startrow=2, Notes=pd.DataFrame({"About": ["Our survey"]}), Data=SURVEY))
    assert (survey.rows, finding(survey, "sheet").value) == (80, "Data")
    (file := tmp_path / "two.xlsx").write_bytes(workbook(North=SURVEY, South=SURVEY[:50]))
    with pytest.raises(InputError, match="which sheet") as asked:
        Session().load(file)
    assert asked.value.choices == ("North", "South")
    assert Session().load(Sheet(file, "south")).rows == Session().load(f"{file}#South").rows == 50
    assert wattlens("inspect", file, "--sheet", "South").stdout.startswith("two.xlsx has 50 households")


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_labels_and_missing_codes_come_with_a_statistical_file(write):
    is_spss, rng = write is pyreadstat.write_sav, np.random.default_rng(0)
    refused = 8 if is_spss else "r"
    frame = pd.DataFrame(
        {
            "q1": rng.normal(4000, 900, 60).round(),
            "q2": [3, 1, 2] * 20,
            "q3": pd.Series([6, 7, 9, 10, refused] * 12, dtype=float if is_spss else object),
            "q4": [0, 1] * 30,
        }
    )
    labels = {
        "column_labels": ["Annual electricity use (kWh)", "Feels draughty", "Rooms", "Behind on energy bills"],
        "variable_value_labels": {"q2": {1: "Often", 2: "Never", 3: "Sometimes"}, "q3": {refused: "Would not say"}},
        **({"missing_ranges": {"q3": [8]}} if is_spss else {"missing_user_values": {"q3": ["r"]}}),
    }
    survey = read(statistical(write, frame, **labels))
    assert (survey.target, survey.role("q4")) == (["q1"], "sensitive")
    assert (survey.columns["q2"].title, survey.columns["q2"].texts) == (
        "Feels draughty",
        ("Never", "Sometimes", "Often"),
    )
    assert (survey.columns["q3"].mean, survey.columns["q3"].texts) == (8, ("Would not say (missing)",))
    assert survey.columns["q3"].scale.tolist() == [6, 7, 9, 10]


@given(
    st.lists(
        st.tuples(st.floats(-1e12, 1e12), st.integers(-(10**12), 10**12), st.text("xé,;\"'=<", min_size=1, max_size=5)),
        min_size=3,
        max_size=8,
    ),
    st.sampled_from(["Excel", "Parquet", "SPSS", "Stata"]),
)
@settings(max_examples=16)
def test_any_table_reads_back_equal_from_a_binary_format(rows, way):
    frame = pd.DataFrame(rows, columns=["amount", "count", "note"])
    amounts, counts, notes = (one.cells() for one in read_source(FORMATS[way](frame)).columns)
    assert list(map(float, amounts)) == pytest.approx(frame["amount"].tolist(), rel=1e-15)
    assert (list(map(int, counts)), notes) == (frame["count"].tolist(), frame["note"].tolist())


@pytest.mark.parametrize("way", FORMATS)
def test_a_damaged_file_gives_a_table_or_the_products_own_error(way):
    whole, rng, refused = FORMATS[way](SURVEY), np.random.default_rng(0), 0
    for attempt in range(4 if way in ("SPSS", "Stata") else 12 if way == "Excel" else 150):
        damaged = np.frombuffer(whole, np.uint8).copy()
        damaged[rng.integers(4, len(whole), 3)] = rng.integers(0, 256, 3)
        try:
            assert read(damaged[: len(whole) if attempt % 4 else len(whole) // 2].tobytes()).rows
        except InputError:
            refused += 1
    assert refused


def test_a_pickle_is_refused_and_not_run(tmp_path):
    pickled = f"cos\nmkdir\n(V{tmp_path / 'ran'}\ntR.".encode()
    SURVEY.to_pickle(buffer := io.BytesIO())
    for data in (pickled, buffer.getvalue(), zipped(table=pickled)):
        with pytest.raises(InputError):
            Session().load(data)
    assert not (tmp_path / "ran").exists()


def test_an_spss_files_missing_codes_hold_in_readings_and_beside_a_codebook():
    days = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=60), "kwh": [5.0, 14, 99] * 20})
    data = statistical(pyreadstat.write_sav, days, missing_ranges={"kwh": [14]})
    assert Session().load_readings(data).kwh.sum() == (5 + 99) * 20
    assert 14 not in read(data, codebook=b"column,label\nkwh,Use").columns["kwh"].scale


def test_a_pandas_index_order_duration_and_period_survive_parquet():
    frame = pd.DataFrame(
        {
            "id": range(1001, 1041),
            "band": pd.Categorical(["tin", "gold"] * 20, ["tin", "gold"], ordered=True),
            "hours": pd.to_timedelta([90] * 40, "min"),
            "month": pd.period_range("2020-01", periods=40, freq="M"),
        }
    )
    survey = read(frame.set_index("id").to_parquet())
    assert (survey.ids[39], survey.columns["band"].texts, survey.columns["band"].kind) == (
        "1040",
        ("tin", "gold"),
        "ordered",
    )
    assert (survey.columns["hours"].mean, survey.columns["month"].answer(0)) == (1.5, "2020-01")
    assert len(Session().load_log(planted_log(6).set_index("time").rename_axis(None).to_parquet()).use) == 144


def test_a_cell_merged_down_a_column_answers_for_every_row():
    with Workbook(file := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["kwh", "region"])
        sheet.write_column(1, 0, [900, 800, 700, 600])
        for first, name in ((1, "North"), (3, "South")):
            sheet.merge_range(first, 1, first + 1, 1, name)
    assert read(file.getvalue()).preview()["region"].tolist() == ["North", "North", "South", "South"]


@pytest.mark.parametrize("kind", ["int8", "uint8", "int64", "uint64"])
def test_whole_numbers_in_parquet_are_spelt_exactly_at_both_ends_of_their_type(kind):
    least, most = int(np.iinfo(kind).min), int(np.iinfo(kind).max)
    numbers = {"low": [least + 127, least, None], "high": [most, None, most - 127], "both": [least, most, 0]}
    frame = pd.DataFrame({name: pd.array(own, kind.title().replace("Ui", "UI")) for name, own in numbers.items()})
    table = read_source(frame.assign(none=frame["low"].mask([True] * 3)).to_parquet())
    assert [one.cells() for one in table.columns] == [
        *(["" if one is None else str(one) for one in own] for own in numbers.values()),
        [""] * 3,
    ]


@pytest.mark.parametrize("save", [as_bytes, FORMATS["Parquet"]])
def test_answers_are_numbered_as_they_first_appear_however_late(save):
    rng = np.random.default_rng(0)
    numbers = [*rng.choice([7, 3], 2_500), 90, 3, 5, 90]
    frame = pd.DataFrame({"number": numbers, "word": [f"a{' ' * rng.integers(1, 3)}{one}" for one in numbers]})
    for column, start in zip(read_source(save(frame)).columns, ("", "a "), strict=True):
        expected = [f"{start}{one}" for one in numbers]
        assert (column.cells(), column.texts.to_pylist()) == (expected, list(dict.fromkeys(expected)))


def test_an_opendocument_sheet_is_read():
    def cell(value):
        kind = f'"float" office:value="{value}"' if isinstance(value, int) else '"string"'
        return f"<table:table-cell office:value-type={kind}><text:p>{value}</text:p></table:table-cell>"

    rows = "".join(f"<table:table-row>{cell(a)}{cell(b)}</table:table-row>" for a, b in [("fuel", "kwh"), ("gas", 7)])
    content = f'<office:document-content><table:table table:name="A">{rows}</table:table></office:document-content>'
    parts = {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "META-INF/manifest.xml": "<a/>"}
    table = read_source(zipped(**parts, **{"content.xml": content}))
    assert {one.name: one.cells() for one in table.columns} == {"fuel": ["gas"], "kwh": ["7"]}
