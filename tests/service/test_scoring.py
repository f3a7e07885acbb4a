import json
import signal
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import distributed
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score, roc_auc_score

from engine import InputError, ScoreOptions, Session
from engine.intake.alignment import columns_named
from engine.intake.table import read_source
from tests.support import WATTLENS, as_bytes, finding, free_port, monthly_bills, session_with, utility_survey, wattlens

NEW = utility_survey(3_000, seed=5).assign(id=[f"C{row}" for row in range(3_000)])


@pytest.fixture
def scored(session, tmp_path):
    def score(customers, **options):
        result = session.score(as_bytes(customers), tmp_path / "out.parquet", ScoreOptions(**options))
        return pd.read_parquet(tmp_path / "out.parquet"), result

    return score


def test_a_surveyed_id_gets_the_numbers_of_the_pages_in_any_order_and_with_any_columns(session, survey, scored):
    pages = session.out_profiled().table().join(session.household_recommender().table[["typical", "target"]])
    pages = pages.join(session.portfolio().table[["probability", "burden_low"]])
    names = ["id", "expected", "low", "high", "score", "flagged", "typical", "target", "probability", "burden_low"]
    for columns in (list(survey), ["id", "kwh", "rooms"]):
        table, _ = scored(survey[columns][::-1], rows_a_part=200)
        pd.testing.assert_frame_equal(table[names], pages[names][::-1].reset_index(drop=True), check_exact=True)


def test_a_surveyed_id_with_a_new_reading_is_judged_by_the_model_that_did_not_see_it(session, survey, scored):
    table, _ = scored(survey[["id"]].assign(kwh=survey["kwh"] * 3))
    assert table["expected"].tolist() == pytest.approx(session.out_profiled().scores.expected, rel=1e-5)
    assert (table["flagged"].mean() > 0.95, table["risk"].notna().all()) == (True, True)
    strangers, _ = scored(survey.assign(id="x" + survey["id"]))
    assert not np.allclose(strangers["expected"], table["expected"], rtol=1e-3)


def test_customers_whose_ids_match_the_surveys_by_accident_are_not_taken_for_them(survey, scored):
    strangers = NEW[["id", "heating", "kwh"]][:900]
    (table, result), (fresh, _) = scored(strangers.assign(id=survey["id"])), scored(strangers)
    pd.testing.assert_frame_equal(table.drop(columns="id"), fresh.drop(columns="id"))
    assert finding(result, "other-numbering").warning


def test_in_a_file_of_mixed_numbering_each_row_goes_by_its_own_evidence(scored, survey):
    strangers = NEW[: len(survey)].reset_index(drop=True).assign(id=survey["id"])
    table, _ = scored(pd.concat([survey[:60], strangers[60:]]))
    assert (table["basis"] != "this file").tolist() == [True] * 60 + [False] * (len(survey) - 60)

    few_columns = survey[["id", "heating", "door", "pets"]].copy()
    few_columns.loc[:9, "heating"] = np.where(survey["heating"][:10] == "gas", "coal", "gas")
    few_columns.loc[:9, "door"] = np.where(survey["door"][:10] == "red", "blue", "red")
    few_columns.loc[:9, "pets"] = np.where(survey["pets"][:10] == "yes", "no", "yes")
    table, result = scored(few_columns)
    assert table.index[table["basis"] == "this file"].tolist() == list(range(10))
    assert finding(result, "other-numbering").warning


def test_columns_are_found_under_a_databases_spelling_of_their_names(scored):
    customers = NEW[:200]
    renamed = customers.rename(columns={"kwh": "k_Wh", "energy bill": "EnergyBill", "street_m": "street \uff08m\uff09"})
    pd.testing.assert_frame_equal(scored(renamed)[0], scored(customers)[0])


def test_a_name_that_could_be_another_column_is_not_matched():
    table = read_source(b"Q11,bill (\xc2\xa3),a_b,a.b,c_d,e f,E_F\n1,2,3,4,5,6,7\n")
    found = columns_named(table, ["Q1_1", "bill ($)", "a b", "c d", "c-d", "e_f", "ef"])
    assert {name: one.name for name, one in found.items()} == {"e_f": "E_F", "ef": "e f"}


