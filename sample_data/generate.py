"""Write the synthetic sample: a survey with its bills, one home's log, a housing queue, and the truth planted in them.

Run `python sample_data/generate.py`. No real household is in it. The topics follow the surveys of Henriques and
others (2024), of the Irish smart-meter trial, and of the Tamale lifestyle study.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.signal import lfilter

SEED = 2027
HOUSEHOLDS = 2_000
PRICE_PER_KWH, STANDING_CHARGE = 0.21, 120

DRIVERS = [
    "People in the home",
    "Floor area (m²)",
    "Main heating",
    "Water heating",
    "Air conditioners",
    "Tumble dryer use",
    "Age of householder",
    "Electric car",
]
# These follow a driver, and add nothing once it is known.
REDUNDANT = {
    "Children under 18": "People in the home",
    "Washing loads a week": "People in the home",
    "Bedrooms": "Floor area (m²)",
    "Type of home": "Floor area (m²)",
    "Household income": "Floor area (m²)",
    "Employment": "Age of householder",
}
AGREEMENT = ["Strongly disagree", "Tend to disagree", "Neither", "Tend to agree", "Strongly agree"]
NOISE = {
    "Area": {"Town": 0.72, "Countryside": 0.28},
    "Pets": {"Yes": 0.45, "No": 0.55},
    "Education": {"Primary": 0.12, "Secondary": 0.48, "College or university": 0.40},
    "Year built": {"Before 1960": 0.22, "1960-1979": 0.27, "1980-1999": 0.28, "2000 or later": 0.23},
    "Double-glazed windows": {"None": 0.1, "Some": 0.12, "Most": 0.18, "All": 0.6},
    "Games consoles": {"0": 0.64, "1": 0.24, "2": 0.09, "3+": 0.03},
    "Saving energy is inconvenient": dict(zip(AGREEMENT, [0.42, 0.25, 0.13, 0.13, 0.07], strict=True)),
    "We would like to use less": dict(zip(AGREEMENT, [0.03, 0.05, 0.08, 0.29, 0.55], strict=True)),
}
INCOME_BANDS = ["Under $20,000", "$20,000-$39,999", "$40,000-$59,999", "$60,000-$99,999", "$100,000 or more"]
# What happened, how many households, and the factor on their use.
UNUSUAL = {"unreported workshop": (20, 3.0), "cold home": (12, 0.35), "mostly empty": (8, 0.2)}
LOG_DAYS, COLD_BELOW_C, HOT_ABOVE_C = 549, 10, 23


def generate(households: int = HOUSEHOLDS, seed: int = SEED) -> tuple[pd.DataFrame, dict[str, object]]:
    rng = np.random.default_rng(seed)

    def pick(answers: Sequence[str], shares: Sequence[float]) -> NDArray[Any]:
        return rng.choice(answers, households, p=shares)

    def chance(probability: float | NDArray[Any]) -> NDArray[np.bool_]:
        return rng.random(households) < probability

    def yes_no(flags: NDArray[np.bool_]) -> NDArray[Any]:
        return np.where(flags, "Yes", "No")

    def normal(spread: float) -> NDArray[Any]:
        return rng.normal(0, spread, households)

    age = np.clip(np.round(rng.gamma(9, 5.7, households)), 19, 92).astype(int)
    people = 1 + rng.binomial(6, np.where(age < 62, 0.32, 0.13))
    children = rng.binomial(np.maximum(people - 2, 0), np.where(age < 55, 0.85, 0.2))
    area = np.round(np.exp(4.45 + 0.05 * people + normal(0.33))).astype(int)
    income = np.exp(10.75 + 0.8 * np.log(area / 100) + normal(0.5))
    heating = pick(
        ["Gas boiler", "Oil boiler", "Heat pump", "Electric heaters", "Wood stove"], [0.46, 0.17, 0.14, 0.16, 0.07]
    )
    electric_heat = np.isin(heating, ["Heat pump", "Electric heaters"])
    electric_water = chance(np.where(electric_heat, 0.7, 0.35))
    conditioners = rng.binomial(4, 0.2, households)
    dryer = rng.choice(4, households, p=[0.32, 0.2, 0.28, 0.2])
    car = chance(0.12)
    medical = chance(np.where(age > 65, 0.1, 0.03))

    kwh = 600 + 620 * people**0.85 + 11 * area + 520 * conditioners + 330 * dryer + 2_100 * car
    kwh += area * np.select([heating == "Heat pump", heating == "Electric heaters"], [20, 36])
    kwh += electric_water * (650 + 260 * people)
    # Use peaks in middle age, a shape that a straight line misses.
    kwh *= np.exp(0.3 * np.exp(-(((age - 50) / 14) ** 2)) - 0.2 + normal(0.17))

    ids = np.array([f"SYN-{number:04d}" for number in range(1, households + 1)])
    unusual, free = {}, np.ones(households, bool)
    for cause, (count, factor) in UNUSUAL.items():
        possible = free & ((income < 30_000) if cause == "cold home" else True)
        rows = np.sort(rng.choice(np.flatnonzero(possible), count * households // HOUSEHOLDS, replace=False))
        kwh[rows] *= factor
        free[rows] = False
        unusual[cause] = ids[rows].tolist()

    electricity_bill = STANDING_CHARGE + PRICE_PER_KWH * kwh * np.exp(normal(0.04))
    spend = electricity_bill + ~electric_heat * 7.5 * area * np.exp(normal(0.25))
    strain = 1.7 * np.log(spend / income / 0.1) + 0.6 * medical + 2.0 * np.isin(ids, unusual["cold home"])
    size = np.log(area) + normal(0.25)
    survey = pd.DataFrame(
        {
            "Household ID": ids,
            "Annual kWh": np.round(kwh).astype(int),
            "Electricity bill ($)": np.round(electricity_bill).astype(int),
            "Total energy spend ($)": np.round(spend).astype(int),
            "Type of home": np.array(["Apartment", "Terraced", "Semi-detached", "Detached"])[
                np.digitize(size, [4.2, 4.5, 4.85])
            ],
            "Floor area (m²)": area,
            "Bedrooms": np.clip(np.round(area / 36 + normal(0.45)), 1, 7).astype(int),
            "People in the home": people,
            "Children under 18": children,
            "Age of householder": age,
            "Employment": np.where(
                age + normal(3) > 65, "Retired", pick(["Employee", "Self-employed", "Not in work"], [0.7, 0.18, 0.12])
            ),
            "Household income": np.array(INCOME_BANDS)[np.digitize(income, [20_000, 40_000, 60_000, 100_000])],
            "Main heating": heating,
            "Water heating": np.where(electric_water, "Electric", "Other fuel"),
            "Air conditioners": conditioners,
            "Tumble dryer use": np.array(["Never", "Rarely", "Sometimes", "Often"])[dryer],
            "Washing loads a week": rng.poisson(0.6 + 1.3 * people),
            "Electric car": yes_no(car),
            **{question: pick(list(shares), list(shares.values())) for question, shares in NOISE.items()},
            "Sex of householder": pick(["Female", "Male"], [0.51, 0.49]),
            "Medical equipment at home": yes_no(medical),
            "Behind on energy bills": yes_no(chance(1 / (1 + np.exp(1.6 - strain)))),
            "Unable to keep home warm": yes_no(chance(1 / (1 + np.exp(2.0 - strain)))),
        }
    ).convert_dtypes()
    for question, share in {"Household income": 0.06, "Floor area (m²)": 0.03, "Year built": 0.04}.items():
        survey.loc[chance(share), question] = pd.NA
    truth = {
        "synthetic": True,
        "seed": seed,
        "drivers": DRIVERS,
        "redundant": REDUNDANT,
        "noise": list(NOISE),
        "unusual": unusual,
    }
    return survey, truth


def generate_log(days: int = LOG_DAYS, seed: int = SEED) -> tuple[pd.DataFrame, dict[str, object]]:
    """One home's hours. Cold raises its use, wind raises it further when it is cold, and so does real heat."""
    rng, times = np.random.default_rng(seed + 1), pd.date_range("2024-07-01", periods=24 * days, freq="h")
    hour, season = times.hour.to_numpy(), np.cos(2 * np.pi * (times.day_of_year.to_numpy() - 200) / 365)

    def weather(memory: float) -> NDArray[Any]:
        shocks: NDArray[Any] = lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=len(times)))
        return shocks

    temperature = 13 + 8.5 * season + 4 * np.cos(2 * np.pi * (hour - 15) / 24) + 3.2 * weather(0.98)
    wind = np.exp(1.25 + 0.5 * weather(0.95))
    by_day = (hour >= 9) & (hour < 17)
    habit = 110 + 130 * np.isin(hour, (7, 8)) + 250 * ((hour >= 17) & (hour < 22))
    habit += by_day * np.where(times.day_of_week >= 5, 170, 30)
    heating = (24 + 26 * np.clip((wind - 4) / 2, 0, 1)) * np.maximum(COLD_BELOW_C - temperature, 0)
    use = (habit + heating + 60 * np.maximum(temperature - HOT_ABOVE_C, 0)) * np.exp(rng.normal(0, 0.22, len(times)))
    log = pd.DataFrame(
        {
            "Time": times.strftime("%Y-%m-%d %H:%M"),
            "Use (Wh)": (5 * np.round(use / 5)).astype(int),
            "Temperature (°C)": temperature.round(1) + 0.0,
            "Wind speed (m/s)": wind.round(1),
            "Humidity (%)": np.clip(66 + 15 * weather(0.97), 15, 100).round().astype(int),
            "Visibility (km)": np.clip(40 + 13 * weather(0.9), 1, 70).round().astype(int),
            "Pressure (mmHg)": (756 + 7 * weather(0.99)).round().astype(int),
        }
    )
    effects = {"cold_below_c": COLD_BELOW_C, "hot_above_c": HOT_ABOVE_C}
    return log, {"drivers": list(log.columns[2:4]), "noise": list(log.columns[4:]), **effects}


