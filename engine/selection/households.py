"""What a selector learns from: households' answers and their profiles."""

import hashlib
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.intake.column import Column, answers_of
from engine.intake.survey import FEWEST_HOUSEHOLDS
from engine.learners.resampling import stratified_sample
from engine.problems import Finding, InputError, counted
from engine.profiles.classes import FEWEST_IN_A_PROFILE, Profiles

MOST_HOUSEHOLDS = 50_000
PROFILE = "the profile"


@dataclass(frozen=True, eq=False)
class Households:
    """`rows` are places in the survey. `amounts` is the outcome as a number: kWh where there is any, or else the
    profile's place from low to high, and None for an outcome whose classes have no order.
    """

    questions: tuple[Column, ...]
    labels: Ints
    profile_names: tuple[str, ...]
    rows: Ints
    amounts: Floats | None
    amount_name: str
    outcome_name: str
    locked: frozenset[str] = frozenset()
    findings: tuple[Finding, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(question.name for question in self.questions)

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {question.name: question for question in self.questions}

    def title(self, name: str) -> str:
        return self.by_name[name].title

    @property
    def class_noun(self) -> str:
        """What a sentence calls one class of the outcome."""
        return "profile" if self.outcome_name == PROFILE else "group"

    @property
    def classes(self) -> int:
        return len(self.profile_names)

    @cached_property
    def is_locked(self) -> Flags:
        return np.array([name in self.locked for name in self.names], bool)

    def best_first(self, places: Ints, merit: Floats) -> Ints:
        """Sort some questions' places by their merit, with the locked ones ahead of all others."""
        return places[np.lexsort((-merit, ~self.is_locked[places]))]

    def measured(self) -> tuple[Households, Floats]:
        """The households whose outcome is known as a number, and those numbers."""
        if self.amounts is None:
            raise InputError("unordered-outcome", "This method needs an outcome whose answers have an order.")
        known = np.flatnonzero(~np.isnan(self.amounts))
        return self if len(known) == len(self.amounts) else self.take(known), self.amounts[known]

    @cached_property
    def digest(self) -> str:
        questions = [question.digest for question in self.questions]
        named = self.profile_names, self.amount_name, self.outcome_name
        digest = hashlib.sha256(repr((questions, named, sorted(self.locked), self.findings)).encode())
        for array in (self.labels, self.rows, self.amounts):
            digest.update(b"" if array is None else array.tobytes())
        return digest.hexdigest()

    def take(self, rows: Ints) -> Households:
        questions = answers_of(self.questions, rows)
        amounts = None if self.amounts is None else self.amounts[rows]
        return replace(self, questions=questions, labels=self.labels[rows], rows=self.rows[rows], amounts=amounts)

    def only(self, names: Collection[str]) -> Households:
        return replace(self, questions=tuple(question for question in self.questions if question.name in names))


def profiled_households(
    questions: Sequence[Column],
    ids: Sequence[Column],
    profiles: Profiles,
    seed: int,
    locked: frozenset[str] = frozenset(),
    outcome: Column | None = None,
) -> Households:
    """Return the households that have a profile, or `MOST_HOUSEHOLDS` of them, if they are enough to learn from.

    `outcome` is the column that the classes came from, where they are not consumption profiles.
    """
    if not questions:
        raise InputError("no-questions", "There are no questions to compare: give some columns the role feature.")
    rows, findings = np.flatnonzero(profiles.labels >= 0), list(profiles.findings if outcome else ())
    if left_out := len(profiles.labels) - len(rows):
        lacking = f"answer to {outcome.name}" if outcome else "profile"
        findings.append(Finding("no-profile", f"Left out {counted(left_out, 'household')} with no {lacking}."))
    # A household in both a training and a test fold would not be unseen.
    if repeats := int((first := first_rows(questions, ids, profiles.kwh, rows)).size - (first == rows).sum()):
        names, same = tuple(column.name for column in ids), ids[0].name if ids else "very answers and kWh"
        message = f"Left out {counted(repeats, 'row')} with the {same} of an earlier row."
        findings.append(Finding("repeated-id" if ids else "repeated-row", message, names, warning=True))
        rows = rows[first == rows]

    sizes = np.bincount(profiles.labels[rows], minlength=len(profiles.names))
    if len(rows) < FEWEST_HOUSEHOLDS or sizes.min() < FEWEST_IN_A_PROFILE:
        raise InputError(
            "too-few-rows",
            f"A comparison needs {FEWEST_HOUSEHOLDS} households and {FEWEST_IN_A_PROFILE} in each profile, but there "
            f"are {len(rows):,} and the profile {profiles.names[sizes.argmin()]} has "
            f"{counted(int(sizes.min()), 'household')}.",
        )
    if len(rows) > MOST_HOUSEHOLDS:
        message = f"Used {MOST_HOUSEHOLDS:,} of the {len(rows):,} households, drawn at random."
        findings.append(Finding("sampled", message))
    places, amounts = np.arange(len(profiles.labels)), _amounts(profiles, outcome, rows)
    if amounts[0] is not None and (unknown := int(np.isnan(amounts[0][rows]).sum())):
        message = f"Correlations and linear regressions leave out {counted(unknown, 'household')} with no kWh."
        findings.append(Finding("no-kwh", message))
    named = outcome.name if outcome else PROFILE
    everyone = Households(
        tuple(questions), profiles.labels, profiles.names, places, *amounts, named, locked, tuple(findings)
    )
    return everyone.take(rows[stratified_sample(profiles.labels[rows], MOST_HOUSEHOLDS, seed)])


def first_rows(questions: Sequence[Column], ids: Sequence[Column], kwh: Floats | None, rows: Ints) -> Ints:
    """Return, for each of some rows, the first of them that is the same household.

    That goes by the id. Without one it goes by answers and kWh, if far more rows repeat than chance would give.
    """
    if ids:
        keys = np.where(ids[0].codes[rows] >= 0, ids[0].codes[rows], -1 - rows)
    elif kwh is None:
        return rows
    else:
        table = pd.DataFrame({one.name: one.codes[rows] for one in questions})
        answers = pd.util.hash_pandas_object(table, index=False).to_numpy()
        keys, by_chance = (
            np.where(np.isnan(use), rows.astype(np.uint64), answers ^ pd.util.hash_array(use))
            for use in (kwh[rows], np.random.default_rng(0).permutation(kwh[rows]))
        )
        # Rounded kWh that follows a few coded answers repeats by itself, and more often than shuffled kWh does.
        if pd.Series(keys).duplicated().sum() <= 10 * (pd.Series(by_chance).duplicated().sum() + 1):
            return rows
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    return rows[first[same]]


def _amounts(profiles: Profiles, outcome: Column | None, rows: Ints) -> tuple[Floats | None, str]:
    if outcome is None:
        if profiles.kwh is not None and np.isnan(profiles.kwh[rows]).mean() < 0.5:
            return profiles.kwh, "kWh"
        return profiles.labels.astype(float), PROFILE
    if len(outcome.scale):
        return outcome.values, outcome.name
    return profiles.labels.astype(float) if len(profiles.names) == 2 else None, outcome.name
