"""Which of a household's answers are missing, decided from its own row and the survey alone."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Flags, Floats
from engine.intake.column import Column
from engine.intake.order import is_non_answer
from engine.intake.others import Others

MIN_SURVEY_BLANKS = 30  # with fewer, the models have not learnt what a blank in that field means
RATE_OFFSET = 0.02  # bounds the weight of a field that the survey never has blank
MAX_EXCESS_BLANK_RATE = 0.1  # above this, too many of a row's blanks would be misread as answers
MAX_NON_ANSWER_RATE = 0.5


def find_missing(others: Others, fields: Sequence[Column]) -> Flags:
    """Return rows by `fields`: True where a model must not read the cell as an answer.

    A questionnaire that branches leaves blanks that are answers. A blank counts as one if its row has few more blanks
    than the survey's rows, and the survey's blank rate in its field explains it better than that excess does. An absent
    column is all blanks, and an unseen answer is always missing.
    """
    blank = np.ones((len(fields), len(others)), bool)
    unseen = np.zeros_like(blank)
    non_answer = np.zeros_like(blank)
    non_answer_rates = np.zeros(len(fields))
    for index, field in enumerate(fields):
        is_non_answer_level = _mark_non_answers(field)
        non_answer_rates[index] = field.counts[is_non_answer_level[:-1]].sum() / len(field.codes)
        if given := others.given.get(field.name):
            blank[index] = given.column.codes < 0
            unseen[index] = given.unseen
            if is_non_answer_level.any():
                non_answer[index] = is_non_answer_level.take(given.column.codes)

    blank_counts = np.array([field.missing for field in fields])
    blank_rates = blank_counts / others.survey.rows
    excess_rates = _estimate_excess_rates(blank, blank_rates)
    for index in np.flatnonzero(blank_counts >= MIN_SURVEY_BLANKS).tolist():
        is_unexplained = (1 - blank_rates[index]) * excess_rates > blank_rates[index]
        blank[index] &= is_unexplained | (excess_rates > MAX_EXCESS_BLANK_RATE)
    # "Not applicable" to most questions stands for a shorter questionnaire.
    non_answer &= _estimate_excess_rates(non_answer, non_answer_rates) > MAX_NON_ANSWER_RATE
    missing: Flags = (blank | unseen | non_answer).T
    return missing


def _estimate_excess_rates(marked: Flags, survey_rates: Floats) -> Floats:
    """Return each row's q in P(marked) = rate + (1 - rate) q, by weighted moments. `marked` is fields by rows."""
    weights = 1 / (survey_rates + RATE_OFFSET)
    totals = sum_weights(marked.T, weights)
    rates: Floats = (totals - weights @ survey_rates) / max(float(weights @ (1 - survey_rates)), 1e-9)
    return rates


def sum_weights(marked: Flags, weights: Floats) -> Floats:
    """Return `marked @ weights`, summed in an order that does not depend on the other rows."""
    totals = np.zeros(len(marked))
    for index in np.flatnonzero(marked.any(axis=0)):
        totals += weights[index] * marked[:, index]
    return totals


def _mark_non_answers(field: Column) -> Flags:
    """Mark levels such as "not applicable". The last element stands for a blank."""
    marked = np.zeros(field.level_count + 1, bool)
    for level in range(len(field.scale), field.level_count):
        marked[level] = is_non_answer(field.spoken(level))
    return marked
