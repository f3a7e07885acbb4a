"""The recommender of Kontogiannis, Bargiotas and Daskalopulu (2021), as published: its terms, thresholds and split."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from engine.arrays import Flags, Ints
from engine.intake import vocabulary
from engine.intake.column import Column, Kind
from engine.intake.edits import find_column
from engine.learners.fuzzy_terms import Shape, Term, Values, Variable
from engine.learners.mamdani import Condition, FuzzyRule, RuleBase
from engine.problems import InputError
from engine.recommender.examples import Examples

XGBOOST_THRESHOLD, TREE_THRESHOLD = 0.035, 0.045
# Its Table 2: features, which count the four output terms too, accuracy and rules.
PUBLISHED = {"All terms": (85, 0.888, 802), "Selected terms": (14, 0.892, 281)}


def _variable(name: str, low: float, high: float, terms: Mapping[str, tuple[float, ...] | Term]) -> Variable:
    made = (
        one if isinstance(one, Term) else Term(label, Shape.TRIANGLE if len(one) == 3 else Shape.TRAPEZOID, one)
        for label, one in terms.items()
    )
    return Variable(name, tuple(made), low, high)


_TEMPERATURE: dict[str, tuple[float, ...] | Term] = {
    "very cold": Term("very cold", Shape.Z, (-7, 3)),
    "cold": (0, 5, 10),
    "cool": (8, 12, 15),
    "warm": (12, 17, 20),
    "hot": Term("hot", Shape.S, (18, 30)),
}
# In °C, per cent, m/s, km and mmHg.
SENSORS = {
    one.name: one
    for one in (
        _variable("temperature", -7, 30, _TEMPERATURE),
        _variable(
            "humidity", 0, 100, {"dry": (0, 0, 25, 40), "comfortable": (25, 40, 60, 75), "humid": (60, 75, 100, 100)}
        ),
        _variable("wind", 0, 20, {"low": (0, 0, 4), "medium": (3, 5, 7), "high": (6, 10, 20, 20)}),
        _variable("visibility", 0, 75, {"low": (0, 0, 40), "medium": (30, 45, 60), "high": (50, 65, 75, 75)}),
        _variable(
            "pressure", 700, 800, {"low": (700, 700, 740), "medium": (720, 750, 780), "high": (760, 790, 800, 800)}
        ),
    )
}
CONSUMPTION_WH = _variable(
    "typical",
    0,
    1200,
    {"low": (0, 0, 300), "medium": (100, 300, 500), "high": (300, 500, 700), "very high": (500, 800, 1200, 1200)},
)


def sensor_kinds(sensors: Sequence[Column], given: Sequence[tuple[str, str]]) -> dict[str, str]:
    """Each numeric sensor's kind, as given or else from its name, or "none"."""
    names = [one.name for one in sensors if one.kind is Kind.NUMBER]
    kinds = {
        name: next((kind for kind, named in vocabulary.SENSORS.items() if named.search(vocabulary.words(name))), "none")
        for name in names
    }
    return kinds | {find_column(name, names, "numeric sensor"): kind for name, kind in given}


def paper_rules(
    examples: Examples, kinds: Mapping[str, str], wh_per_unit: float, seed: int
) -> tuple[RuleBase, pd.DataFrame]:
    """Return the rules, and the paper's Table 2 for this log beside always answering the commonest term."""
    from sklearn.tree import DecisionTreeClassifier
    from xgboost import XGBClassifier

    inputs = [replace(SENSORS[kind], name=name) for name, kind in kinds.items() if kind in SENSORS]
    if not inputs:
        raise InputError("no-sensors", f"The paper's preset needs to know which columns are {', '.join(SENSORS)}.")
    output = _in_units(CONSUMPTION_WH, wh_per_unit)
    terms = [(one.name, term.name) for one in inputs for term in one.terms]
    dominant = [one.dominant(Values(examples.columns[one.name].values)) for one in inputs]
    hot = np.vstack([own == np.arange(len(one.terms))[:, None] for one, own in zip(inputs, dominant, strict=True)]).T
    labels, learners = output.dominant(Values(examples.amounts)), examples.learners
    judged = examples.judged

    def tree_on(kept: Flags) -> Any:
        return DecisionTreeClassifier(random_state=seed).fit(hot[learners][:, kept], labels[learners])

    def share_right(answers: Ints) -> float:
        return float(np.mean(answers[judged] == labels[judged])) if len(judged) else np.nan

    classes = np.unique(labels[learners], return_inverse=True)[1]
    if not classes.any():
        raise InputError("constant-target", "Every reading is in one of the paper's terms, which span 0 to 1,200 Wh.")
    whole = tree_on(everything := np.ones(len(terms), bool))
    boosted = XGBClassifier(random_state=seed, n_jobs=1).fit(hot[learners], classes).feature_importances_
    kept = (boosted >= XGBOOST_THRESHOLD) | (whole.feature_importances_ >= TREE_THRESHOLD)
    if not kept.any():
        raise InputError("no-terms", "No term passes the paper's thresholds of importance, so it gives no rules.")
    refined = tree_on(kept)

    rows = [
        (name, int(which.sum()), share_right(tree.predict(hot[:, which])), int(tree.get_n_leaves()), *PUBLISHED[name])
        for name, which, tree in zip(PUBLISHED, (everything, kept), (whole, refined), strict=True)
    ]
    commonest = int(np.bincount(labels[learners]).argmax())
    majority = (f"Always {output.terms[commonest].name}", 0, share_right(np.full(len(labels), commonest)), 1)
    names = ["model", "features", "accuracy", "rules", "published_features", "published_accuracy", "published_rules"]
    table = pd.DataFrame([*rows, (*majority, None, None, None)], columns=names).convert_dtypes()
    rules = tree_rules(refined, [term for term, one in zip(terms, kept, strict=True) if one], output)
    named = {condition.variable for rule in rules for condition in rule.conditions}
    return RuleBase(tuple(one for one in inputs if one.name in named), (output,), rules), table


def tree_rules(tree: Any, terms: Sequence[tuple[str, str]], output: Variable) -> tuple[FuzzyRule, ...]:
    """One rule a leaf of a scikit-learn tree on one-hot terms. A left branch is the term's negation."""
    nodes, rules, waiting = tree.tree_, [], list[tuple[int, tuple[Condition, ...]]]([(0, ())])
    while waiting:
        node, conditions = waiting.pop()
        if nodes.children_left[node] < 0:
            rules.append(FuzzyRule(conditions, (output.terms[tree.classes_[nodes.value[node].argmax()]].name,)))
            continue
        variable, term = terms[nodes.feature[node]]
        for child, negated in ((nodes.children_right[node], False), (nodes.children_left[node], True)):
            waiting.append((child, (*conditions, Condition(variable, (term,), negated))))
    return tuple(rules)


def _in_units(output: Variable, wh_per_unit: float) -> Variable:
    terms = (replace(term, points=tuple(point / wh_per_unit for point in term.points)) for term in output.terms)
    return replace(output, terms=tuple(terms), high=output.high / wh_per_unit)
