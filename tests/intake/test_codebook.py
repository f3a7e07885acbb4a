import json

import numpy as np
import pytest

from engine import Circumstances, InputError, Session
from engine.charts.drivers import forest_plot
from engine.charts.selection import matrix
from tests.support import as_bytes, finding, planted, read, session_with, wattlens

HOMES = planted()
CODED = HOMES.assign(
    heating=HOMES["heating"].map({"coal": 99, "electric": 5, "gas": 1}),
    door=HOMES["door"].map({"red": 3, "green": 0, "blue": 1}),
    rooms=HOMES["rooms"].mask(HOMES.index % 50 == 0, 99),
).rename(columns={"heating": "H1", "door": "D", "rooms": "R"})
LAYOUTS = {
    "answers in one cell": "column,label,answer labels\nH1,Main fuel,1=Gas; 5=Electricity; 99=Other\n"
    "d,Airs the home,0=Never; 1=Always; 3=Sometimes\nR,Rooms,99=Refused\n",
    "answers on lines": "Our codebook\n\nVariable;Description;Response codes\n"
    'H1;Main fuel;"1 Gas\n5 Electricity\n99 Other"\n'
    'D;Airs the home;"0 Never\n1 Always\n3 Sometimes"\nR;Rooms;"1 - 12\n99 Refused"\n',
    "a row for each answer": "name,question,value,value label\nH1,Main fuel,1,Gas\n,,5,Electricity\n,,99,Other\n"
    "D,Airs the home,0,Never\nD,,1,Always\nD,,3,Sometimes\nR,Rooms,99,Refused\n",
}
BOOK = LAYOUTS["answers in one cell"].encode()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_codebook_gives_labels_an_order_and_each_columns_own_special_codes(layout):
    fuel, airing, rooms = map(read(CODED, codebook=LAYOUTS[layout].encode()).columns.get, ("H1", "D", "R"))
    assert (fuel.title, fuel.kind, fuel.texts) == ("Main fuel", "category", ("Gas", "Electricity", "Other"))
    assert (airing.kind, airing.texts) == ("ordered", ("Never", "Sometimes", "Always"))
    assert (rooms.texts, rooms.counts[-1], rooms.scale.max()) == (("Refused",), 12, 6)


def test_a_stated_range_keeps_99_a_real_count():
    assert 99 not in read(CODED).columns["R"].scale
    assert read(CODED, codebook=b"column,label,values\nR,Bulbs,0 - 99\n").columns["R"].mean == CODED["R"].mean()


def test_charts_rules_and_reasons_are_in_words_and_results_keep_the_columns_names():
    session = session_with(CODED, codebook=BOOK)
    comparison, drivers = session.compare(["chi2"]), session.drivers()
    assert "H1" in comparison.consensus
    said = [
        comparison.headline,
        " ".join(matrix(comparison).layout.yaxis.ticktext),
        " ".join(drivers.all_sentences),
        " ".join(forest_plot(drivers, drivers.lead).layout.yaxis.ticktext),
        " ".join(session.out_profiled().flagged["reasons"]),
        session.household_recommender().system.text,
    ]
    assert [("Main fuel" in text, "H1" in text) for text in said] == [(True, False)] * len(said)
    assert all("Electricity" in text for text in said[2:])


def test_codes_still_name_answers_in_settings_and_in_other_files():
    session = session_with(CODED.astype({"H1": float, "D": float}), codebook=BOOK)
    session.set_circumstances(Circumstances(support=(("D", "1; Sometimes"),)))
    assert session.needs().support.tolist() == (CODED["D"] > 0).tolist()
    advice = session.household_recommender()
    in_words = CODED.assign(H1=HOMES["heating"].map({"coal": "other", "electric": "Electricity", "gas": "Gas"}))
    by_code, by_word = (advice.apply(as_bytes(one)).table["typical"] for one in (CODED, in_words))
    assert by_code.tolist() == by_word.tolist()
    assert by_code[HOMES["heating"] == "electric"].mean() > by_code[HOMES["heating"] == "gas"].mean() + 1_000


def test_an_order_can_be_changed_and_outlasts_the_codebook():
    session = session_with(CODED, codebook=BOOK)
    assert session.edit(orders={"D": ["Always", "Never", "Sometimes"]}).columns["D"].texts[0] == "Always"
    assert session.drop_codebook().columns["D"].texts == ("1", "0", "3")


def test_a_codebook_for_another_survey_is_refused_and_changes_nothing():
    session = session_with(CODED, codebook=BOOK)
    with pytest.raises(InputError, match="column names, such as R"):
        session.load_codebook(b"column,label\nother,Another thing\n")
    assert session.survey.title("H1") == "Main fuel"


def test_bare_codes_in_a_coded_file_have_no_order_and_counts_keep_theirs():
    rng = np.random.default_rng(0)
    skipped = {f"s{at}": rng.choice([-2, 0, 1], 400) for at in range(5)}
    survey = read(skipped | {"tenancy": 1 + rng.binomial(4, 0.4, 400), "tvs": rng.poisson(1.5, 400)})
    assert (survey.columns["tenancy"].kind, survey.columns["tvs"].kind) == ("category", "number")
    assert finding(survey, "bare-codes").columns == ("tenancy",)


def test_ambiguous_dates_are_asked_about_and_settled_by_the_answer():
    text = "day,kwh\n03-04-2016,1\n05-04-2016,2\n"
    assert finding(read(text), "ambiguous-dates").warning
    assert read(text, dates="month-first").columns["day"].texts == ("2016-03-04", "2016-05-04")