def test_a_file_whose_later_parts_lack_columns_is_scored_throughout(scored):
    customers = NEW[:600].assign(**{name: NEW[name].where(NEW.index < 200) for name in ("rooms", "age")})
    (table, result), (whole, _) = scored(customers, rows_a_part=200), scored(customers)
    assert table["expected"].tolist() == pytest.approx(whole["expected"].tolist(), rel=1e-5)
    assert (table["expected"].notna().all(), (result.accuracy["measure"] == "R²").sum()) == (True, 2)


def test_a_survey_without_ids_knows_its_own_file(brazil, tmp_path):
    session = session_with(brazil, roles={"CLTR1": "profile"})
    session.score(as_bytes(brazil), tmp_path / "out.csv")
    table, pages = pd.read_csv(tmp_path / "out.csv"), session.out_profiled().table()
    assert (table["expected"].tolist(), table["flagged"].tolist()) == (
        pages["expected"].tolist(),
        pages["flagged"].tolist(),
    )


def test_a_new_household_gets_the_same_numbers_scored_applied_and_typed(session, scored):
    customers = NEW[["id", "rooms", "heating", "income", "kwh"]][:300]
    table, _ = scored(customers, rows_a_part=100)
    advice, risk = (
        session.household_recommender().apply(as_bytes(customers)),
        session.portfolio().apply(as_bytes(customers)),
    )
    assert table["target"].tolist() == pytest.approx(advice.table["target"].tolist(), nan_ok=True)
    assert table["probability"].tolist() == pytest.approx(risk[0]["probability"].tolist())
    card = session.lookup().typed(dict(customers.iloc[250, 1:4]), customers["kwh"][250]).figures
    names = ["expected", "low", "high", "typical", "target", "probability"]
    assert (card["risk"], card["profile"], card["flagged"]) == tuple(table.iloc[250][["risk", "profile", "flagged"]])
    assert {name: card[name] for name in names} == pytest.approx(dict(table.iloc[250][names]), rel=1e-5, nan_ok=True)


@pytest.mark.parametrize("columns", [["rooms", "age", "heating", "income"], ["rooms", "income"]])
def test_the_accuracy_reported_is_that_reached_with_the_files_own_columns(scored, columns):
    table, result = scored(NEW[["id", *columns]])
    reported = result.accuracy.set_index("measure")
    assert set(reported["fields"]["R²"]) == set(columns)
    assert reported["value"]["R²"] == pytest.approx(r2_score(NEW["kwh"], table["expected"]), abs=0.06)
    # On 900 households an AUC has a standard error of 0.02.
    assert reported["value"]["AUC"] == pytest.approx(
        roc_auc_score(NEW["behind on bills"] == "Yes", table["probability"]), abs=0.06
    )
    assert NEW["kwh"].between(table["low"], table["high"]).mean() == pytest.approx(0.9, abs=0.03)
    assert finding(result, "no-support-columns").warning


def test_unseen_answers_are_counted_over_all_parts_and_their_households_still_scored(scored):
    customers = NEW[:1_000].assign(heating=NEW["heating"].mask(NEW.index % 5 == 0, "hydrogen"))
    table, result = scored(customers, rows_a_part=250)
    assert finding(result, "unseen-answer").message.startswith(
        'heating has an answer not seen before in 200 rows, first "hydrogen" in row 2'
    )
    assert table["expected"].notna().all()
    assert table["note"].notna().tolist() == (customers["heating"] == "hydrogen").tolist()
    # Their ranges are wider, since their model knows nothing of heating, and so they still hold.
    assert customers["kwh"].between(table["low"], table["high"])[::5].mean() > 0.82