def generate_bills(survey: pd.DataFrame, seed: int = SEED) -> pd.DataFrame:
    """Two years of monthly kWh, of which the second adds up to the survey's. A few homes are new, or have no bills."""
    rng, months = np.random.default_rng(seed + 3), pd.period_range("2024-01", periods=24, freq="M")
    season = np.cos(2 * np.pi * (months.month.to_numpy() - 1) / 12)
    winter = 0.12 + 0.4 * survey["Main heating"].isin(["Heat pump", "Electric heaters"]).to_numpy()
    shape = (
        1
        + np.outer(winter, season)
        + np.outer(0.16 * survey["Air conditioners"].to_numpy(float), (-season).clip(0) ** 2)
    )
    shape *= months.days_in_month.to_numpy() * np.exp(
        rng.normal(0, 0.07, shape.shape) + rng.normal(0, 0.025, shape.shape).cumsum(axis=1)
    )
    kwh = survey["Annual kWh"].to_numpy(float)[:, None] * shape / shape[:, 12:].sum(axis=1, keepdims=True)
    kwh[np.arange(24) < (rng.integers(10, 25, len(kwh)) * (rng.random(len(kwh)) < 0.05))[:, None]] = np.nan
    bills = pd.DataFrame(kwh.round(), survey["Household ID"], [f"kWh {month}" for month in months]).astype("Int64")
    return bills.dropna(how="all").reset_index()