def test_eias_2020_codebook_loads_as_published(real_data):
    session = Session()
    session.load(real_data("recs2020/recs2020_joined.csv.gz"))
    assert session.survey.columns["SCALEB"].kind == "category"
    before = {name: session.survey.role(name) for name in session.survey.columns}
    survey = session.load_codebook(real_data("recs2020/codebook_v7.xlsx"))
    assert survey.columns["SCALEB"].texts == ("Never", "1 or 2 months", "Some months", "Almost every month")
    assert {"Other", "Not applicable"} < set(survey.columns["FUELHEAT"].texts)
    assert survey.columns["LGTINMORE8"].scale[-1] == 99
    assert {name: survey.role(name) for name in survey.columns} == before
    assert session.needs().support_answers["WHYPOWEROUT"] == "Unable to pay electric bills"
    assert session.risk().table["income_low"].max() == 150_000


@pytest.mark.parametrize("with_codebook", [False, True])
def test_eias_own_layout_gives_real_drivers_without_editing(real_data, with_codebook):
    codebook = ["--codebook", real_data("recs2015/codebook_publicv4.xlsx")] * with_codebook
    file = real_data("recs2015/recs2015_public_v4_first499rows.csv")
    chosen = json.loads(wattlens("select", file, *codebook, "--methods", "chi2,mic,stepwise", "--json").stdout)
    unfit = ("Z", "BRRWT", "NWEIGHT", "KWH", "BTU", "DOL", "TOTALBTU", "TOTALDOL", "CUFEET", "GALLON", "DOEID")
    assert [name for name in chosen["questions"] if name.startswith(unfit) or "BTU" in name] == []
    assert {"TOTCSQFT", "TOTHSQFT", "TOTSQFT_EN", "BEDROOMS", "TOTROOMS"} & set(chosen["consensus"])
    assert {"ELWARM", "ELWATER", "FUELHEAT", "FUELH2O"} & set(chosen["consensus"])
    assert chosen["consensus_accuracy"] > chosen["baseline_accuracy"] + 0.05


@pytest.mark.parametrize(
    "book",
    [
        "Name,Label,Values,Measurement Level\nH1,Fuel,1=Gas; 5=Electricity; 99=Wood,Nominal",
        "variable,values,description\nH1,1=Gas; 5=Electricity; 99=Wood,Fuel",
        "column,question,answer,code\nH1,Fuel,Gas,1\nH1,Fuel,Electricity,5\nH1,Fuel,Wood,99",
        "variable,label,code\nH1,Gas,1\nH1,Electricity,5\nH1,Wood,99",
        'field,label,choices\nH1,Fuel,"1, Gas | 5, Electricity | 99, Wood"',
        'field,label,choices\nH1,Fuel,"1 Gas, 5 Electricity, 99 Wood"',
        "field,label,choices\nH1,Fuel,Gas=1; Electricity=5; Wood=99",
    ],
)
def test_answers_are_found_however_they_are_written(book):
    column = read(CODED, codebook=book.encode()).columns["H1"]
    assert (column.texts, column.title) == (("Gas", "Electricity", "Wood"), "Fuel" if "Fuel" in book else "H1")


@pytest.mark.parametrize(
    "book",
    [
        "column,label,code,meaning\nq,Hours,0-12,Hours\nq,Hours,13-15,Missing",
        "column,label,values,missing values\nq,Hours,,14",
        "column,label,values\nq,Hours,14=Don't know/Refused",
    ],
)
def test_a_codebooks_missing_codes_are_never_values(book):
    assert read({"q": list(range(13)) * 3 + [14]}, codebook=book.encode()).columns["q"].mean == 6


def test_labels_neither_merge_answers_nor_hide_a_code_or_a_sensitive_question():
    frame = {"a": [1, 2, 3] * 20, "b": [*range(1000, 1059), 99999], "c": [0, 1, 1] * 20, "d": ["G", "NA"] * 30}
    book = (
        "column,label,answers\na,Size,1 bedroom; 2 bedrooms; 3 bedrooms\nb,Floor,99999=Not measured\n"
        "c,In the last year at home; unable to pay,\nd,Fuel,G=Gas; NA=No heating"
    )
    survey = read(frame, codebook=book.encode())
    assert survey.columns["a"].texts == ("1 bedroom", "2 bedrooms", "3 bedrooms")
    assert (survey.columns["b"].scale[-1], survey.role("c"), survey.columns["d"].missing) == (1058, "sensitive", 0)


def test_questions_under_their_numbers_are_labels():
    rows = "".join(f"{3000 + 37 * row},{row % 5},{row * 7 % 3 % 2 + 1}\n" for row in range(60))
    survey = read(f"Q1,Q2,Q3\nAnnual kWh,How many rooms?,What is your gender?\n{rows}")
    assert (survey.target, survey.title("Q2"), survey.role("Q3")) == (["Q1"], "How many rooms?", "sensitive")


def test_the_drivers_checks_and_warnings_use_labels():
    twin = CODED["R"].where(CODED.index % 9 > 0, 3)
    session = session_with(CODED.assign(R2=twin, D=CODED["D"].where(CODED.index > 5, 7)))
    session.load_codebook(
        b"column,label,answer labels\nR,Rooms,\nR2,Rooms heated,\nD,Door,0=Ash; 1=Oak; 3=Elm; 7=Yew\n"
    )
    drivers = session.drivers()
    assert "Rooms heated" in drivers.checks[0].sentence
    assert any("Door: Yew" in one.message for one in drivers.findings)
