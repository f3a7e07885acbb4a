"""Answers as models see them. Bins and scales come from the training households alone, and nothing is imputed."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Floats, Ints
from engine.intake.column import NO_ANSWER, Column
from engine.problems import listing

RARE = 5
MOST_BINS = 24
LOGIT_BINS = 10
# Prior spreads, in log-odds: of the trend over one standard deviation of a question's bins, of all the bends
# around that trend together, and of an unordered answer.
_TREND, _BENDS, _ANSWER = 1.0, 0.5, 0.6


@dataclass(frozen=True, eq=False)
class Bins:
    """`of_level` maps a column's levels, and last of all "no answer", to bins. The first `steps` are in order."""

    of_level: Ints
    steps: int

    def __len__(self) -> int:
        return int(self.of_level.max()) + 1

    def __call__(self, question: Column) -> Ints:
        return self.of_level.take(question.codes)

    def names(self, question: Column) -> list[str]:
        """Each bin's answers in words, such as "3 to 8" or "Coal or Wood"."""
        given, names = np.flatnonzero(np.append(question.counts, question.missing)), []
        for one in range(len(self)):
            levels = given[self.of_level[given] == one].tolist()
            on_scale = [level for level in levels if level < len(question.scale)]
            ends = dict.fromkeys(question.label(level) for level in on_scale[:1] + on_scale[-1:])
            others = [
                question.label(level) if level < question.level_count else NO_ANSWER
                for level in levels[len(on_scale) :]
            ]
            names.append(listing([" to ".join(ends)] * bool(ends) + others, 3, "or"))
        return names


def quantile_bins(question: Column, most: int, fewest: int = RARE) -> Bins:
    """Give each value its own bin if there are at most `most`, or else cut at quantiles."""
    counts = question.counts[: len(question.scale)]
    if np.count_nonzero(counts) <= most:
        return bins_from(question, np.arange(len(counts)), fewest)
    middle = (np.cumsum(counts) - counts / 2) / counts.sum()
    return bins_from(question, np.minimum(middle * most, most - 1).astype(int), fewest)


def bins_from(question: Column, groups: Ints, fewest: int = RARE) -> Bins:
    """Make bins from ascending groups of a question's ordered levels, and from its unordered ones.

    A group of fewer than `fewest` households joins its neighbour. Unordered answers that rare are pooled, and if the
    pool is as rare it joins the commonest bin, as do answers that no training household gave.
    """
    ordered = len(question.scale)
    counts = np.append(question.counts, question.missing)
    step_of_group, steps, waiting = [], 0, 0.0
    for size in np.bincount(groups, counts[:ordered]).tolist() if ordered else []:
        step_of_group.append(steps)
        waiting += size
        if waiting >= fewest:
            steps, waiting = steps + 1, 0
    of_level = np.full(len(counts), -1)
    of_level[:ordered] = np.minimum(step_of_group, steps - 1)[groups] if ordered else []

    common = ordered + np.flatnonzero(counts[ordered:] >= fewest)[:200]
    of_level[common] = steps + np.arange(len(common))
    rare = of_level < 0
    if counts[rare].sum() >= fewest or rare.all():
        of_level[rare] = steps + len(common)
    else:
        of_level[rare] = np.bincount(of_level[~rare], counts[~rare]).argmax()
    return Bins(of_level.astype(np.uint8), steps)


class LogitCoding:
    """Each question as a block of logit inputs: a trend and a step at every bin, or a dummy for every answer.

    The steps let the model see a U-shape. They are scaled down, so the ridge penalty keeps a curve straight unless
    the households show otherwise.
    """

    def __init__(self, questions: Sequence[Column]) -> None:
        self._bins = [quantile_bins(question, LOGIT_BINS) for question in questions]
        self._blocks = [_block(bins, question) for bins, question in zip(self._bins, questions, strict=True)]
        self.question_of_input: Ints = np.repeat(np.arange(len(questions)), [len(block) for block in self._blocks])

    def design(self, questions: Sequence[Column], households: int) -> Floats:
        """Return inputs by households."""
        design = np.empty((len(self.question_of_input), households), np.float32)
        starts = np.searchsorted(self.question_of_input, np.arange(len(questions)))
        for start, block, bins, question in zip(starts, self._blocks, self._bins, questions, strict=True):
            block.take(bins(question), axis=1, out=design[start : start + len(block)], mode="clip")
        return design


