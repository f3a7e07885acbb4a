import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from engine import InputError, RiskSettings, Session
from engine.intake.answers import typed_amounts
from engine.intake.order import band_ends
from tests.support import as_bytes, finding, session_with

EDGES_2020 = tuple(1000 * one for one in (5, 7.5, 10, 12.5, 15, 20, 25, 30, 35, 40, 50, 60, 75, 100, 150))


def risk_of(frame, **settings):
    return session_with(frame, require_usable=False).risk(RiskSettings(**settings))


def couples(*extra):
    """Forty couples with an income of 30,000 and a spend of 1,200, and then the others."""
    rows = [(30_000, 1_200, 2)] * 40 + list(extra)
    return pd.DataFrame(rows, columns=["income", "energy spend", "people"])


def test_each_indicator_by_hand():
    table = risk_of(
        couples(
            (15_000, 2_000, 2), (19_500, 2_000, 2), (40_000, 500, 2), (0, 900, 1), (20_000, None, 2), (36_000, 1_900, 5)
        ),
        limits=(10_000, 19_500),
    ).table[40:]
    assert table["burden_low"].tolist() == pytest.approx([2 / 15, 2 / 19.5, 0.0125, 1, np.nan, 1.9 / 36], nan_ok=True)
    flags = (
        table[["above_6", "above_10", "twice_median", "half_median", "low_income_high_cost"]]
        .fillna("?")
        .map(lambda one: one[0])
    )
    assert flags.sum(axis=1).tolist() == ["yyyny", "yyyny", "nnnyn", "yyynn", "?????", "nnnny"]
    # The poverty line is 18,000 and the median cost 1,200. Five people: 1,900 - 1.32 * 1,200.
    assert table["gap_low"].tolist() == pytest.approx([800, 500, 0, 0, np.nan, 316], nan_ok=True)
    assert table["eligible"].str[0].tolist() == list("eenenn")
    assert table["rank"].tolist() == [2, 3, 45, 1, pd.NA, 4]


def test_banded_income_gives_bounds_and_never_infinity():
    bands = ["Under $20,000", "$20,000-$39,999", "$40,000 or more"]
    risk = risk_of({"income": bands * 12, "energy bill": [2_500, 3_000, 3_000] * 12}, limits=(30_000,))
    table = risk.table[:3]
    assert table[["burden_low", "burden_high"]].to_numpy().ravel() == pytest.approx([0.125, 1, 0.075, 0.15, 0, 0.075])
    assert table["above_10"].tolist() == ["yes", "uncertain", "no"]
    assert table["eligible"].tolist() == ["eligible", "uncertain", "not eligible"]
    assert not np.isinf(risk.table.select_dtypes(float)).any(axis=None)
    assert risk.headline.startswith("33% to 67% of households")
    assert band_ends(["0-10k", "10-20k", "20k+"]) == [(0, 10_000), (10_000, 20_000), (20_000, np.inf)]


@pytest.mark.parametrize("seed", range(5))
def test_the_bounds_from_bands_hold_the_truth_from_exact_incomes(seed):
    rng, edges = np.random.default_rng(seed), (15_000, 25_000, 40_000, 70_000)
    frame = pd.DataFrame(
        {
            "income": rng.lognormal(10.3, 0.6, 400).round(),
            "energy spend": rng.lognormal(7.3, 0.4, 400).round(),
            "people": rng.integers(1, 6, 400),
        }
    )
    exact, banded = (
        risk_of(frame).table,
        risk_of(frame.assign(income=np.digitize(frame["income"], edges) + 1), band_edges=edges).table,
    )
    for name in ("above_6", "above_10", "twice_median", "low_income_high_cost"):
        assert ((banded[name] == exact[name]) | (banded[name] == "uncertain")).all()
    assert exact["gap_low"].between(banded["gap_low"] - 1e-6, banded["gap_high"] + 1e-6).all()


def test_spend_is_all_fuels_in_a_year_and_a_doubtful_period_is_asked_about():
    frame = (
        couples()
        .drop(columns="energy spend")
        .assign(**{"monthly electricity bill": np.arange(40) * 2 + 50, "gas bill": np.arange(40)[::-1] * 7 + 400})
    )
    assert risk_of(frame).table["spend"][0] == 12 * 50 + 673
    assert risk_of(frame, price_shock=0.5).table["what_if_spend"][0] == 1.5 * 1273
    monthly = frame.assign(income=np.arange(40) % 7 * 300 + 2_500)
    assert finding(risk_of(monthly), "odd-income").warning
    assert risk_of(monthly, income_per="month").table["income_low"][0] == 30_000