def generate_housing(count: int = 60, seed: int = SEED) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A queue of families, and slightly fewer vacant social dwellings, with money in Chilean pesos."""
    rng, vacant = np.random.default_rng(seed + 2), count * 9 // 10
    families = {
        "Family": [f"SYN-F{number + 1:02d}" for number in range(count)],
        "People": 1 + rng.binomial(5, 0.42, count),
        "Monthly income": 1_000 * np.exp(rng.normal(6, 0.35, count)).round().astype(int),
    }
    bedrooms = rng.choice([1, 2, 3], vacant, p=[0.2, 0.55, 0.25])
    dwellings = {
        "Dwelling": [f"SYN-D{number + 1:02d}" for number in range(vacant)],
        "Bedrooms": bedrooms,
        "Floor area (m²)": 22 + 12 * bedrooms + rng.integers(0, 7, vacant),
        "Type": rng.choice(["flat", "corner flat"], vacant),
        "Position": rng.choice(["ground", "middle", "top"], vacant),
        "Facing": rng.choice(["north", "east", "south", "west"], vacant),
        "Insulation": rng.choice(["none", "basic", "good"], vacant, p=[0.15, 0.5, 0.35]),
        "Price": 115,
    }
    return pd.DataFrame(families), pd.DataFrame(dwellings)


def write(folder: Path) -> None:
    (survey, truth), (log, log_truth) = generate(), generate_log()
    truth["log"] = log_truth
    tables = (survey, generate_bills(survey), log, *generate_housing())
    for name, table in zip(("survey", "bills", "log", "families", "dwellings"), tables, strict=True):
        table.to_csv(folder / f"synthetic_{name}.csv", index=False, lineterminator="\n")
    (folder / "synthetic_truth.json").write_bytes(json.dumps(truth, indent=2, ensure_ascii=False).encode() + b"\n")


if __name__ == "__main__":
    write(Path(__file__).parent)
