"""The recommender for a survey: a household by its id, by typed answers, or from another file."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.circumstances.elderly import elderly_answers
from engine.circumstances.needs import Needs
from engine.intake.alignment import Aligned
from engine.intake.column import Column, Role, answers_of
from engine.intake.numbers import DecimalMark
from engine.intake.others import Others
from engine.intake.survey import Survey
from engine.intake.table import Source, read_source
from engine.outprofiled.expected import ExpectedUse
from engine.outprofiled.others import Judge, Judged
from engine.problems import Finding, InputError, amount, listing
from engine.recommender.advice import Advisees, Outcome, figures_for, sentences_for
from engine.recommender.changes import Change
from engine.recommender.examples import Examples
from engine.recommender.fitted import TARGET_SHARE
from engine.recommender.judgement import Applied, Judgement, judge
from engine.recommender.settings import RuleEdits
from engine.recommender.system import NO_RULE, RuleSystem, Simulation

# A rule's target is a quantile of the homes that are not below their range, which leaves out the lowest 5%.
_TARGET_QUANTILE = 0.05 + 0.95 * TARGET_SHARE
ESTIMATED = "The rules need answers that it did not give, so these figures go by the answers that it did."


@dataclass(frozen=True, eq=False)
class Recommendation:
    """`target` is NaN unless the household has one. `changes` are sentences, largest first.

    The simulation's rules are `numbered` as in the recommender's own list, unless they were learnt for this household.
    """

    outcome: Outcome
    sentence: str
    changes: tuple[str, ...]
    actual: float
    typical: float
    target: float
    gap_kwh: float
    gap_cost: float
    simulation: Simulation
    numbered: bool


@dataclass(frozen=True, eq=False)
class HouseholdRecommender:
    """`system` is the rules to read and edit, learnt without the first fold of the survey.

    `fold_systems` has the rules learnt without each fold, for that fold's households.
    """

    survey: Survey
    judge: Judge
    examples: Examples
    system: RuleSystem
    selection: pd.DataFrame
    changes: Sequence[Change]
    fold_systems: tuple[RuleSystem, ...]

    @property
    def questions(self) -> Sequence[Column]:
        return self.judge.whole.questions

    @property
    def needs(self) -> Needs:
        return self.judge.whole.needs

    @cached_property
    def figures(self) -> pd.DataFrame:
        """Every household, in the file's order, by rules that did not see it."""
        homes = self._surveyed(np.arange(self.survey.rows))
        return self._figures(homes, self._answers(homes))

    @cached_property
    def table(self) -> pd.DataFrame:
        advice = self.advice(np.arange(self.survey.rows))
        return pd.DataFrame({"id": self.survey.names}).join(self.figures.assign(advice=advice))

    def advice(self, rows: Ints) -> list[str]:
        return self._sentences(self._surveyed(rows), self.figures.iloc[rows].reset_index(drop=True))

    @cached_property
    def judgement(self) -> Judgement:
        homes = self._surveyed(self.examples.judged)
        return self._judge(
            homes.actual, self.system.answer(homes.given, len(homes.actual), blanks_are_answers=True).table
        )

    @property
    def verdict(self) -> str:
        return self.judgement.verdict("that the rules did not see", "households", "kWh")

    @cached_property
    def headline(self) -> str:
        figures = self.figures
        counts, gaps = figures["outcome"].value_counts(), figures["gap_kwh"][figures["outcome"] == Outcome.SAVE]
        too_little = counts.get(Outcome.TOO_LITTLE, 0) + counts.get(Outcome.COLD, 0)
        by = f", typically by {amount(gaps.median())} kWh" if len(gaps) else ""
        return (
            f"Of {self.survey.rows:,} households, {len(gaps):,} are above their target{by}. "
            f"{counts.get(Outcome.SUPPORT, 0):,} are referred for support, and {too_little:,} use too little to cut."
        )

    @property
    def findings(self) -> tuple[Finding, ...]:
        names = tuple(change.question.name for change in self.changes)
        titles = listing(list(map(self.survey.title, names)))
        about = f"Advice may touch {titles}." if names else "No question looks changeable: name some for advice."
        findings = [*self.needs.findings, self.judge.whole.prices.finding, Finding("changeable", about, names)]
        if not any(marked[-1] for marked in self._elderly.values()) and any(change.comfort for change in self.changes):
            findings.append(Finding("no-age", "No column gives ages, so nobody is advised to heat or cool less."))
        return tuple(one for one in findings if one.code not in ("low-income", "no-income"))

    @property
    def asked(self) -> list[Column]:
        """The questions whose answers can change a recommendation: the rules' first."""
        changeable = [change.question.name for change in self.changes if change.share.any()]
        names = dict.fromkeys([*self.system.columns, *changeable, *self.needs.min_safe_settings])
        return [self.survey.columns[name] for name in names]

    def household(self, household_id: object) -> Recommendation:
        return self.household_at(int(self.survey.rows_of(household_id)[0]))

    def household_at(self, row: int) -> Recommendation:
        homes = self._surveyed(np.array([row]))
        return self._one(homes, self._answers(homes))

    def typed(
        self, answers: Mapping[str, object], kwh: float | None = None, support: bool = False, under_65: bool = False
    ) -> Recommendation:
        """For a household outside the survey. Heating and cooling are advised on only if it is known to be under 65."""
        others = Others.of_answers(answers, self.survey, kwh)
        homes, answers_by_rules = self._answer_others(others, self.judge.judge(others))
        elderly = self._may_be_elderly(others.given, np.array([not under_65]))
        return self._one(replace(homes, support=homes.support | support, may_be_elderly=elderly), answers_by_rules)

    def for_others(self, others: Others, judged: Sequence[Judged]) -> pd.DataFrame:
        return self._figures(*self._answer_others(others, judged))

    def apply(self, source: Source, decimal: DecimalMark | None = None, encoding: str | None = None) -> Applied:
        """Recommend for each row of another file with the survey's column names."""
        other = read_source(source, encoding)
        others, findings = Others.in_table(other, self.survey, decimal)
        if not any(one.name in others.given for one in self.questions):
            raise InputError(
                "unknown-column", f"The other file has none of {listing([one.name for one in self.asked])}."
            )
        homes, answers = self._answer_others(others, self.judge.judge(others))
        figures = self._figures(homes, answers)
        table, same = figures.assign(advice=self._sentences(homes, figures)), others.unchanged
        if same.any():
            table.loc[same] = self.table.iloc[others.known[same], 1:].to_numpy()
        judgement = None if np.isnan(homes.actual).all() else self._judge(homes.actual, answers)
        if (others.known < 0).any():
            findings += self.lacking_support(others.find_answered_by_new())
        return Applied(pd.DataFrame({"id": others.ids}).join(table), judgement, (*other.findings, *findings))

    def lacking_support(self, answered: Collection[str]) -> list[Finding]:
        """`answered` names the columns that any new household of a file answers."""
        lacking = [name for name, text in self.needs.support_answers.items() if text and name not in answered]
        message = f"The other file lacks {listing(lacking, 4)}, so ask about hardship before giving its advice."
        return [Finding("no-support-columns", message, tuple(lacking), warning=True)] * bool(lacking)

    def judge_masked(self, rows: Ints, missing: Flags) -> Judgement:
        """The accuracy on the survey's `rows`, without the answers in `missing` (rows by questions)."""
        others = Others.surveyed(self.survey, [*self.questions, *self.survey.having(Role.CONSUMPTION)]).at(rows)
        homes, answers = self._answer_others(others, self.judge.judge(others, missing))
        return self._judge(homes.actual, self._figures(homes, answers))

    @cached_property
    def _elderly(self) -> dict[str, Flags]:
        return elderly_answers(self.survey.columns.values())

    @cached_property
    def _unedited(self) -> RuleSystem:
        return self.system.edited(RuleEdits())

    def _may_be_elderly(self, given: Mapping[str, Aligned], untold: Flags) -> Flags:
        told = {name: marked for name, marked in self._elderly.items() if name in given}
        unknown = untold & (not any(marked[-1] for marked in told.values()))
        possible: Flags = np.any(
            [unknown, *(marked[given[name].column.codes] for name, marked in told.items())], axis=0
        )
        return possible

    def _surveyed(self, rows: Ints) -> Advisees:
        scores = self.judge.whole.scores
        names = {*(question.name for question in self.questions), *self._elderly}
        columns = answers_of(map(self.survey.columns.__getitem__, names), rows)
        given = {column.name: Aligned.of(column) for column in columns}
        return Advisees(
            given=given,
            actual=scores.actual[rows],
            expected=scores.expected[rows],
            least=scores.low[rows],
            most=scores.high[rows],
            price_per_kwh=self.judge.whole.prices.per_kwh[rows],
            support=self.needs.support[rows],
            cold=self.needs.cold[rows],
            may_be_elderly=self._may_be_elderly(given, np.ones(len(rows), bool)),
            doubtful=scores.folds.of_row[rows] < 0,
            folds=scores.folds.of_row[rows],
        )

    def _answer_others(self, others: Others, judged: Sequence[Judged]) -> tuple[Advisees, pd.DataFrame]:
        """Where the rules need a missing answer, the figures are quantiles of the use expected from the others."""
        homes = self._others(others, judged)
        answers = self._answers(homes)
        is_undecided = (answers["typical"].isna() & ~answers["note"].str.contains(NO_RULE, regex=False)).to_numpy()
        incomes = [column.name for column in self.survey.having(Role.INCOME)]
        step = self.system.resolution
        for batch in judged:
            is_estimated = is_undecided[batch.rows] & batch.missing.any(axis=1)
            # Income is in no rule, so that a poorer home never gets a lower target; nor is it here.
            scores = self.judge.rescore_without(batch, is_estimated, incomes) if is_estimated.any() else None
            if isinstance(scores, ExpectedUse):
                target = np.round(scores.estimate_lower_quantile(_TARGET_QUANTILE)[is_estimated] / step) * step
                rows = pd.Index(batch.rows[is_estimated])
                answers.loc[rows, "typical"] = (np.round(scores.median[is_estimated] / step) * step).round(9)
                answers.loc[rows, "target"] = target.round(9)
                answers.loc[rows, "note"] = ESTIMATED
        return homes, answers

    def _others(self, others: Others, judged: Sequence[Judged]) -> Advisees:
        expected, least, most = np.full((3, len(others)), np.nan)
        folds = np.full(len(others), -1)
        names = [question.name for question in self.questions]
        is_missing = {name: np.ones(len(others), bool) for name in self._rule_inputs}
        for batch in judged:
            expected[batch.rows] = batch.own.scores.expected
            least[batch.rows] = batch.own.scores.low
            most[batch.rows] = batch.own.scores.high
            folds[batch.rows] = batch.own.scores.folds.of_row
            for name, marked in is_missing.items():
                marked[batch.rows] = batch.missing[:, names.index(name)]
        # The rules read a blank as an answer unless it is marked as unseen.
        given = dict(others.given)
        for name, marked in is_missing.items():
            aligned = given.get(name) or Aligned.blank(self.survey.columns[name], len(others))
            column = replace(aligned.column, codes=np.where(marked, -1, aligned.column.codes))
            given[name] = Aligned(column, aligned.numbers, aligned.unseen | marked)
        return Advisees(
            given=given,
            actual=others.kwh,
            expected=expected,
            least=least,
            most=most,
            price_per_kwh=np.full(len(others), np.median(self.judge.whole.prices.per_kwh)),
            support=self.needs.mark_support(others.given, len(others)),
            cold=self.needs.mark_cold(others.given, len(others)),
            may_be_elderly=self._may_be_elderly(others.given, np.ones(len(others), bool)),
            doubtful=np.isnan(expected),
            folds=folds,
        )

    @cached_property
    def _rule_inputs(self) -> set[str]:
        return {name for system in (self.system, *self.fold_systems) for name in system.columns}

    def _answers(self, homes: Advisees) -> pd.DataFrame:
        """An edit is the user's own word, so where one changes the listed rules' answer, that answer stands."""
        rows, amounts = len(homes.actual), ["typical", "target"]
        table = self.system.answer(homes.given, rows, blanks_are_answers=True).table.assign(listed=True)
        edited: Flags = np.zeros(rows, bool)
        if self.system.edits != RuleEdits():
            before = self._unedited.answer(homes.given, rows, blanks_are_answers=True).table
            edited[:] = ~np.isclose(table[amounts], before[amounts], equal_nan=True).all(axis=1)
        # The listed rules are those of fold 0.
        for fold, system in enumerate(self.fold_systems[1:], start=1):
            if len(some := np.flatnonzero((homes.folds == fold) & ~edited)):
                given = {name: homes.given[name].at(some) for name in system.columns}
                answers = system.answer(given, len(some), blanks_are_answers=True).table.assign(listed=False)
                table.iloc[some] = answers.set_axis(some)
        return table

    def _figures(self, homes: Advisees, answers: pd.DataFrame) -> pd.DataFrame:
        return figures_for(homes, answers, self.system.resolution)

    def _sentences(self, homes: Advisees, figures: pd.DataFrame) -> list[str]:
        return [" ".join(one) for one in sentences_for(homes, figures, self.changes, self.judge.whole.prices)]

    def _one(self, homes: Advisees, answers: pd.DataFrame) -> Recommendation:
        figures, listed = figures_for(homes, answers, self.system.resolution), bool(answers["listed"][0])
        (sentence, *changes), row = (
            sentences_for(homes, figures, self.changes, self.judge.whole.prices)[0],
            figures.iloc[0],
        )
        amounts = (float(row[name]) for name in ("actual", "typical", "target", "gap_kwh", "gap_cost"))
        actual, typical, target, gap_kwh, gap_cost = amounts
        system = self.system if listed else self.fold_systems[homes.folds[0]]
        simulation, outcome = system.simulate(homes.given, blanks_are_answers=True), Outcome(row["outcome"])
        if row["note"] == ESTIMATED:
            estimate = answers.iloc[0]
            simulation = replace(simulation, typical=estimate["typical"], target=estimate["target"], note=ESTIMATED)
        return Recommendation(
            outcome, sentence, tuple(changes), actual, typical, target, gap_kwh, gap_cost, simulation, listed
        )

    def _judge(self, actual: Floats, answers: pd.DataFrame) -> Judgement:
        return judge(actual, answers, {"One median": float(np.median(self.examples.amounts[self.examples.learners]))})