def test_stray_blanks_cost_few_households_their_scores(scored):
    answers = NEW.drop(columns=["id", "kwh"])
    table, _ = scored(
        NEW[["id", "kwh"]].join(answers.mask(np.random.default_rng(0).random(answers.shape) < 0.04)), rows_a_part=500
    )
    assert table["expected"].notna().mean() > 0.97
    assert NEW["kwh"].between(table["low"], table["high"])[table["expected"].notna()].mean() > 0.85


def test_ids_stay_text_and_a_bad_file_leaves_the_old_output(session, tmp_path):
    out, customers = tmp_path / "out.csv", NEW[:400].assign(id=["=1+1", "007", *NEW["id"][2:400]])
    session.score(as_bytes(customers), out)
    assert pd.read_csv(out, dtype=str)["id"][:2].tolist() == ["'=1+1", "007"]
    before = out.read_bytes()
    for data, words in ((as_bytes(NEW) + b'"broken\n', "quotation marks"), (b"id,shoe\n1,2\n", "none of the study's")):
        with pytest.raises(InputError, match=words):
            session.score(data, out, ScoreOptions(rows_a_part=500))
    assert (out.read_bytes(), list(tmp_path.iterdir())) == (before, [out])


@pytest.fixture(scope="module")
def customers(tmp_path_factory):
    (path := tmp_path_factory.mktemp("customers") / "customers.csv").write_bytes(as_bytes(pd.concat([NEW] * 4)))
    return path


def started(*arguments):
    """Return the command once it has written some of its scores."""
    run = subprocess.Popen(
        [WATTLENS, "score", *arguments, "--part-size", "400"], stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )
    assert any("30%" in line for line in run.stderr)
    return run


def test_a_killed_run_leaves_no_file(study, customers, tmp_path):
    run = started(study, customers, "--out", tmp_path / "out.csv")
    run.kill()
    run.communicate()
    assert (run.returncode, list(tmp_path.iterdir())) == (-signal.SIGKILL, [])


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    port = free_port()
    dask, address, folder = (
        Path(sys.executable).with_name("dask"),
        f"tcp://127.0.0.1:{port}",
        tmp_path_factory.mktemp("dask"),
    )
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [
        ["scheduler", "--port", str(port), *local],
        *[["worker", address, "--nthreads", "1", "--no-nanny", *local]] * 2,
    ]
    with ExitStack() as stack:
        processes = [subprocess.Popen([dask, *command], cwd=folder, stderr=subprocess.DEVNULL) for command in commands]
        for process in processes:
            stack.callback(process.wait)
            stack.callback(process.kill)
        with distributed.Client(address, timeout=60) as client:
            client.wait_for_workers(2, 60)
            yield address, processes[1:], client


def test_a_cluster_forecasts_the_same_as_one_machine(cluster):
    address, _, client = cluster
    bills, tables = as_bytes(monthly_bills([f"M{home}" for home in range(2_600)], months=14)), []
    with distributed.get_task_stream(client) as stream:
        for scheduler in (None, address):
            (session := Session()).load_readings(bills)
            tables.append(session.forecast(scheduler=scheduler).table())
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    assert len(stream.data) == 2


def test_a_cluster_writes_the_same_file_even_if_a_worker_is_killed(session, study, customers, cluster, tmp_path):
    address, workers, client = cluster
    session.score(customers, tmp_path / "here.csv", ScoreOptions(rows_a_part=400))
    with distributed.get_task_stream(client) as stream:
        run = started(study, customers, "--out", tmp_path / "there.csv", "--scheduler", address, "--json")
        while len({task["worker"] for task in client.get_task_stream() if "score" in str(task["key"])}) < 2:
            assert run.poll() is None
            time.sleep(0.05)
        workers[0].kill()
        assert run.poll() is None
        document = json.loads(run.communicate()[0])
    assert (document["households"], len(client.nthreads()), len(stream.data) >= 30) == (12_000, 1, True)
    assert (tmp_path / "there.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()


def test_a_study_keeps_its_own_settings(study, tmp_path):
    done = wattlens("contacts", study, "--purpose", "assistance", "--ignore", "rooms")
    assert (done.returncode, "--ignore is only for a survey file" in done.stderr) == (2, True)
