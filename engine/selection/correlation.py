"""Pearson's and Spearman's correlation of each question with the outcome."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from engine.arrays import Floats, Ints, mid_ranks
from engine.problems import Finding, listing
from engine.selection.encoding import MOST_BINS, quantile_bins
from engine.selection.filters import Filter
from engine.selection.households import Households


@dataclass(frozen=True)
class Pearson(Filter):
    """The linear filter of Wang and others 2018, section 4.1.1, with a significance test for its fixed cut-off.

    Answers with no order are never numbered: they get the correlation ratio, and the F test of their means.
    Blanks beside ordered answers are one more such mean, so `strength` is then a multiple correlation.
    """

    name = "pearson"
    title = "Pearson"
    summary = "Keeps the questions that rise or fall in a straight line with the outcome. It is blind to a U-shape."
    strength = ("strength", "Correlation, without its sign")

    def scores(self, values: Floats) -> Floats:
        return values

    def tests(self, households: Households, seed: int) -> pd.DataFrame:
        (households, amounts), rows = households.measured(), []
        outcome = self.scores(amounts)
        for question in households.questions:
            bins = quantile_bins(question, MOST_BINS)
            groups, explained, sign, count = bins(question), 0.0, np.nan, len(outcome)
            if bins.steps >= 2:
                values = question.values
                known = ~np.isnan(values)
                trend, among = self.scores(values[known]), outcome[known]
                sign = _correlation(trend, among if known.all() else self.scores(amounts[known]))
                variance_share = float(len(among) * among.var() / (count * outcome.var() or 1))
                explained = _correlation(trend, among) ** 2 * variance_share
                # Blanks too rare for a bin of their own stay with those who answered.
                groups = groups.clip(bins.steps - 1) - (bins.steps - 1)
            freedom = len(bins) - 1 - max(0, bins.steps - 2)
            if groups.any():
                explained = min(1, explained + _between_groups(groups, outcome))
            spare = count - 1 - freedom
            statistic = explained / max(freedom, 1) * spare / max(1 - explained, 1e-300)
            p_value = float(fdtrc(freedom, spare, statistic)) if freedom and spare > 0 else 1.0
            rows.append((question.name, np.sqrt(explained), sign, p_value))
        table = pd.DataFrame(rows, columns=["question", "strength", "correlation", "p_value"])
        return table.sort_values("strength", ascending=False, kind="stable", ignore_index=True)

    def notes(self, table: pd.DataFrame) -> list[Finding]:
        unordered = tuple(table["question"][table["correlation"].isna()])
        message = f"Used the correlation ratio for {listing(unordered)}, whose answers have no order."
        return [Finding("correlation-ratio", message, unordered)] if unordered else []


@dataclass(frozen=True)
class Spearman(Pearson):
    name = "spearman"
    title = "Spearman"
    summary = "Keeps the questions whose ranks rise or fall with the outcome's. It is blind to a U-shape."

    def scores(self, values: Floats) -> Floats:
        return mid_ranks(pd.factorize(values, sort=True)[0])


def _correlation(one: Floats, other: Floats) -> float:
    one, other = one - one.mean(), other - other.mean()
    return float(np.clip(one @ other / (np.sqrt((one @ one) * (other @ other)) or 1), -1, 1))


def _between_groups(groups: Ints, outcome: Floats) -> float:
    centred = outcome - outcome.mean()
    between = (np.bincount(groups, centred) ** 2 / np.bincount(groups).clip(1)).sum()
    return float(min(1, between / (centred @ centred or 1)))