def test_amounts_as_people_type_them():
    texts = ("5000,7500", "5,000 7,500", "5,000, 7,500", "$5000; $7500")
    assert {typed_amounts(text) for text in texts} == {(5000, 7500)}


def test_recs_2015_has_its_published_mean_and_error_and_shares_by_replicates(real_data):
    session = Session()
    session.load(real_data("recs2015/recs2015_joined.csv.gz"))
    session.load_replicates(real_data("recs2015/recs2015_brr_weights.csv.gz"))
    risk = session.risk()
    means = risk.means.set_index("measure")
    assert means.loc[["kWh", "Spend"]].to_numpy().ravel() == pytest.approx([10_720.4, 116.15, 1_859.4, 15.59], abs=0.06)
    raw = pd.read_csv(real_data("recs2015/recs2015_joined.csv.gz")).merge(
        pd.read_csv(real_data("recs2015/recs2015_brr_weights.csv.gz")), on="DOEID", suffixes=("", "_again")
    )
    south = raw[raw["region"] == "South"]
    surely = (south["MONEYPY"] < 8) & (south["TOTALDOL"] > 0.06 * 20_000 * south["MONEYPY"])
    share, *again = (
        np.average(surely, weights=south[name]) for name in ("NWEIGHT", *(f"BRRWT{at + 1}" for at in range(96)))
    )
    own = risk.shares("region").set_index(["group", "indicator"]).loc["South", "above_6"]
    assert [own["share_low"], own["error_low"]] == pytest.approx(
        [share, np.sqrt(np.sum((np.array(again) - share) ** 2) / 24)]
    )


@pytest.fixture(scope="module")
def recs_2020(real_data):
    session = Session()
    session.load(real_data("recs2020/recs2020_joined.csv.gz"))
    return session


def test_a_coded_income_is_no_money_until_its_edges_are_given(recs_2020):
    assert "burden_low" not in recs_2020.risk().table
    assert finding(recs_2020.risk(), "coded-income").warning
    first = recs_2020.risk(RiskSettings(band_edges=EDGES_2020)).table.iloc[0]
    assert (first["income_low"], first["income_high"], first["spend"]) == (60_000, 75_000, 2656.89)
    with pytest.raises(InputError, match="needs the 15 edges"):
        recs_2020.risk(RiskSettings(band_edges=EDGES_2020[:5]))


def test_recs_2020_hardship_is_counted_ranked_and_calibrated(recs_2020):
    hardship = recs_2020.portfolio().hardship
    table = hardship.table.astype({"reported": int})
    assert hardship.prevalence[1] == pytest.approx(33.56e6, abs=0.05e6)
    assert roc_auc_score(table["reported"], table["probability"]) == pytest.approx(
        hardship.model().fitted.auc, abs=0.002
    )
    assert roc_auc_score(table["reported"], table["probability"]) >= 0.80
    tenths = table.groupby(pd.qcut(table["probability"], 10), observed=True)[["probability", "reported"]].mean()
    assert (tenths["probability"] - tenths["reported"]).abs().max() <= 0.04
    assert not {"POWEROUT", "ENERGYASST", "PAYHELP", "HHSEX", "HOUSEHOLDER_RACE"} & set(hardship.model().fields)
    assert hardship.calibration("HHSEX")["households"].sum() == 18_496


def test_billing_fields_alone_get_their_own_model_and_the_true_share(recs_2020, real_data):
    billing = pd.read_csv(real_data("recs2020/recs2020_joined.csv.gz"))[
        ["DOEID", "KWH", "DOLLAREL", "state_name", "MONEYPY"]
    ]
    # Under their own ids they would be known, and keep the results of all their answers.
    billing["DOEID"] += 1_000_000
    table, findings = recs_2020.portfolio().apply(
        as_bytes(billing[:4000].assign(MONEYPY=billing["MONEYPY"].mask(billing.index < 2000)))
    )
    chances = table["probability"].fillna(0.24)
    assert [chances[:2000].mean(), chances[2000:].mean()] == pytest.approx([0.24, 0.24], abs=0.025)
    assert table["auc"][:2000].max() < 0.68 < table["auc"][2000:].min() < 0.8
    assert any(one.code == "own-fields" for one in findings)


def struggling(count=3000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "id": [f"H{at}" for at in range(count)],
            "draughty": rng.choice(["Yes", "No"], count),
            "door": rng.choice(["red", "blue", "green"], count),
            "kwh": rng.integers(2000, 9000, count),
        }
    )
    arrears = rng.random(count) < np.where(frame["draughty"] == "Yes", 0.5, 0.1)
    return frame.assign(
        arrears=np.where(arrears, "Yes", "No"), outage=np.where(arrears & (rng.random(count) < 0.7), "Yes", "No")
    )


