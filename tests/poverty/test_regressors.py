import numpy as np
import pandas as pd
import pytest

from engine import Home, InputError, Session
from engine.intake.table import read_source
from engine.poverty.regressors.comparison import splits
from engine.poverty.regressors.examples import table_examples
from tests.support import as_bytes, finding

SESSION = Session()


def examples_of(frame, *columns, **options):
    return table_examples(read_source(as_bytes(frame)), *columns, **options)


def test_the_cases_are_7776_a_decile_and_each_is_its_own_simulation():
    cases, examples = SESSION.homes.cases(), SESSION.homes.examples()
    assert cases.groupby("decile").size().tolist() == [7776] * 5
    assert examples.inputs.drop_duplicates().shape == (38_880, 11)
    last = Home(
        "flat",
        "top",
        floor_area_m2=55,
        form_ratio=1.5,
        orientation_deg=270,
        shadow_distance_m=20,
        shadow_height_m=9,
        price=130,
        income=510_310,
    )
    assert cases["fppri"].iloc[-1] == pytest.approx(SESSION.homes.assess(last).fppri)
    learners, judged = (set(cases["dwelling"][rows]) for rows in splits(examples, 0)["by dwelling"])
    assert (len(learners), len(judged), learners & judged) == (648, 216, set())


def test_mlp_m5p_and_svr_reach_the_papers_r2():
    pooled = SESSION.homes.examples()
    examples = type(pooled)(pooled.inputs, pooled.target)
    r2 = SESSION.start_regressors(examples, ["mlp", "m5p", "svr"]).result().table.set_index("model")["r2"]
    assert r2.min(skipna=False) >= 0.998


def test_the_model_tree_is_near_the_simulation_in_any_currency_and_says_what_it_cannot_see():
    homes = SESSION.homes
    studied = {"floor_area_m2": 55, "shadow_distance_m": 10}
    for home in (Home("flat", "top", **studied), Home("flat", "ground", price=0.12, income=2500, **studied)):
        assert homes.shortcut(home).fppri == pytest.approx(homes.assess(home).fppri, rel=0.06)
        assert not homes.shortcut(home).note
    assert "lies between them" in homes.shortcut(Home("flat")).note
    assert "insulation" in homes.shortcut(Home("flat", insulation="good")).note


def test_a_split_by_group_exposes_a_model_that_only_remembers():
    rng = np.random.default_rng(0)
    house = np.repeat(np.arange(60), 10)
    frame = pd.DataFrame(
        {"house": house, "x": rng.random(60)[house], "y": rng.normal(size=60)[house], "half": np.arange(600) % 2}
    )
    result = SESSION.start_regressors(examples_of(frame, "y", "house", "half"), ["knn"]).result()
    r2 = result.table.set_index("split")["r2"]
    assert r2["random"] > 0.95
    assert r2["by house"] < 0.2
    assert result.by_part[["split", "part"]].drop_duplicates().shape == (4, 2)


def test_every_model_learns_an_uploaded_table_with_blanks_and_categories_and_no_copy_of_the_target():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.uniform(20, 90, 400), "wall": rng.choice(["brick", "wood", "stone"], 400)})
    frame["cost"] = 5 * frame["size"] + 100 * (frame["wall"] == "wood") + rng.normal(0, 10, 400)
    frame = frame.assign(log_cost=np.log(frame["cost"]), size=frame["size"].mask(frame.index == 3))
    examples = examples_of(frame, "COST")
    result = SESSION.start_regressors(examples).result()
    assert finding(result, "set-aside").columns == ("log_cost",)
    assert result.table["r2"].min(skipna=False) > 0.9
    line = result.predictions("linear")
    assert result.table.set_index("model")["mae"]["linear"] == pytest.approx(
        (line["actual"] - line["predicted"]).abs().mean()
    )
    sweeps = SESSION.start_sweeps(examples, ["cart"]).result()
    assert len(sweeps) == 18
    assert not sweeps["best"][sweeps["settings"].str.startswith("max_depth 2,")].any()
    energy = frame.rename(columns={"cost": "kwh", "log_cost": "btu"})
    assert finding(examples_of(energy, "kwh"), "set-aside").columns == ("btu",)
    with pytest.raises(InputError, match="at least 30"):
        examples_of(frame[:10], "cost")
