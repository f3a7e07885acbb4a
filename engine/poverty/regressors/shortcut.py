"""The paper's use for its model tree: a home's index from eleven predictors, with no simulation."""

from dataclasses import dataclass

import numpy as np

from engine.poverty.home.climate import Climate
from engine.poverty.home.inputs import ABOUT, PESOS_PER_KWH, Home
from engine.poverty.regressors.cases import predictors
from engine.poverty.regressors.comparison import ModelTree
from engine.problems import listing

# What the eleven predictors carry, and what plays no part in the index.
_SEEN = {"kind", "position", "floor_area_m2", "ceiling_m", "threshold", "fuel_price"}


@dataclass(frozen=True)
class Shortcut:
    fppri: float
    note: str


def shortcut(tree: ModelTree, home: Home, climate: Climate) -> Shortcut:
    """The index follows price over income alone, so any currency can be put into the cases' pesos."""
    own, cases = predictors(home, climate), tree.examples.inputs
    ranges = {name: (cases[name].min(), cases[name].max()) for name in own}
    unseen = [
        about.label.lower()
        for name, about in ABOUT.items()
        if name not in {*own, *_SEEN} and getattr(home, name) != getattr(Home, name)
    ]
    money = {"price": PESOS_PER_KWH, "income": home.income * PESOS_PER_KWH / home.price}
    inside = {name: min(max(value, ranges[name][0]), ranges[name][1]) for name, value in (own | money).items()}
    beyond = [ABOUT[name].label.lower() for name in own if name not in money and inside[name] != own[name]]
    index = (
        10 ** float(tree.model.predict([[inside[name] for name in cases.columns]])[0])
        * inside["income"]
        / money["income"]
    )
    notes = [f"It does not see: {listing(unseen, 4)}."] * bool(unseen) + [
        f"Beyond its cases: {listing(beyond, 4)}."
    ] * bool(beyond)
    if not notes and any(not np.isclose(cases[name], own[name]).any() for name in own if name not in money):
        notes.append("It learnt from a few sizes and shapes, and this home lies between them.")
    if home.storeys == 1 and own["ground_m2"] and own["roof_m2"]:
        notes.append("Its cases are flats, with no home that has both a roof and a ground floor.")
    return Shortcut(index, " ".join(notes))
