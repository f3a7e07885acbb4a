"""What rules are learnt from: a log's moments or a survey's households, split into parts to learn and to judge."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints, Moments
from engine.intake.alignment import Aligned
from engine.intake.column import NO_ANSWER, Column, Kind
from engine.intake.log import FEWEST_READINGS, Log
from engine.intake.times import DAY_SECONDS
from engine.learners.fuzzy_terms import Values
from engine.problems import Finding, InputError, counted
from engine.recommender.settings import RecommenderSettings

TIME_OF_DAY, KIND_OF_DAY, MONTH = "Time of day", "Kind of day", "Month of the year"
LEARNT_SHARE = 0.7
FOLDS = 4
_MOST_LEARNERS, _FEWEST_BLOCKS = 50_000, 30
_IDLE_SHARE = 0.35
# Validation must meet a month that it has already learnt from.
_DAYS_FOR_SEASONS = 450
_HALF_LIFE_SHARE, _SHORTEST_HALF_LIFE_DAYS = 0.3, 14


@dataclass(frozen=True, eq=False)
class Examples:
    """`folds` pair rows to learn from with rows to check, all among the `learners`. `judged` rows are held back.

    Rows of one of the `blocks`, such as a day, rise and fall together. `weights` count in a rule's amounts,
    and only a `reachable` amount may set a target.
    """

    columns: Mapping[str, Column]
    amounts: Floats
    learners: Ints
    judged: Ints
    folds: list[tuple[Ints, Ints]]
    blocks: Ints
    weights: Floats
    reachable: Flags
    in_time: bool
    findings: tuple[Finding, ...] = ()


def log_examples(log: Log, settings: RecommenderSettings, seed: int) -> Examples:
    """Each fold learns from the time before it. The paper's preset splits at random, as the paper does."""
    rows, rng = log.in_order, np.random.default_rng(seed)
    days, instants = log.times.local.astype("datetime64[D]"), log.times.instants[rows]
    if settings.period:
        first, last = (np.datetime64(day) for day in settings.period)
        learners, judged = rows[(days[rows] >= first) & (days[rows] <= last)], rows[days[rows] > last]
    elif settings.learn_from_all:
        learners, judged = rows, rows[:0]
    elif settings.preset:
        learners, judged = np.split(rng.permutation(rows), [int(LEARNT_SHARE * len(rows))])
    else:
        learners, judged = np.split(rows, [np.searchsorted(instants, np.quantile(instants, LEARNT_SHARE))])
    day, findings = np.unique(days, return_inverse=True)[1], []
    if not settings.preset and (idle := _is_idle(log.use[learners], days[learners])).any():
        count = counted(len(set(day[learners[idle]])), "day")
        findings.append(Finding("idle-days", f"Learnt nothing from {count} when the building seems empty or cut off."))
        learners = learners[~idle]
    if len(learners) < (fewest := int(LEARNT_SHARE * FEWEST_READINGS) - 1):
        message = f"The period to learn from has {counted(len(learners), 'reading')}, and at least {fewest} are needed."
        raise InputError("too-few-rows", message)
    learners = learners[np.sort(rng.permutation(len(learners))[:_MOST_LEARNERS])]
    edges = np.linspace(len(learners) / 3, len(learners), FOLDS + 1).astype(int)
    folds = [(learners[:start], learners[start:stop]) for start, stop in pairwise(edges)]
    ages = (days[learners].max() - days[learners]).astype(int)
    # A short log has too few days to test on, so its blocks are parts of them.
    blocks = (
        day
        if ages.max() >= _FEWEST_BLOCKS
        else log.times.instants // max(1, int(np.ptp(log.times.instants[learners])) // _FEWEST_BLOCKS)
    )
    if ages.max() < _SHORTEST_HALF_LIFE_DAYS:
        message = f"The rules learnt from only {counted(int(ages.max()) + 1, 'day')}, so they may miss much."
        findings.append(Finding("short-log", message, warning=True))
    own = [one for one in calendar(log.times.local) if one.name != MONTH or ages.max() >= _DAYS_FOR_SEASONS]
    columns = {one.name: one for one in (*own, *log.sensors)}
    # Habits drift, so recent readings count for more.
    weights = np.zeros(len(days))
    weights[learners] = 0.5 ** (ages / max(_HALF_LIFE_SHARE * ages.max(), _SHORTEST_HALF_LIFE_DAYS))
    return Examples(columns, log.use, learners, judged, folds, blocks, weights, log.use != 0, True, tuple(findings))


def _is_idle(use: Floats, days: Moments) -> Flags:
    """Mark the readings of days that use far less than the weeks around them."""
    daily = pd.Series(use).groupby(days).mean()
    around = daily.rolling("57D", center=True).median() if len(daily) else daily
    return np.isin(days, daily.index[(daily < _IDLE_SHARE * around) & (daily >= 0)])


def survey_examples(
    columns: Mapping[str, Column], kwh: Floats, learners: Ints, judged: Ints, reachable: Flags
) -> Examples:
    folds = [(np.delete(learners, np.s_[fold::FOLDS]), learners[fold::FOLDS]) for fold in range(FOLDS)]
    return Examples(
        columns, kwh, learners, judged, folds, np.arange(len(kwh)), np.ones(len(kwh)), reachable, in_time=False
    )


def calendar(local: Moments) -> tuple[Column, ...]:
    """The hour of the day, to the minute; whether the day is Saturday or Sunday; and the month."""
    known, days = ~np.isnat(local), local.astype("datetime64[D]")
    minutes, levels = np.unique(local[known].astype(np.int64) % DAY_SECONDS // 60, return_inverse=True)
    codes, weekend = np.full(len(local), -1), np.where(known, ~np.is_busday(days), -1)
    codes[known] = levels
    return (
        Column(TIME_OF_DAY, Kind.NUMBER, codes, minutes / 60, ()),
        Column(KIND_OF_DAY, Kind.CATEGORY, weekend, np.empty(0), ("weekday", "weekend")),
        Column(
            MONTH,
            Kind.NUMBER,
            np.where(known, local.astype("datetime64[M]").astype(int) % 12, -1),
            np.arange(1.0, 13),
            (),
        ),
    )


def values_of(given: Aligned, blank_is_an_answer: bool) -> Values:
    """In a survey a blank is an answer of its own. In a log, or where nothing was typed, it is missing."""
    column = given.column
    first = column.level_count - len(column.texts)
    codes = np.where(column.codes >= first, column.codes - first, -1)
    codes[(column.codes < 0) & ~given.unseen & blank_is_an_answer] = len(column.texts)
    return Values(given.numbers, (*column.texts, NO_ANSWER, ""), codes)
