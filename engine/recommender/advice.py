"""From the rules' amounts to advice that does no harm: who gets a target, and what is said."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.circumstances.prices import Prices
from engine.intake.alignment import Aligned
from engine.problems import amount, as_read
from engine.recommender.changes import Change

_MOST_CHANGES = 3
# A home this far under its target uses too little, even where nothing else is known of it.
_FAR_UNDER = 0.5


class Outcome(StrEnum):
    SAVE = "save"
    ON_TARGET = "on target"
    TARGET_ONLY = "use unknown"
    TOO_LITTLE = "uses too little"
    COLD = "kept cold"
    SUPPORT = "support"
    NO_ANSWER = "no answer"


@dataclass(frozen=True, eq=False, kw_only=True)
class Advisees:
    """Each array has one element a home.

    `expected`, and the usual range from `least` to `most`, go by all of a home's answers, and may be NaN. A `doubtful`
    home answered too little to be judged. `folds` gives the fold whose rules answer a home, or -1 for the listed rules.
    """

    given: Mapping[str, Aligned]
    actual: Floats
    expected: Floats
    least: Floats
    most: Floats
    price_per_kwh: Floats
    support: Flags
    cold: Flags
    may_be_elderly: Flags
    doubtful: Flags
    folds: Ints


def figures_for(homes: Advisees, answers: pd.DataFrame, step: float) -> pd.DataFrame:
    actual = homes.actual
    # A rule sees only a few answers. Its target is kept within the usual range for all of a home's answers, so that
    # nobody is asked to go below that range, and a home that is flagged above it is never also on target.
    min_target = np.ceil(np.nan_to_num(homes.least, nan=-np.inf) / step) * step
    max_target = np.floor(np.nan_to_num(homes.most, nan=np.inf) / step) * step
    target = answers["target"].clip(upper=max_target).clip(lower=min_target).round(9)
    raised = np.fmax(np.fmax(answers["typical"], target), np.round(homes.expected / step) * step).round(9)
    typical = answers["typical"].mask(target > answers["target"], raised)
    cases = {
        Outcome.SUPPORT: homes.support,
        Outcome.TOO_LITTLE: (actual <= 0) | (actual < homes.least) | (actual < _FAR_UNDER * target),
        Outcome.COLD: homes.cold,
        Outcome.NO_ANSWER: homes.doubtful | np.isnan(target),
        Outcome.TARGET_ONLY: np.isnan(actual),
        Outcome.ON_TARGET: actual <= target,
    }
    outcome = np.select(list(cases.values()), list(map(str, cases)), str(Outcome.SAVE))
    target = target.where(np.isin(outcome, (Outcome.SAVE, Outcome.ON_TARGET, Outcome.TARGET_ONLY)))
    gap = (actual - target).clip(lower=0).round(6)
    figures = {"actual": actual, "typical": typical, "target": target, "gap_kwh": gap}
    return pd.DataFrame(figures).assign(gap_cost=gap * homes.price_per_kwh, outcome=outcome, note=answers["note"])


def sentences_for(homes: Advisees, figures: pd.DataFrame, changes: Sequence[Change], prices: Prices) -> list[list[str]]:
    """For each home: where it stands, and then its largest changes."""
    sentences = [[_opening(prices, *row)] for row in figures.itertuples(index=False, name=None)]
    advisable = figures["outcome"].isin([Outcome.SAVE, Outcome.TARGET_ONLY]).to_numpy()
    for row in np.flatnonzero(advisable & homes.may_be_elderly).tolist():
        sentences[row][0] += " Heating and cooling should stay as they are."
    changes = [one for one in changes if one.question.name in homes.given]
    levels = [homes.given[one.question.name].column.codes for one in changes]
    shares = np.zeros((len(changes), len(figures)))
    for place, change in enumerate(changes):
        shares[place] = change.share[levels[place]] * advisable * ~(homes.may_be_elderly & change.comfort)
    use = figures["actual"].fillna(figures["typical"]).to_numpy()
    for ranked in np.argsort(-shares, axis=0, kind="stable")[:_MOST_CHANGES]:
        for row in np.flatnonzero(shares[ranked, np.arange(len(ranked))]).tolist():
            change, level, share = changes[ranked[row]], int(levels[ranked[row]][row]), shares[ranked[row], row]
            question, own = change.question, homes.given[change.question.name].numbers[row]
            sentences[row].append(
                f"Homes like it with {question.title} at {question.label(int(change.better[level]))}, not "
                f"{question.label(level) if np.isnan(own) else format(own, 'g')}, use about {share:.0%} less, "
                f"or {amount(share * use[row], 2)} kWh."
            )
    return sentences


def _opening(
    prices: Prices, actual: float, typical: float, target: float, gap: float, cost: float, outcome: str, note: str
) -> str:
    if outcome == Outcome.SUPPORT:
        return "It reports hardship or a medical need, so it gets no target: refer it for support."
    if outcome == Outcome.TOO_LITTLE:
        return (
            f"At {as_read(actual)} kWh it already uses very little for a home like it, so it should not cut. "
            "Ask whether the home is warm enough, stands empty or has solar panels."
        )
    if outcome == Outcome.COLD:
        return "It heats to less than 18 °C (64 °F) by day, so it should not cut. Ask whether the home is warm enough."
    if outcome == Outcome.NO_ANSWER:
        return note if np.isnan(typical) else "It answered too few questions for a safe target."
    if outcome == Outcome.TARGET_ONLY:
        return f"Its use is not known. Homes like it use about {amount(typical)} kWh; its target is {amount(target)}."
    if outcome == Outcome.ON_TARGET:
        return f"At {as_read(actual)} kWh it is within its target of {amount(target)}, so there is nothing to cut."
    priced = f", costing about {prices.money(cost)}" if cost > 0 else ""
    return f"It uses {as_read(actual)} kWh, and its target is {amount(target)}: a gap of {amount(gap)} kWh{priced}."
