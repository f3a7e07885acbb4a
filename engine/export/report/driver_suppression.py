"""Suppress the small cells of a drivers' model: in its tables, labels, sentences and findings."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.arrays import Flags, Ints
from engine.drivers.checks import Check
from engine.drivers.odds import SEPARATED, odds_findings
from engine.drivers.results import Drivers
from engine.drivers.terms import make_terms
from engine.export.report.small_cells import (
    FEW_HOUSEHOLDS,
    MIN_CELL_SIZE,
    blank_rows,
    describe_levels,
    find_suppressed_rows,
    has_small_cell,
)
from engine.intake.column import Column
from engine.intake.weights import Weights
from engine.problems import InputError, listing
from engine.selection.chi_square import table_4_bins
from engine.selection.households import Households

_REPEATED_TERM_MESSAGE = (
    "The other answers settle some answers to {questions} completely, so those have no odds ratio. Where this changes "
    "another one's meaning, the table gives its true reference and what it is mixed with."
)


@dataclass(frozen=True, kw_only=True)
class _AnswerGroup:
    """The households behind one term or reference. `label` names no small cell."""

    label: str
    class_counts: Ints


def suppress_drivers(
    drivers: Drivers, households: Households, outcome: Column | None, weights: Weights | None
) -> tuple[Drivers, list[str]]:
    """Return `drivers` without small cells, and sentences that say what was withheld.

    `households` and `weights` are those that the model was given.
    """
    if weights:
        households = households.take(np.flatnonzero(weights.main[households.rows] > 0))
    if has_small_cell(np.bincount(households.labels)):
        raise InputError("small-group", f"A class of the outcome has {FEW_HOUSEHOLDS}.")
    class_names = _name_classes(households, outcome)
    odds, withheld_questions = _suppress_odds(drivers, households)
    odds["profile"] = odds["profile"].map(class_names)
    cells = _suppress_cells(drivers.cells, households)
    cells["profile"] = cells["profile"].map(class_names)

    # The findings that name terms are made again from the terms that remain.
    term_codes = {finding.code for finding in odds_findings(households, drivers.odds, ())}
    findings = [
        replace(finding, message=_REPEATED_TERM_MESSAGE.format(questions=listing(finding.columns)))
        if finding.code == "repeated-term"
        else finding
        for finding in drivers.findings
        if finding.code not in term_codes
    ]
    omissions = []
    if withheld_questions:
        titles = listing([drivers.titles[name] for name in withheld_questions], len(withheld_questions))
        omissions.append(f"Some odds ratios and counts for {titles} are withheld, as they would reveal small groups.")
    if cells["households"].hasnans:
        omissions.append("Chi-square cells with no figures would reveal small groups, so only their direction shows.")
    suppressed = replace(
        drivers,
        profile_names=tuple(class_names.values()),
        odds=odds,
        cells=cells,
        checks=tuple(_rename_classes(check, class_names) for check in drivers.checks),
        findings=(*findings, *odds_findings(households, odds, ())),
        withheld_p_values=tuple(drivers.odds["p_value"].drop(odds.index)),
    )
    return suppressed, omissions


def _name_classes(households: Households, outcome: Column | None) -> dict[str, str]:
    """Map each class's name to one without extremes, which the bands of a numeric outcome have."""
    names = {name: name for name in households.profile_names}
    if outcome is None:
        return names
    codes = outcome.codes[households.rows]
    described = {
        name: describe_levels(outcome, range(codes[in_class].min(), codes[in_class].max() + 1))
        for label, name in enumerate(households.profile_names)
        for in_class in [households.labels == label]
    }
    if len(set(described.values())) < len(names):
        return {name: f"band {number}" for number, name in enumerate(names, 1)}
    return described


def _rename_classes(check: Check, class_names: dict[str, str]) -> Check:
    sentence = check.sentence
    for old_name, new_name in class_names.items():
        sentence = sentence.replace(old_name, new_name)
    return replace(check, sentence=sentence)


