"""Rules as sentences."""

from collections.abc import Mapping

import numpy as np

from engine.intake.column import Column, Kind
from engine.learners.fuzzy_terms import Values, Variable
from engine.learners.mamdani import Condition, FuzzyRule, RuleBase
from engine.problems import amount, listing
from engine.recommender.examples import TIME_OF_DAY


def clock(hours: float) -> str:
    return "{:02d}:{:02d}".format(*divmod(round(hours * 60), 60))


def sentences(base: RuleBase, columns: Mapping[str, Column], unit: str, by_name: bool) -> list[str]:
    """The paper's terms go `by_name`. Fitted terms go by the values in them, which stays true when one is edited."""
    variables = {one.name: one for one in base.inputs}
    clauses = {
        one: f"{columns[one.variable].title} is {'not ' * one.negated}"
        + (" or ".join(one.terms) if by_name else _values(one, variables[one.variable], columns[one.variable]))
        for one in {condition for rule in base.rules for condition in rule.conditions}
    }

    def outcome(rule: FuzzyRule) -> str:
        if by_name:
            return f"use is {rule.then[0]}"
        typical, target = (
            next(amount(float(np.mean(term.points)), 4) for term in output.terms if term.name == name)
            for output, name in zip(base.outputs, rule.then, strict=True)
        )
        return f"typical use is about {typical} {unit}, and the target {target}"

    return [
        f"If {' and '.join(clauses[one] for one in rule.conditions)}, {outcome(rule)}."
        if rule.conditions
        else f"Whatever the conditions, {outcome(rule)}."
        for rule in base.rules
    ]


def _values(condition: Condition, variable: Variable, column: Column) -> str:
    terms = tuple(term for term in variable.terms if term.name in condition.terms)
    answers, spans = [answer for term in terms for answer in term.answers], []
    if column.kind is Kind.NUMBER:
        scale = column.scale[(column.scale >= variable.low) & (column.scale <= variable.high)]
        holds = variable.memberships(Values(scale), terms).sum(axis=0) >= 0.5
        for start, stop in np.flatnonzero(np.diff(holds, prepend=False, append=False)).reshape(-1, 2).tolist():
            first, last = (
                clock(one) if column.name == TIME_OF_DAY else _number(one) for one in scale[[start, stop - 1]]
            )
            is_open = (start == 0, stop == len(scale)) if column.name != TIME_OF_DAY else (False, False)
            span = {(True, False): f"up to {last}", (False, True): f"{first} or more"}.get(
                is_open, f"{first} to {last}"
            )
            spans.append(first if first == last else span)
    others = [answer for answer in variable.answers if answer not in answers]
    if not variable.has_numbers and 0 < len(others) < len(answers) - 2:
        return f"not {listing(others, len(others), 'or')}"
    return listing([*spans, *answers], len(spans) + len(answers), "or") or "nothing that was seen"


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else amount(value, 4 if abs(value) >= 100 else 3)
