"""Small surveys for tests, written as the files that a user would bring."""

import os
import socket
import subprocess
import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from engine import LogOptions, Session
from engine.cli import main
from engine.selection.households import profiled_households

ROOT = Path(__file__).parent.parent
WATTLENS = Path(sys.executable).with_name("wattlens")
PICTURE = bytes.fromhex("89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c4890000000049454e44ae426082")
DRIVERS = {"rooms", "age", "heating"}
PAPER_METHODS = ["chi2", "rfe", "forest", "fuzzy-rough"]
PAPER_ROLES = {"CLTR1": "profile", "REG": "ignored", "SCO": "ignored"}


def needs(what):
    """Skip for want of something that CI has; in CI, fail."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wattlens(*arguments):
    return subprocess.run([WATTLENS, *arguments], capture_output=True, text=True, check=False)


def refusal(*arguments):
    """Return the one line that a command exits 2 with. It runs in this process, which saves seconds of imports."""
    with CliRunner().isolation() as (out, err, _), patch("sys.argv", ["wattlens", *map(str, arguments)]):
        with pytest.raises(SystemExit) as ended:
            main()
        printed, (line,) = out.getvalue(), err.getvalue().decode().splitlines()
    assert (ended.value.code, printed) == (2, b"")
    return line


def as_bytes(source):
    if isinstance(source, dict):
        source = pd.DataFrame(source)
    if isinstance(source, pd.DataFrame):
        source = source.to_csv(index=False)
    return source.encode() if isinstance(source, str) else source


def read(source, **options):
    return Session().load(as_bytes(source), require_usable=False, **options)


def session_with(source, seed=0, **options):
    session = Session(seed)
    session.load(as_bytes(source), **options)
    return session


def households_of(source, **options):
    session = session_with(source, **options)
    return profiled_households(session.survey.questions, [], session.profiles(), 0)


def roles_of(survey):
    return {name: str(survey.role(name)) for name in survey.columns}


def finding(result, code):
    (found,) = [one for one in result.findings if one.code == code]
    return found


def planted(households=600, seed=0):
    """kWh rises with `rooms`, is U-shaped in `age` and is higher with electric `heating`. The rest is noise."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "rooms": rng.integers(1, 7, households),
            "age": rng.integers(20, 81, households),
            "heating": rng.choice(["coal", "electric", "gas"], households),
            "pets": rng.choice(["yes", "no"], households),
            "door": rng.choice(["red", "green", "blue"], households),
            "street_m": rng.normal(50, 10, households).round(1),
        }
    )
    signal = 500 * frame["rooms"] + 2.5 * (frame["age"] - 50) ** 2 + 1800 * (frame["heating"] == "electric")
    return frame.assign(kwh=(2000 + signal + rng.normal(0, 400, households)).round(1))


def planted_log(days=60, seed=0):
    """Hourly Wh: 100, or 300 from 17:00 to 21:00, and 200 more below 5 degrees. `damp` and `dice` are noise."""
    rng, times = np.random.default_rng(seed), pd.date_range("2024-01-01", periods=24 * days, freq="h")
    temperature = np.repeat(rng.uniform(-5, 15, 4 * days), 6).round(1)
    use = 100 + 200 * ((times.hour >= 17) & (times.hour <= 21)) + 200 * (temperature < 5)
    return pd.DataFrame(
        {
            "time": times,
            "use_wh": use + 10 * rng.integers(-3, 4, len(times)),
            "temperature": temperature,
            "damp": np.repeat(rng.uniform(30, 90, days), 24).round(),
            "dice": rng.uniform(0, 50, len(times)).round(2),
        }
    )


def session_with_log(source, **options):
    session = Session()
    session.load_log(as_bytes(source), options=LogOptions(**options))
    return session


def logit_survey(households=1200, seed=0):
    """Profiles drawn from a true multinomial logit on `area`, `heating` and `rooms`."""
    frame = planted(households, seed)[["heating", "rooms"]]
    rng = np.random.default_rng(seed + 1000)
    frame["area"] = rng.gamma(9, 10, households).round(1)
    pull = 0.01 * (frame["area"] - 90) + 0.3 * (frame["rooms"] - 3.5) + 0.6 * (frame["heating"] == "electric")
    return frame.assign(profile=(np.outer(pull, [0, 1, 2]) + rng.gumbel(size=(households, 3))).argmax(axis=1))


def utility_survey(households=900, seed=0):
    """`planted`, with ids, incomes and bills. Hardship follows a low income, and the poorest use 1,500 kWh less."""
    rng, frame = np.random.default_rng(seed + 50), planted(households, seed)
    income = rng.choice([11_111, 33_333, 77_777], households)
    kwh = frame["kwh"] - 1_500 * (income == 11_111)
    return frame.assign(
        id=[f"H{row:04d}" for row in range(households)],
        income=income,
        kwh=kwh.round(1),
        **{
            "energy bill": (0.2 * kwh + rng.normal(300, 40, households)).round(),
            "behind on bills": np.where(rng.random(households) < np.where(income == 11_111, 0.6, 0.05), "Yes", "No"),
            "medical equipment": np.where(rng.random(households) < 0.05, "Oxygen machine", "No"),
        },
    )


def monthly_bills(ids, months=30, seed=0):
    """Each household keeps to its own level, with 40% more in winter."""
    rng, times = np.random.default_rng(seed), pd.date_range("2022-01-01", periods=months, freq="MS")
    kwh = np.outer(rng.uniform(200, 600, len(ids)), 1 + 0.4 * times.month.isin([12, 1, 2]))
    kwh *= rng.normal(1, 0.03, kwh.shape)
    return pd.DataFrame({"id": np.repeat(ids, months), "month": np.tile(times, len(ids)), "kwh": kwh.ravel().round(1)})
