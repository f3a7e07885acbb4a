"""A study with every kind of table and setting in it. `version-1.wattlens` was saved from this, and must not change."""

from datetime import date

import numpy as np
import pandas as pd

from engine import (
    Circumstances,
    ContactSettings,
    DriverSettings,
    FlagSettings,
    ForecastSettings,
    LogOptions,
    ProfileSettings,
    RecommenderSettings,
    RiskSettings,
    Rule,
    RuleEdits,
    SelectionSettings,
    Session,
    TermEdit,
)
from engine.selection.registry import with_settings
from tests.support import as_bytes, monthly_bills, planted_log, utility_survey


def full_study():
    session, rng = Session(seed=7), np.random.default_rng(0)
    survey = utility_survey(300).assign(weight=rng.integers(50, 150, 300), pets=rng.integers(1, 3, 300))
    codebook = b"column,label,answers\npets,Keeps a pet,1=Yes; 2=No\n"
    session.load(b"A synthetic survey\n" + as_bytes(survey), "synthetic.csv", codebook=codebook)
    session.edit(roles={"street_m": "ignored"}, codes={"age": [80]}, orders={"door": ["red", "green", "blue"]})
    replicates = {f"repwt{at}": survey["weight"] * rng.choice([0.5, 1.5], 300) for at in range(1, 9)}
    session.load_replicates(as_bytes({"id": survey["id"], **replicates}), "brr", 0.5)
    session.load_readings(as_bytes(monthly_bills(survey["id"][:12].tolist())), "bills.csv")
    days = pd.date_range("2022-01-01", "2024-06-30")
    session.load_temperature(as_bytes({"date": days, "temp": (10 - 8 * np.cos(days.day_of_year / 58)).round(1)}))
    session.load_log(as_bytes(planted_log(20)), "log.csv", LogOptions(ignore=("dice",)))
    session.load_table("families", b"people,income\n2,400000\n3,500000\n", "queue.csv")
    session.exclude_ids(b"H0001\nH0002\n", "opted out.txt")
    session.weather, session.choices = b"LOCATION,Synthetic\r\n1,2\n", {"place": "London", "home people": 2.0}
    session.profile_settings, session.driver_settings = (
        ProfileSettings("equal", 2),
        DriverSettings((("heating", "gas"),), "bands"),
    )
    session.selection_settings = SelectionSettings(locked=("rooms",), barred=("door",))
    session.methods = with_settings(["chi2", "mic"], {"mic.top": "3"})
    session.choose_questions(["rooms", "heating"])
    session.choose_reference("heating", "gas")
    session.flag_settings = FlagSettings(count=12, rules=(Rule("High", "rooms", "up to 2"),))
    session.set_circumstances(Circumstances(0.31, (("medical equipment", ""),), "up to 20000"))
    session.forecast_settings = ForecastSettings(3, "month", date(2024, 4, 1), "level")
    session.risk_settings = RiskSettings(0.2, limits=(15_000, 20_000))
    session.contact_settings = ContactSettings("efficiency", 10, 5)
    session.log_settings = RecommenderSettings(defuzzifier="mean of maxima")
    session.edit_rules(session.household_recommender(), RuleEdits(frozenset({2})))
    session.edit_rules(
        session.building_recommender(), RuleEdits(terms=(TermEdit("typical", "level 1", "triangle", (40, 50, 60)),))
    )
    return session