def _build_group(question: Column, is_member: Flags, households: Households) -> _AnswerGroup:
    return _AnswerGroup(
        label=describe_levels(question, np.unique(question.codes[is_member]).tolist()),
        class_counts=np.bincount(households.labels[is_member], minlength=households.classes),
    )


def _group_by_term(question: Column, households: Households, is_banded: bool) -> dict[str, _AnswerGroup]:
    """Return a group for each label that the odds table can hold as an answer or a reference of `question`."""
    terms = make_terms(households.only([question.name]), [question.name] if is_banded else [], {})
    groups = {}
    is_reference = np.ones(len(households.labels), bool)
    dummies = [term for term in (*terms.kept, *terms.repeats) if term.reference is not None]
    for term in dummies:
        groups[term.answer] = _build_group(question, term.values > 0, households)
        is_reference &= term.values == 0
    reference_group = _build_group(question, is_reference, households)
    for term in (*terms.kept, *terms.repeats):
        label = term.answer if term.reference is None else term.reference
        groups[label] = reference_group if is_banded else replace(reference_group, label=label)
    return groups


def _suppress_odds(drivers: Drivers, households: Households) -> tuple[pd.DataFrame, list[str]]:
    """Return the odds table without the withheld rows, and the questions that lost any."""
    groups_by_question = {
        name: _group_by_term(households.by_name[name], households, is_banded=name in drivers.answers)
        for name in drivers.odds["question"].unique()
    }

    def is_revealing(row: dict[object, object]) -> bool:
        groups = groups_by_question[row["question"]]
        counts = np.array([groups[str(row[key])].class_counts for key in ("answer", "reference") if pd.notna(row[key])])
        if has_small_cell(counts.sum(axis=1)):
            return True
        # Separation means an empty cell, which tells a whole group's answer to an outcome that may be sensitive.
        if row["note"] == SEPARATED and not drivers.explains_profiles:
            return True
        # With one question the model is saturated, so its odds ratios and errors give the cells' counts.
        return len(groups_by_question) == 1 and bool(counts.min() < MIN_CELL_SIZE)

    is_withheld = np.array([is_revealing(dict(row.items())) for _, row in drivers.odds.iterrows()])
    withheld_questions = list(drivers.odds["question"][is_withheld].unique())
    odds = drivers.odds[~is_withheld].copy()
    for key in ("answer", "reference"):
        labels = [
            groups_by_question[name][label].label if pd.notna(label) else None
            for name, label in zip(odds["question"], odds[key], strict=True)
        ]
        odds[key] = pd.array(labels, "str")
    # The other answers' counts would give a withheld one by subtraction.
    return blank_rows(odds, odds["question"].isin(withheld_questions), ["households"]), withheld_questions


def _suppress_cells(cells: pd.DataFrame, households: Households) -> pd.DataFrame:
    """Withhold all figures of an answer with a small cell, since `expected` gives that answer's total."""
    labels = dict[tuple[str, str], str]()
    suppressed_keys = set[tuple[str, str]]()
    for name in cells["question"].unique():
        question = households.by_name[name]
        bins = table_4_bins(question)
        keys = [(name, answer) for answer in bins.names(question)]
        groups = [_build_group(question, bins(question) == index, households) for index in range(len(keys))]
        is_suppressed = find_suppressed_rows([group.class_counts for group in groups])
        labels |= {key: group.label for key, group in zip(keys, groups, strict=True)}
        suppressed_keys |= {key for key, suppressed in zip(keys, is_suppressed, strict=True) if suppressed}
    row_keys = list(zip(cells["question"], cells["answer"], strict=True))
    table = cells.assign(
        answer=[labels[key] for key in row_keys],
        direction=np.where(cells["residual"] > 0, "more than expected", "fewer than expected"),
    )
    is_withheld = (cells["households"] < MIN_CELL_SIZE) | np.array([key in suppressed_keys for key in row_keys], bool)
    return blank_rows(table, is_withheld, ["households", "expected", "residual"])
