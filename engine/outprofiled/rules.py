"""Profile rules: the answers that are atypical of a profile, and more usual in a lower or a higher one.

The paper reads its rules off charts. Here an answer is atypical if it lies beyond the profile's median answer or,
where that would take in nearly half of the profile, beyond its quartile.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints, mid_ranks
from engine.intake.answers import answer_levels, answers_text, having_answers
from engine.intake.column import Column
from engine.intake.edits import find_column
from engine.intake.survey import Survey
from engine.outprofiled.settings import Rule
from engine.problems import Finding, InputError, listing
from engine.profiles.classes import Profiles
from engine.selection.chi_square import independence_tests
from engine.selection.encoding import LOGIT_BINS, quantile_bins
from engine.selection.households import Households
from engine.selection.settings import question_names

DEFAULT_QUESTIONS = 6
SUGGESTS = {1: "a lower profile", -1: "a higher profile"}
_ALPHA = 0.05
_BAR_PARTS = 7
_MOST_ATYPICAL = 0.45


@dataclass(frozen=True, eq=False)
class AppliedRule:
    """`side` is 1 where those who break the rule use more than their answer suggests, and -1 where they use less."""

    rule: Rule
    side: int
    breaking: Flags
    share: float


@dataclass(frozen=True, eq=False)
class RuleBook:
    rules: tuple[AppliedRule, ...]
    questions: tuple[str, ...]
    findings: tuple[Finding, ...] = ()

    @property
    def table(self) -> pd.DataFrame:
        rows = [
            (one.rule.question, one.rule.profile, one.rule.answers, SUGGESTS[one.side], one.breaking.sum(), one.share)
            for one in self.rules
        ]
        return pd.DataFrame(rows, columns=["question", "profile", "answers", "suggests", "households", "share"])

    def breaking_any(self, side: int) -> int:
        return int(np.any([one.breaking for one in self.rules if one.side == side], axis=0).sum())

    @property
    def headline(self) -> str:
        if not self.rules:
            return "There are no profile rules."
        return (
            f"By {len(self.rules)} rules, {self.breaking_any(1):,} households give an answer more usual in a lower "
            f"profile, and {self.breaking_any(-1):,} one more usual in a higher profile."
        )


def derive_rules(
    households: Households, chosen: Sequence[str], by_importance: Sequence[str]
) -> tuple[list[Rule], list[str], list[Finding]]:
    """Return rules, and the questions looked at: the chosen ones, or else the most important that allow a rule."""
    names = [name for name in by_importance if name in chosen]
    tests = independence_tests(households.only(names or by_importance[: 5 * DEFAULT_QUESTIONS]))
    differing = set(tests["question"][tests["p_value"] <= _ALPHA / (1 if names else len(by_importance))])
    linked = [name for name in by_importance if name in differing]
    if names:
        unlinked = tuple(name for name in names if name not in linked)
        message = f"No rule uses {listing(unlinked)}, where the profiles differ no more than chance would give."
        findings = [Finding("no-rule", message, unlinked)] if unlinked else []
    else:
        names = linked = linked[:DEFAULT_QUESTIONS]
        message = "No questions are chosen, so the rules use those that matter most and differ between profiles."
        findings = [Finding("default-questions", message, tuple(names))]
    return [rule for name in linked for rule in _rules_for(households.by_name[name], households)], names, findings


def apply_rules(rules: Iterable[Rule], survey: Survey, profiles: Profiles) -> tuple[AppliedRule, ...]:
    applied, labels = [], profiles.labels
    for rule in rules:
        question = survey.columns[question_names([rule.question], survey)[0]]
        profile = find_column(rule.profile, profiles.names, "profile")
        label, given = profiles.names.index(profile), having_answers(question, answer_levels(question, rule.answers))
        if not rule.answers.strip():
            raise InputError("unknown-answer", f"The rule for {question.name} in the profile {profile} has no answers.")
        named, breaking = Rule(profile, question.name, rule.answers), given & (labels == label)
        applied.append(
            AppliedRule(named, _side(given, labels, label), breaking, breaking.sum() / profiles.sizes[label])
        )
    return tuple(applied)


def answer_shares(question: Column, profiles: Profiles, book: RuleBook) -> pd.DataFrame:
    """Each profile's answers to a question, with a separate row for the part of an answer that breaks a rule."""
    bins, side = quantile_bins(question, _BAR_PARTS), np.zeros(len(question.codes), int)
    for one in book.rules:
        side[one.breaking & (one.rule.question == question.name)] = one.side
    households = pd.DataFrame({"label": profiles.labels, "place": bins(question), "side": side})
    table = households[profiles.labels >= 0].groupby(["place", "side", "label"]).size().reset_index(name="households")
    return table.assign(
        profile=np.array(profiles.names)[table["label"]],
        answer=np.array(bins.names(question))[table["place"]],
        ordered=table["place"] < bins.steps,
        suggests=table["side"].map(SUGGESTS),
        share=table["households"] / profiles.sizes[table["label"]],
    )


def _rules_for(question: Column, households: Households) -> list[Rule]:
    answered = question.codes >= 0
    if not answered.any():
        return []
    leaning, labels, rules = _leanings(question, households.labels), households.labels, []
    for label, profile in enumerate(households.profile_names):
        own = leaning[question.codes[answered & (labels == label)]]
        for side, others in ((1, labels < label), (-1, labels > label)):
            if len(own) and others.any():
                median, quartile = np.quantile(side * own, [0.5, 0.25], method="lower")
                atypical = side * leaning < (median if np.mean(side * own < median) <= _MOST_ATYPICAL else quartile)
                given = having_answers(question, atypical)
                if given[others].mean() > given[labels == label].mean() > 0 and _side(given, labels, label) == side:
                    rules.append(Rule(profile, question.name, answers_text(question, atypical)))
    return rules


def _leanings(question: Column, labels: Ints) -> Floats:
    """Return the mean profile that goes with each level. It follows the answers' order unless that is a poor fit."""
    bins, on_scale = quantile_bins(question, LOGIT_BINS), ~np.isnan(question.values)
    means = np.bincount(bins(question), labels) / np.maximum(1, np.bincount(bins(question)))
    leaning: Floats = means[bins.of_level[:-1]]
    if bins.steps > 1:
        codes, labels = question.codes[on_scale], labels[on_scale]
        slope, level = np.polyfit(ranks := mid_ranks(codes), labels, 1)
        by_chance = 2 * (bins.steps - 2) * labels.var() / len(labels)
        if 2 * np.var(slope * ranks) >= np.var(leaning[codes]) - by_chance:
            counts = question.counts[: len(question.scale)]
            leaning[: len(counts)] = level + slope * (np.cumsum(counts) - counts / 2)
    return leaning


def _side(given: Flags, labels: Ints, label: int) -> int:
    """Return 1 if these answers are commoner in the profiles below this one than in those above it."""
    below, above = given[(labels >= 0) & (labels < label)], given[labels > label]
    return 1 if len(below) and (not len(above) or below.mean() >= above.mean()) else -1
