"""The paper's published rules as a rule base, and any rule base as a scikit-fuzzy controller."""

import operator
from dataclasses import replace
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
from skfuzzy import control, membership

from engine.learners.fuzzy_terms import Variable
from engine.learners.mamdani import Condition, FuzzyRule, RuleBase
from engine.recommender.paper import CONSUMPTION_WH, SENSORS

_COLUMNS = {
    "temp": ("T{}", "temperature"),
    "humidity": ("RH_{}", "humidity"),
    "windspeed": ("Windspeed", "wind"),
    "visibility": ("Visibility", "visibility"),
}
_SHAPES = {"triangle": membership.trimf, "trapezoid": membership.trapmf, "z": membership.zmf, "s": membership.smf}


def published_rules(path: Path) -> RuleBase:
    """A line reads `&temp_3-warm:  False&...&Low:`."""
    inputs, rules = {}, []
    for line in filter(str.strip, path.read_text().splitlines()):
        *clauses, outcome = line.strip().strip("&").split("&")
        conditions = []
        for clause in clauses:
            (variable, term), holds = clause.split(":")[0].split("-"), "True" in clause
            column, kind = _COLUMNS[variable.partition("_")[0]]
            name = column.format(variable.partition("_")[2])
            inputs[name] = replace(SENSORS[kind], name=name)
            conditions.append(Condition(name, (term.lower(),), negated=not holds))
        rules.append(FuzzyRule(tuple(conditions), (outcome.strip(": ").lower().replace("very", "very "),)))
    return RuleBase(tuple(inputs.values()), (CONSUMPTION_WH,), tuple(rules))


def controller(base: RuleBase, output_points: int, method: str = "centroid") -> Any:
    """For rules whose conditions have one term each. Inputs are sampled at every half unit."""

    def made(kind: Any, variable: Variable, universe: Any) -> Any:
        theirs = kind(universe, variable.name)
        for term in variable.terms:
            points = [list(term.points)] if len(term.points) > 2 else term.points
            theirs[term.name] = _SHAPES[term.shape](universe, *points)
        return theirs

    inputs = {one.name: made(control.Antecedent, one, np.arange(one.low, one.high + 0.25, 0.5)) for one in base.inputs}
    own = base.outputs[0]
    output = made(control.Consequent, own, np.linspace(own.low, own.high, output_points))
    output.defuzzify_method = method
    rules = []
    for rule in base.rules:
        terms = [(inputs[one.variable][one.terms[0]], one.negated) for one in rule.conditions]
        antecedent = reduce(operator.and_, [~term if negated else term for term, negated in terms])
        rules.append(control.Rule(antecedent, output[rule.then[0]]))
    return control.ControlSystemSimulation(control.ControlSystem(rules), cache=False)
