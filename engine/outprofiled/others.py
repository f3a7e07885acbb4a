"""Judge households from another file, or typed in, each on the answers that it gives."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.intake.answers import having_answers
from engine.intake.column import Role
from engine.intake.others import Others
from engine.outprofiled.reasons import Explainer
from engine.outprofiled.rules import RuleBook
from engine.outprofiled.scores import Scores
from engine.outprofiled.settings import FlagSettings
from engine.selection.missing import find_missing


@dataclass(frozen=True, eq=False)
class Judged:
    """Some other households, at `rows` among them all. `missing` is those rows by questions."""

    rows: Ints
    own: Explainer
    flagged: Flags
    missing: Flags
    whole: Explainer

    @cached_property
    def peers(self) -> Explainer:
        """The survey's households, judged without the questions that none of these households answered."""
        scores = self.whole.scores
        pattern = self.missing.all(axis=0)
        if not scores.partial.find_partial_rows(pattern[None])[0]:
            return self.whole

        def judge_survey() -> Scores:
            missing = np.outer(scores.folds.of_row >= 0, pattern)
            return scores.for_others(self.whole.questions, scores.actual, scores.folds.of_row, missing)

        return replace(self.whole, scores=scores.partial.cache.get(("peers", pattern.tobytes()), judge_survey))


@dataclass(frozen=True, eq=False)
class Judge:
    whole: Explainer
    settings: FlagSettings

    def find_missing(self, others: Others) -> Flags:
        """Return rows by questions. A household that the survey scored has its blanks read as they were there."""
        missing = find_missing(others, self.whole.questions)
        missing[others.of_survey(self.whole.scores.folds.of_row, -1) >= 0] = False
        return missing

    def judge(self, others: Others, missing: Flags | None = None) -> list[Judged]:
        """Return one `Judged` for the rows that answer any question, or none if no row does.

        A surveyed id gets the model that did not see it. `missing` is rows by questions, by default `find_missing`'s.
        """
        folds = others.of_survey(self.whole.scores.folds.of_row, -1)
        missing = self.find_missing(others) if missing is None else missing
        has_answer = np.zeros(len(others), bool)
        for index, question in enumerate(self.whole.questions):
            if given := others.given.get(question.name):
                has_answer |= (given.column.codes >= 0) & ~missing[:, index]
        if not len(rows := np.flatnonzero(has_answer)):
            return []
        if len(rows) < len(others):
            missing = missing[rows]
        return [self._judge_rows(others.at(rows), rows, folds[rows].clip(0), missing)]

    def rescore_without(self, judged: Judged, is_selected: Flags, names: Collection[str]) -> Scores:
        """Score the rows of `judged` that `is_selected` marks as if they had not answered the questions in `names`."""
        scores = judged.own.scores
        missing = judged.missing | [question.name in names for question in self.whole.questions]
        missing &= is_selected[:, None]
        folds = np.where(is_selected, scores.folds.of_row, -1)
        return self.whole.scores.for_others(judged.own.questions, scores.actual, folds, missing)

    def _compute_thresholds(self, loss: Floats | None) -> Floats | float:
        """Return the score from which a household is flagged.

        With every answer it is the lowest on the survey's own list. Otherwise it is the score that flags the same share
        of masked households of similar `loss`.
        """
        scores = self.whole.scores
        listed = scores.ranked[: self.settings.wanted(int(scores.scored.sum()))]
        threshold = float(scores.score[listed].min(initial=np.inf))
        if loss is None or not loss.any() or not len(listed):
            return threshold
        quantile = 1 - len(listed) / scores.scored.sum()
        sample_scores = scores.partial.cache.get("calibration scores", scores.compute_calibration_scores)
        thresholds = scores.partial.get_calibration_sample().interpolate(
            loss, lambda indices: float(np.quantile(sample_scores[indices], quantile)), at_zero=threshold
        )
        return np.where(loss > 0, thresholds, threshold)

    def _judge_rows(self, others: Others, rows: Ints, folds: Ints, missing: Flags) -> Judged:
        peers = self.whole
        survey, questions, needs = others.survey, others.answers(peers.questions), peers.needs
        profile = others.answers(survey.having(Role.PROFILE))
        labels = peers.scores.outcome_of(others.kwh, profile[0] if profile else None)
        scores = peers.scores.for_others(questions, labels, folds, missing)
        incomes = others.answers(survey.having(Role.INCOME))
        low_income = having_answers(incomes[0], needs.low_levels) if incomes else np.zeros(len(others), bool)
        own = replace(
            peers,
            questions=questions,
            scores=scores,
            rules=RuleBook((), ()),
            needs=replace(
                needs,
                support=needs.mark_support(others.given, len(others)),
                cold=needs.mark_cold(others.given, len(others)),
                low_income=low_income,
            ),
            prices=replace(peers.prices, per_kwh=np.full(len(others), np.median(peers.prices.per_kwh))),
            months_estimated=np.zeros(len(others), int),
            given=others.given,
        )
        flagged = (scores.side != 0) & (scores.score >= self._compute_thresholds(scores.loss))
        return Judged(rows=rows, own=own, flagged=flagged, missing=missing, whole=peers)