def test_households_that_were_not_asked_get_the_planted_chance_and_its_reason():
    frame = struggling()
    frame.loc[2000:, "arrears"] = None
    result = session_with(frame).portfolio()
    unasked = result.table[2000:]
    assert unasked["reported"].isna().all()
    assert unasked.groupby(frame["draughty"])["probability"].mean().tolist() == pytest.approx([0.1, 0.5], abs=0.04)
    assert unasked["reasons"][frame["draughty"] == "Yes"].str.startswith("Raised by draughty (Yes)").mean() > 0.95
    assert result.hardship.labels.excluded == ("outage",)
    reach = result.hardship.reach()
    assert reach["by_model"].iloc[-1] == (frame["arrears"] == "Yes").sum()
    assert reach["by_model"][50] / reach["by_model"].iloc[-1] == pytest.approx(5 / 6, abs=0.04)


def test_a_typed_household_is_judged_on_its_own_fields_or_not_at_all():
    result = session_with(struggling()).portfolio()
    assert result.typed({"draughty": "yes", "door": None}).figures["probability"] == pytest.approx(0.5, abs=0.04)
    for answers in ({"door": "red", "kwh": 4000}, {}):
        withheld = result.typed(answers)
        assert np.isnan(withheld.figures["probability"])
        assert withheld.sentences[-1].startswith("Withheld")
    assert result.household("h7").figures["probability"] == result.table["probability"][7]


def test_a_households_own_answer_does_not_reach_its_chance():
    frame = struggling(600).assign(tag=np.arange(600) * 1.5)
    shuffled = (
        frame.assign(arrears=frame["arrears"].sample(frac=1, random_state=seed).to_numpy()) for seed in range(8)
    )
    results = [session_with(one).portfolio().hardship for one in shuffled]
    assert np.mean([one.model().fitted.auc for one in results]) == pytest.approx(0.5, abs=0.03)
    assert all(one.table["probability"].isna().all() for one in results)


@pytest.mark.parametrize(
    "factors",
    [
        {"electricity bill": 0.6, "gas bill": 0.4, "childcare cost": 3, "car fuel cost": 2},
        {"energy bill": 1, "total expenditure": 15},
        {"electricity bill": 0.3, "heating cost": 0.7},
        {"gas bill": 0.4, "gas and electricity bill": 1},
        {f"bill {month}": 1 / 12 for month in ("jan", "apr", "jul", "oct")},
        {"monthly energy bill last year": 1 / 12},
        {"energy bill (12 month total)": 1},
    ],
)
def test_the_bills_that_make_up_a_year_of_all_fuels(factors):
    spend = np.random.default_rng(0).uniform(900, 2400, 60)
    assert risk_of({name: factor * spend for name, factor in factors.items()}).table[
        "spend"
    ].to_numpy() == pytest.approx(spend)


@pytest.mark.parametrize("refused", [9, 99])
def test_a_refusal_is_no_top_band_and_income_a_head_is_no_households(refused):
    table = risk_of(
        {"income": [1, 2, 3, 4] * 12 + [refused] * 4, "energy bill": np.arange(52) % 5 * 100 + 1500},
        band_edges=(2e4, 4e4, 6e4),
    ).table
    assert table["income_low"][46:50].tolist() == pytest.approx([4e4, 6e4, np.nan, np.nan], nan_ok=True)
    per_head = couples((9_000, 1_500, 3), (5_000, 1_500, 2)).rename(columns={"income": "income per capita"})
    assert risk_of(per_head).table["income_low"][40] == 27_000


def test_amounts_whose_commas_could_mean_either_are_refused():
    with pytest.raises(InputError, match="put spaces"):
        typed_amounts("23,000,31,000")


def test_a_follow_up_question_is_kept_out_and_a_tick_box_does_not_make_everyone_asked():
    frame = struggling().drop(columns="outage")
    frame = frame.assign(
        q7=np.where(frame["arrears"] == "Yes", frame.index % 6 + 1, np.nan),
        disconnected=np.where((frame["arrears"] == "Yes") & (frame.index < 99), "Yes", None),
    )
    frame.loc[2000:, ["arrears", "q7"]] = None
    hardship = session_with(frame).portfolio().hardship
    assert (hardship.labels.excluded, hardship.labels.asked.sum()) == (("q7",), 2000)
    assert hardship.table["probability"].mean() == pytest.approx(0.3, abs=0.03)