class AmountCoding(LogitCoding):
    """For predicting an amount. A long scale also gives its value, so that its top and bottom bins are not flat."""

    def __init__(self, questions: Sequence[Column]) -> None:
        super().__init__(questions)
        long = [place for place, question in enumerate(questions) if len(question.scale) > LOGIT_BINS]
        self._values = {place: _standard_values(questions[place]) for place in long}
        self.question_of_input = np.sort(np.append(self.question_of_input, long)).astype(int)

    def design(self, questions: Sequence[Column], households: int) -> Floats:
        design = super().design(questions, households)
        for place, table in self._values.items():
            design[np.searchsorted(self.question_of_input, place, "right") - 1] = table.take(questions[place].codes)
        return design


def _standard_values(question: Column) -> Floats:
    """Return each level's value, with the extremes pulled in, in standard deviations; 0 for a level that has none."""
    table, given = np.zeros(question.level_count + 1, np.float32), question.values[~np.isnan(question.values)]
    if len(given):
        ends = np.quantile(given, [0.005, 0.995], method="nearest")
        given = np.clip(given, *ends)
        table[: len(question.scale)] = (np.clip(question.scale, *ends) - given.mean()) / (given.std() or 1)
    return table


def _block(bins: Bins, question: Column) -> Floats:
    """Return inputs by bins: centred, and rotated to the fewest inputs, which leaves a ridge fit unchanged."""
    shares = np.bincount(bins(question), minlength=len(bins)) / len(question.codes)
    table = _ANSWER * np.eye(len(bins))
    table[: bins.steps] = 0
    if bins.steps > 1:
        step, weights = np.arange(bins.steps), shares[: bins.steps] / shares[: bins.steps].sum()
        trend = step - weights @ step
        bends = (step >= step[1:, None]) * _BENDS / np.sqrt(bins.steps - 1)
        table[0, : bins.steps] = _TREND * trend / np.sqrt(weights @ trend**2)
        table[1 : bins.steps, : bins.steps] = bends - (bends @ weights)[:, None]
    _, spreads, directions = np.linalg.svd(table - (table @ shares)[:, None])
    block: Floats = (spreads[:, None] * directions)[: max(1, len(bins) - 1)].astype(np.float32)
    return block


def uncorrelated_dummies(bins: Ints) -> Floats:
    """Return inputs by households that tell the bins apart, uncorrelated and each with mean 0 and variance 1."""
    roots = np.sqrt(np.bincount(bins) / len(bins))
    directions = np.linalg.svd(roots[None, roots > 0])[2][1:]
    table = np.zeros((len(directions), len(roots)), np.float32)
    table[:, roots > 0] = directions / roots[roots > 0]
    return table[:, bins]


def curve_inputs(question: Column, degree: int = 2) -> Floats:
    """Return inputs by households: a value and its square where answers have an order, and dummies for the rest."""
    bins, values = quantile_bins(question, MOST_BINS), question.values
    inputs = list(bins(question) == np.arange(max(1, bins.steps), len(bins))[:, None])
    if bins.steps > 1:
        trend = np.nan_to_num((values - np.nanmean(values)) / np.nanstd(values))
        inputs += [trend, trend**2][: min(degree, bins.steps - 1)]
    return np.array(inputs, np.float32).reshape(-1, len(values))


def tree_inputs(question: Column) -> Floats:
    """Return inputs by households: the bin's place where answers have an order, and dummies for the rest."""
    bins = quantile_bins(question, MOST_BINS)
    of_household = bins(question)
    if len(bins) <= 2:
        return of_household[None].astype(np.float32)
    dummies = of_household == np.arange(bins.steps, len(bins))[:, None]
    # The rest are sorted by size, so that the names of unordered answers cannot decide a tie between splits.
    dummies = dummies[np.lexsort((dummies.argmax(axis=1), dummies.sum(axis=1)))]
    places = [np.where(of_household < bins.steps, of_household, -1.0)] * bool(bins.steps)
    return np.vstack([*places, dummies], dtype=np.float32)


def similarity_points(questions: Sequence[Column]) -> Floats:
    """Return questions by households: ordered answers scaled to run from 0 to 1, and others at least 1 apart."""
    points = []
    for question in questions:
        place = 2.0 + np.arange(question.level_count + 1) - len(question.scale)
        given = question.scale[question.counts[: len(question.scale)] > 0]
        if len(given):
            place[: len(question.scale)] = (question.scale - given[0]) / (given[-1] - given[0] or 1)
        points.append(place[question.codes])
    return np.array(points, np.float32)
