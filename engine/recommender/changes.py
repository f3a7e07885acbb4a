"""The answers that a household could change, and how much less is used by homes that are otherwise alike.

A question is changeable only if its name says so, or the user does. A change goes one way only: poorer insulation can
go with lower use, and another fuel only moves the cost to another bill.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.circumstances.thermostats import detect_thermostat, is_temperature
from engine.intake import vocabulary
from engine.intake.column import Column, Kind, answers_of
from engine.intake.order import is_non_answer
from engine.problems import InputError
from engine.selection.encoding import curve_inputs

_CONTROLS = 40
_SURE_Z, _WORTH_SAYING = 2.58, 0.01
_COMMON_ANSWER = 30
_WHO_LIVES_THERE = re.compile(
    r"people|persons?\b|occupan|resident|member|child|kids|adult|elder|senior|famil|household size|nhsldmem|\bnpe\b"
    r"|\b(hh)?age\b|employ|\bjob\b|occupation|work|retire|educat|marital|at ?home|pets?\b|tenure|\bu 18\b|morador"
    r"|\bhh ?size|size of (the )?household|\b(sons?|daughters?|bab(y|ies)|teen\w*|depend[ae]nts?|lodgers?"
    r"|tenants?|men|women)\b"
)
_NOT_A_HABIT = re.compile(r"fuel|type|\bage\b|age$|year built|size|water")
# A label that shows a name such as AGECWASH or LGTINLED to be no count of appliances or of their use.
_NOT_AN_AMOUNT = re.compile(r"^(age|type|size|portion|share|proportion) of\b|\bfuel\b")
_FABRIC = re.compile(r"insulat|glaz|\bleds?\b")
_APPLIANCE = re.compile(
    r"dryer|dryruse|wash|laundry|\btvs?\b|tvcolor|television|console|computer|freezer|fridge|refrigerator|shower"
    r"|^lgt(in|out)|\blights\b|standby|hot tub|sauna"
)
_COMFORT_DEVICE = re.compile(r"air ?con|heaters\b|^num(wwac|portac|portel)|(heating|cooling) hours")
_NOTHING = re.compile(r"(0|no|none|never|not|do not|don t|off|false)\b.*")


@dataclass(frozen=True)
class _Lever:
    """`way` is -1 where only less may be suggested, 1 for only more, and 0 for any other answer."""

    way: int
    comfort: bool


@dataclass(frozen=True, eq=False)
class Change:
    """For each level of a question, and last of all a blank: the level to suggest or -1, and the share less in use."""

    question: Column
    comfort: bool
    better: Ints
    share: Floats


def changeable_questions(questions: Sequence[Column]) -> list[str]:
    return [one.name for one in questions if not is_personal(one) and _lever(one)]


def is_personal(question: Column) -> bool:
    name = vocabulary.words(question.meaning)
    return bool(_WHO_LIVES_THERE.search(name) or vocabulary.INCOME.search(name) or question.topic)


def find_changes(questions: Sequence[Column], changeable: Sequence[str], kwh: Floats, rows: Ints) -> list[Change]:
    """`questions` are in order of importance. One regression of log kWh holds the main ones equal."""
    levers = [one for one in answers_of(questions, rows) if one.name in changeable]
    if personal := next(filter(is_personal, levers), None):
        raise InputError("not-changeable", f"{personal.name} is about who lives in a home, so no advice may touch it.")
    if not levers:
        return []
    controls = answers_of(
        [one for one in questions if one.name not in changeable][: min(_CONTROLS, len(rows) // 40)], rows
    )
    tables = [_inputs_by_level(one) for one in levers]
    own = [table[one.codes].T for one, table in zip(levers, tables, strict=True)]
    design = np.vstack([*own, *map(curve_inputs, controls), np.ones(len(rows))], dtype=float)
    logs = np.log(np.clip(kwh[rows], *np.quantile(kwh[rows], [0.002, 0.998])))
    gram = design @ design.T
    inverse = np.linalg.inv(gram + 1e-7 * np.diag(gram.diagonal() + 1))
    weights = inverse @ (design @ logs)
    # White's covariance, since large homes scatter differently from small ones.
    count = sum(map(len, own))
    pulls = (inverse[:count] @ design) * (logs - weights @ design)
    covariance = pulls @ pulls.T * len(rows) / max(1, len(rows) - len(design))
    edges = np.cumsum([0, *map(len, own)])
    return [
        _change(one, table, weights[start:stop], covariance[start:stop, start:stop])
        for one, table, start, stop in zip(levers, tables, edges, edges[1:], strict=False)
    ]


def _lever(question: Column) -> _Lever | None:
    name = vocabulary.words(question.meaning)
    if len(question.scale) < 2 or _NOT_A_HABIT.search(name):
        return None
    if _FABRIC.search(name):
        return _Lever(1, False) if question.kind is Kind.ORDERED and not question.texts[0].isdigit() else None
    if thermostat := detect_thermostat(question):
        return _Lever(-1 if thermostat.is_heating else 1, True)
    if is_temperature(question) or _NOT_AN_AMOUNT.search(vocabulary.words(question.described)):
        return None
    if _COMFORT_DEVICE.search(name):
        return _Lever(-1, True)
    return _Lever(-1, False) if _APPLIANCE.search(name) else None


def _inputs_by_level(question: Column) -> Floats:
    """Levels, and last of all a blank, by inputs: the value with its extremes pulled in, and a dummy for the rest."""
    steps, values = len(question.scale), question.values
    rest = question.level_count + 1 - steps
    table = np.vstack([np.zeros((steps, 1 + rest)), np.eye(1 + rest)[1:]])
    if steps and not np.isnan(values).all():
        table[:steps, 0] = np.clip(question.scale, *np.nanquantile(values, [0.01, 0.99])) - np.nanmean(values)
    return table


def _change(question: Column, table: Floats, weights: Floats, covariance: Floats) -> Change:
    # The name of a question that the user added may not say whether it heats or cools, so it is taken to.
    name = vocabulary.words(question.meaning)
    lever = _lever(question) or _Lever(0, not (_FABRIC.search(name) or _APPLIANCE.search(name)))
    steps, counts = len(question.scale), question.counts
    labels = [question.spoken(level) for level in range(question.level_count)]
    real = np.array([not is_non_answer(label) for label in labels])
    allowed = real & (counts > 0) & [not _NOTHING.fullmatch(vocabulary.words(label)) for label in labels]
    thermostat = detect_thermostat(question) if lever.way else None
    if steps:
        # A change stops at a common answer: the quartile or, for heating and cooling, the median.
        way, ranks = (
            lever.way or -int(np.sign(weights[0])),
            np.cumsum(counts[:steps]) / max(1, int(counts[:steps].sum())),
        )
        goal = int(np.searchsorted(ranks, 0.5 + (0 if lever.comfort else 0.25 * way)))
        if thermostat and thermostat.is_heating:
            allowed[:steps] &= question.scale >= thermostat.scale.min_safe
        elif thermostat:
            allowed[:steps] &= question.scale <= thermostat.scale.max_safe
        nearer = range(goal, -1, -1) if thermostat and way > 0 else range(goal, steps)
        goals = [level for level in nearer if allowed[level]][:1]
        movers = [(level, goal) for goal in goals for level in range(steps) if (goal - level) * way > 0]
    else:
        goals = np.flatnonzero(allowed & (counts >= max(_COMMON_ANSWER, 0.05 * counts.sum()))).tolist()
        movers = [(level, goal) for level in np.flatnonzero(real & (counts > 0)).tolist() for goal in goals]
    better, share = np.full(len(table), -1), np.zeros(len(table))
    for level, goal in movers:
        contrast = table[goal] - table[level]
        effect, error = contrast @ weights, np.sqrt(contrast @ covariance @ contrast)
        if effect < -_SURE_Z * error and -np.expm1(effect) > max(_WORTH_SAYING, share[level]):
            better[level], share[level] = goal, -np.expm1(effect)
    return Change(question, lever.comfort, better, share)
