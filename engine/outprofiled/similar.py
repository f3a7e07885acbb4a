"""The homes most like a household, by the answers that matter to its use."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Floats, Ints
from engine.intake.column import Column
from engine.outprofiled.expected import ExpectedUse
from engine.outprofiled.scores import Scores

FEWEST_SIMILAR, MOST_SIMILAR = 20, 100
EXPECTED_WITHIN = 0.2
_QUESTIONS = 30


def similar_homes(
    questions: Sequence[Column], scores: Scores, answers: Sequence[int], expected: float, same_household: Ints
) -> Ints:
    """Return their rows, nearest first, or none if there are too few to compare with.

    `answers` and `expected` are the household's own. With consumption, a similar home is also expected to use about as
    much, and uses more than nothing.
    """
    possible = scores.scored & ~np.isnan(expected)
    possible[same_household] = False
    if isinstance(scores, ExpectedUse):
        possible &= (np.abs(scores.expected - expected) <= EXPECTED_WITHIN * abs(expected)) & (
            scores.actual * np.sign(expected) > 0
        )
    rows = np.flatnonzero(possible)
    if len(rows) < FEWEST_SIMILAR:
        return rows[:0]
    distances = np.zeros(len(rows))
    for place in np.argsort(-scores.importance, kind="stable")[:_QUESTIONS].tolist():
        question = questions[place]
        distances += scores.importance[place] * _gaps(question, answers[place])[question.codes[rows]]
    count = int(np.clip(scores.scored.sum() // 20, FEWEST_SIMILAR, MOST_SIMILAR))
    return rows[np.argsort(distances, kind="stable")[:count]]


def _gaps(question: Column, own: int) -> Floats:
    """Return how far each level is from this one: 1 for another answer, or less for a near one on a scale."""
    gaps, steps = np.full(question.level_count + 1, float(own >= 0)), len(question.scale)
    if 0 <= own < steps:
        counts = question.counts[:steps]
        ranks = (np.cumsum(counts) - counts / 2) / counts.sum()
        gaps[:steps] = 2 * np.abs(ranks - ranks[own])
    gaps[own] = 0
    return gaps
