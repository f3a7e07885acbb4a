"""Say why a household stands out, in words that can be read to it and that accuse no one."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from engine.arrays import Floats, Ints
from engine.circumstances.needs import Needs
from engine.circumstances.prices import Prices
from engine.intake.alignment import Aligned
from engine.intake.column import Column
from engine.outprofiled.expected import ExpectedUse
from engine.outprofiled.rules import SUGGESTS, RuleBook
from engine.outprofiled.scores import Scores
from engine.problems import amount, as_read, counted, listing

_MOST_NAMED = 3
# An answer that moves the expectation less than this share of what the strongest does is not worth naming.
_WORTH_NAMING = 0.2


class Mark(StrEnum):
    SAVING = "saving"
    SUPPORT = "support"
    HIDDEN_HARDSHIP = "possible hidden hardship"
    CHECK = "check"


_ADVICE = {
    Mark.SAVING: "There may be room to save, or a use that the survey did not ask about.",
    Mark.SUPPORT: "It reports hardship or a medical need: offer support, not saving advice.",
    Mark.HIDDEN_HARDSHIP: "With a low income this may be hidden hardship: ask whether the home is warm enough.",
    Mark.CHECK: "It may be a cold home or an empty one, or have solar panels or a meter fault.",
}
_COLD_DESPITE_HIGH_USE = (
    "It heats to less than 18 °C (64 °F) by day, so it should not cut. Ask whether the home is warm enough, "
    "and about draughts, faults or a use that the survey missed."
)
_MAY_BE_COLD = " Using so little, it may be going without: ask whether the home is warm enough."


@dataclass(frozen=True, eq=False)
class Explainer:
    questions: Sequence[Column]
    scores: Scores
    profile_names: Sequence[str]
    rules: RuleBook
    needs: Needs
    prices: Prices
    months_estimated: Ints
    given: Mapping[str, Aligned] = field(default_factory=dict)

    def mark(self, row: int) -> Mark:
        return Mark(self.marks(np.array([row]))[0])

    def marks(self, rows: Ints) -> Any:
        cases = {
            Mark.SUPPORT: self.needs.support[rows],
            Mark.SAVING: (self.scores.side[rows] > 0) & ~self.needs.cold[rows],
            Mark.HIDDEN_HARDSHIP: (self.scores.side[rows] <= 0) & self.needs.low_income[rows],
        }
        return np.select(list(cases.values()), list(map(str, cases)), str(Mark.CHECK))

    def figures(self, rows: Ints) -> dict[str, Floats]:
        """Some households' outcomes beside what is expected: in kWh, or else as profiles' names."""
        scores, names = self.scores, np.array([*self.profile_names, None])

        def shown(values: Floats) -> Floats:
            return values if isinstance(scores, ExpectedUse) else names[np.nan_to_num(values, nan=-1).astype(int)]

        outcomes = {name: shown(getattr(scores, name)[rows]) for name in ("actual", "expected", "low", "high")}
        return outcomes | {"score": scores.score[rows]}

    def reasons(self, rows: Ints, flagged: bool) -> list[list[str]]:
        """Return each household's sentences. Only a flagged one is given advice."""
        return [
            list(
                filter(
                    None, [self.standing(row), self.advice(row) * flagged, self._rules(row), self.movers(row, pulls)]
                )
            )
            for row, pulls in zip(rows.tolist(), self.scores.pulls(self.questions, rows), strict=True)
        ]

    def standing(self, row: int) -> str:
        """How the household compares with what is expected of it, or why that cannot be said."""
        scores = self.scores
        if scores.folds.of_row[row] < 0:
            answered = sum(question.codes[row] >= 0 for question in self.questions)
            return f"Not scored: it answered only {answered} of the {len(self.questions)} questions."
        if isinstance(scores, ExpectedUse):
            return self._use(row)
        likeliest = self.profile_names[int(scores.expected[row])]
        if not scores.scored[row]:
            return f"Not scored: it has no profile. Its answers point to {likeliest}."
        chance = np.exp(-scores.score[row])
        share = f"about {chance:.0%}" if chance >= 0.01 else "under 1%"
        suggested = f"though its answers point to {likeliest}" if scores.side[row] else "as its answers suggest"
        own = self.profile_names[int(scores.actual[row])]
        return f"It is in the profile {own}, {suggested}; {share} of homes with such answers are."

    def _use(self, row: int) -> str:
        scores = self.scores
        actual, expected, side = scores.actual[row], scores.expected[row], scores.side[row]
        span = f"{amount(scores.low[row])} to {amount(scores.high[row])}"
        usual = f"homes with such answers use about {amount(expected)} ({span})"
        if np.isnan(actual):
            return f"Not scored: its consumption is missing. In kWh, {usual}."
        blank = int(self.months_estimated[row])
        opening = f"With {counted(blank, 'missing month')} estimated, it" if blank else "It"
        uses = f"{opening} uses {as_read(actual)} kWh, and {usual}"
        if not side:
            return f"{uses}, so it is in the usual range."
        cost = (actual - expected) * self.prices.per_kwh[row]
        priced = f", costing about {self.prices.money(cost)}" if side > 0 and cost > 0 else ""
        return f"{uses}: {amount(abs(actual - expected))} kWh {'more' if side > 0 else 'less'}{priced}."

    def advice(self, row: int) -> str:
        mark, actual = self.mark(row), self.scores.actual[row]
        if mark is Mark.CHECK and self.scores.side[row] > 0:
            return _COLD_DESPITE_HIGH_USE
        if not isinstance(self.scores, ExpectedUse) or actual > 0:
            return _ADVICE[mark] + _MAY_BE_COLD * int(mark is Mark.SUPPORT and self.scores.side[row] < 0)
        cause = (
            "No use is recorded: the home may be empty or cut off, or its meter faulty."
            if actual == 0
            else "It exports more than it draws, as with solar panels, or its meter is faulty."
        )
        return cause if mark is Mark.CHECK else f"{cause} {_ADVICE[mark]}"

    def _rules(self, row: int) -> str:
        side = int(self.scores.side[row])
        broken = sorted(
            (one for one in self.rules.rules if one.side == side and one.breaking[row]), key=lambda one: one.share
        )
        if not broken:
            return ""
        names = dict.fromkeys(one.rule.question for one in broken)
        answers = [f"{one.title} ({one.answer(row)})" for name in names for one in self.questions if one.name == name]
        usual = f"Answers more usual in {SUGGESTS[side]} than {broken[0].rule.profile}"
        return f"{usual}: {listing(answers, _MOST_NAMED + 1)}." if answers else ""

    def movers(self, row: int, pulls: Floats, unnamed: Collection[str] = ()) -> str:
        strength = np.abs(pulls) * [one.codes[row] >= 0 and one.name not in unnamed for one in self.questions]
        strongest = np.argsort(-strength, kind="stable")[:_MOST_NAMED]
        in_kwh, named = isinstance(self.scores, ExpectedUse), defaultdict(list)
        for place in strongest[strength[strongest] > _WORTH_NAMING * strength.max()].tolist():
            question, size = self.questions[place], f": {amount(strength[place], 2)} kWh" * in_kwh
            named["raised" if pulls[place] > 0 else "lowered"].append(
                f"{question.title} ({self.given.get(question.name, question).answer(row)}{size})"
            )
        moves = ", and ".join(f"{way} by {listing(answers)}" for way, answers in named.items())
        return f"Its expected {'use' if in_kwh else 'profile'} is {moves}." if named else ""
