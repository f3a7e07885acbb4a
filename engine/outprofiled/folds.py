"""Deal households into folds, so that each is judged by a model that never saw it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.intake.column import Column
from engine.intake.survey import FEWEST_HOUSEHOLDS
from engine.problems import Finding, InputError
from engine.selection.households import MOST_HOUSEHOLDS, first_rows

FOLDS = 5
ROWS_AT_ONCE = 4_000
BLAS_ROW_MULTIPLE = 32


@dataclass(frozen=True, eq=False)
class Folds:
    """`of_row` is -1 for a household that answered too little to be judged. `learners` are in random order."""

    of_row: Ints
    learners: Ints
    findings: tuple[Finding, ...]

    def training(self, fold: int) -> Ints:
        return self.learners.compress(self.of_row[self.learners] != fold)

    def batches(self, rows: Ints | None = None) -> Iterator[tuple[int, Ints]]:
        """Yield a fold and some places in `rows`, or in the survey, that belong to it."""
        of_row = self.of_row if rows is None else self.of_row[rows]
        for fold in range(FOLDS):
            places = np.flatnonzero(of_row == fold)
            for start in range(0, len(places), ROWS_AT_ONCE):
                yield fold, places[start : start + ROWS_AT_ONCE]


def pad_rows(rows: Ints) -> Ints:
    """Repeat `rows` up to a multiple of `BLAS_ROW_MULTIPLE`.

    BLAS sums the rows of an incomplete tile in another order, so a float32 prediction would depend on the batch.
    """
    return np.resize(rows, len(rows) + -len(rows) % BLAS_ROW_MULTIPLE)


def deal(questions: Sequence[Column], ids: Sequence[Column], known: Flags, kwh: Floats | None, seed: int) -> Folds:
    """`known` marks the households whose outcome can be learnt from. Rows of one household share a fold."""
    if not questions:
        raise InputError("no-questions", "There are no questions to judge by: give some columns the role feature.")
    rows = np.arange(len(known))
    answered = sum((question.codes >= 0 for question in questions), np.zeros(len(rows), int))
    # Half of what is usual, since a questionnaire that branches leaves blanks for everyone.
    enough = answered >= max(1, np.median(answered[known]) / 2)
    first, order = first_rows(questions, ids, kwh, rows), np.random.default_rng(seed).permutation(len(rows))
    of_row = np.where(enough, np.argsort(order)[first] % FOLDS, -1)
    learners = order[(enough & known & (first == rows))[order]]
    if len(learners) < FEWEST_HOUSEHOLDS:
        raise InputError(
            "too-few-rows",
            f"Finding households that do not fit needs {FEWEST_HOUSEHOLDS} different ones with answers and an "
            f"outcome, and there are {len(learners)}.",
        )
    message = f"The models learnt from {MOST_HOUSEHOLDS:,} of the {len(learners):,} households, and score them all."
    findings = (Finding("sampled", message),) if len(learners) > MOST_HOUSEHOLDS else ()
    return Folds(of_row, learners[:MOST_HOUSEHOLDS], findings)
