"""The paper's 7,776 cases for each of five income deciles. Its design is not published, so this is one of that size."""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from engine.poverty.home.climate import Climate
from engine.poverty.home.dwelling import shape_of
from engine.poverty.home.index import assess
from engine.poverty.home.inputs import DECILE_INCOMES, PESOS_PER_KWH, POSITIONS, Home

TARGET = "log_fppri"
_LEVELS: dict[str, tuple[float, ...] | tuple[str, ...]] = {
    "floor_area_m2": (42, 55),
    "position": POSITIONS,
    "kind": ("corner flat", "flat"),
    "form_ratio": (0.75, 1, 1.5),
    "orientation_deg": (0, 90, 180, 270),
    "shadow_distance_m": (5, 10, 20),
    "shadow_height_m": (3, 9),
}
_PRICES = (100, PESOS_PER_KWH, 130)


def predictors(home: Home, climate: Climate) -> dict[str, float]:
    """The paper's eleven."""
    shape = shape_of(home, climate)
    return {
        "orientation_deg": shape.orientation_deg % 360,
        "form_ratio": home.form_ratio,
        **{
            name: getattr(shape, name)
            for name in ("volume_m3", "ground_m2", "shared_floor_m2", "roof_m2", "shared_wall_m2")
        },
        **{name: getattr(home, name) for name in ("shadow_distance_m", "shadow_height_m", "price", "income")},
    }


def paper_cases(climate: Climate) -> pd.DataFrame:
    """Each of 864 dwellings is simulated once; price and income are arithmetic. The logarithm is to base ten."""
    rows = []
    for number, levels in enumerate(product(*_LEVELS.values())):
        home = replace(Home(), **dict(zip(_LEVELS, levels, strict=True)))  # type: ignore[arg-type]
        rows.append({"dwelling": number + 1, **predictors(home, climate), "kwh": assess(home, climate).kwh.sum()})
    money = pd.DataFrame(
        [
            (price, year[decile], decile + 1)
            for decile in range(5)
            for price in _PRICES
            for year in DECILE_INCOMES.values()
        ],
        columns=["price", "income", "decile"],
    )
    cases = pd.DataFrame(rows).drop(columns=["price", "income"]).merge(money, how="cross")
    index = cases.pop("kwh") * cases["price"] / 12 / cases["income"]
    return cases.assign(fppri=index, **{TARGET: np.log10(index)})
