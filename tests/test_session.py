import gc
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

from engine import InputError, ProfileSettings
from engine.cache import Cache
from engine.selection.chi_square import ChiSquare
from engine.selection.rfe import RecursiveElimination
from tests.support import PICTURE, as_bytes, planted, session_with

RUNS = 6


@pytest.fixture
def fits(monkeypatch):
    """Every call of the chi-square selector, by significance level."""
    calls, select = [], ChiSquare.select
    monkeypatch.setattr(ChiSquare, "select", lambda self, *rest: calls.append(self.alpha) or select(self, *rest))
    return calls


@pytest.mark.parametrize(
    ("bad", "code"),
    [
        (b"", "empty-file"),
        (PICTURE, "not-a-table"),
        (planted().drop(columns="kwh"), "no-target"),
        (planted().assign(kwh=100), "constant-target"),
        (planted(6), "too-few-rows"),
        (planted().assign(kwh=[1, 2, 3] + [None] * 597), "too-few-rows"),
    ],
)
def test_bad_input_gets_one_sentence_and_leaves_the_loaded_survey(bad, code):
    session = session_with(planted())
    before = session.survey
    with pytest.raises(InputError) as caught:
        session.load(as_bytes(bad))
    assert (caught.value.code, ". " in str(caught.value)) == (code, False)
    assert session.survey is before


@pytest.mark.parametrize("roles", [{"heating": "consumption"}, {"age": "profile"}, {"nobody": "id"}, {"age": "boss"}])
def test_a_refused_edit_changes_nothing(roles):
    session = session_with(planted())
    before = session.survey.overview()
    with pytest.raises(InputError):
        session.edit(roles=roles)
    assert session.edit().overview().equals(before)


def test_nothing_is_refitted_until_something_that_it_depends_on_changes(fits):
    frame = planted().assign(sex=["male", "female"] * 300)
    session = session_with(frame)
    session.compare(["chi2"])
    session.profile_settings = ProfileSettings("som")
    session.compare(["chi2"])
    assert len(fits) == 2 * RUNS

    session.profile_settings = ProfileSettings()
    session.compare(["chi2", "rfe"])
    frame.loc[0, "sex"] = "female"
    session.load(as_bytes(frame))
    session.compare(["chi2"])
    assert len(fits) == 2 * RUNS

    frame.loc[0, "rooms"] += 1
    session.load(as_bytes(frame))
    session.compare(["chi2"])
    session.compare([ChiSquare(alpha=0.01)])
    session.compare([ChiSquare(alpha=0.01), RecursiveElimination(drop_share=0.3)])
    assert fits[2 * RUNS :] == [0.05] * RUNS + [0.01] * RUNS


def test_sessions_share_no_results(fits):
    for _ in range(2):
        session_with(planted()).compare(["chi2"])
    assert len(fits) == 2 * RUNS


def test_a_dropped_session_stops_its_waiting_work():
    release = threading.Event()

    @dataclass(frozen=True)
    class Held(ChiSquare):
        def select(self, households, seed):
            release.wait(60)
            return super().select(households, seed)

    session = session_with(planted())
    run = session.start_comparison([Held(), "rfe"])
    del session
    gc.collect()
    release.set()
    assert run.result().scores == {}


def test_threads_that_ask_for_one_key_share_one_computation():
    cache, calls = Cache(), []
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(lambda _: cache.get("key", lambda: calls.append(time.sleep(0.05)) or 7), range(8)))
    assert (results, len(calls)) == ([7] * 8, 1)


def test_the_cache_drops_the_least_recently_used_result_at_its_bound():
    cache, computed = Cache(max_bytes=2000), []
    for key in "abacab":
        cache.get(key, lambda key=key: computed.append(key) or np.zeros(100))
    assert computed == list("abcb")
