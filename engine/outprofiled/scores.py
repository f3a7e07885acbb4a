"""What the two ways of judging households have in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.intake.column import Column
from engine.outprofiled.folds import Folds
from engine.outprofiled.partial import PartialPredictor

COVERAGE = 0.9


@dataclass(frozen=True, eq=False)
class Scores(ABC):
    """Each household's outcome, in kWh or as a profile's place, beside what its answers suggest. NaN is unknown.

    `score` is larger the more unusual the household. `side` is 1 above what is expected of it, -1 below, and 0 for
    one that is too ordinary to flag. `importance` weighs the questions.

    For households from elsewhere, `missing` is rows by questions, and all False in a row that the full model judged.
    `loss` is the share of the explained variance that those missing answers remove.
    """

    folds: Folds
    actual: Floats
    expected: Floats
    low: Floats
    high: Floats
    score: Floats
    side: Ints
    importance: Floats
    partial: PartialPredictor = field(kw_only=True)
    missing: Flags | None = field(default=None, kw_only=True)
    loss: Floats | None = field(default=None, kw_only=True)

    @cached_property
    def scored(self) -> Flags:
        return ~np.isnan(self.score)

    @cached_property
    def ranked(self) -> Ints:
        """The rows that could be flagged, most unusual first."""
        rows = np.flatnonzero(self.side)
        return rows[np.argsort(-self.score[rows], kind="stable")]

    @abstractmethod
    def outcome_of(self, kwh: Floats, profile: Column | None) -> Floats:
        """Return other households' outcomes as `actual` has them."""

    @abstractmethod
    def for_others(self, questions: Sequence[Column], actual: Floats, folds: Ints, missing: Flags) -> Scores:
        """Judge other households, each by the model of the fold given. `missing` is rows by questions."""

    @abstractmethod
    def compute_calibration_scores(self) -> Floats:
        """Return the score of each household of the calibration sample, or 0 where it could not be flagged."""

    def pulls(self, questions: Sequence[Column], rows: Ints) -> Floats:
        """Return rows by questions: how far each answer raises or lowers what is expected of the household."""
        if self.missing is None or not (is_partial := self.missing[rows].any(axis=1)).any():
            return self._compute_full_pulls(questions, rows)
        pulls = np.zeros((len(rows), len(questions)))
        pulls[~is_partial] = self._compute_full_pulls(questions, rows[~is_partial])
        rows = rows[is_partial]
        prediction = self.partial.predict(questions, rows, self.missing[rows], self.folds.of_row[rows], explain=True)
        pulls[is_partial] = self._scale_contributions(prediction.contributions, rows)
        return pulls

    @abstractmethod
    def _compute_full_pulls(self, questions: Sequence[Column], rows: Ints) -> Floats:
        """Return `pulls` for rows that the full model judged."""

    @abstractmethod
    def _scale_contributions(self, contributions: Floats, rows: Ints) -> Floats:
        """Convert contributions to the model's last output into the unit of `pulls`."""

    @property
    @abstractmethod
    def accuracy(self) -> pd.DataFrame:
        """Rows of `measure`, `model` and `baseline`, on households that the models did not see."""

    @property
    @abstractmethod
    def verdict(self) -> str:
        """The accuracy in a sentence."""
