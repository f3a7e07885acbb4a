"""Shrink a list of questions step by step, and choose a step from the predictions made for unseen households."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.learners.blas import one_blas_thread
from engine.learners.logit import Logit, LogitFit
from engine.learners.resampling import shrinking_sizes, simplest_near_best, stratified_folds
from engine.selection.contract import Curve, Selection
from engine.selection.encoding import LogitCoding
from engine.selection.households import Households

INNER_FOLDS = 5
# Given which households to learn from, return each question's merit.
type Merits = Callable[[Flags], Floats]


@dataclass(frozen=True, eq=False)
class Step:
    """The questions left, best first, and each household's predicted chance of each profile."""

    ranked: Ints
    votes: Floats


@one_blas_thread()
def logit_steps(households: Households, drop_share: float, seed: int, merits: Merits | None = None) -> list[Step]:
    """Drop questions by `merits`, or else by their worth in the logit so far. Each inner fold ranks them afresh."""
    labels, classes = households.labels, households.classes
    coding = LogitCoding(households.questions)
    design = coding.design(households.questions, len(labels))
    sizes = shrinking_sizes(len(households.questions), drop_share, len(households.locked))

    def eliminate(train: Flags) -> Iterator[tuple[Ints, LogitFit]]:
        model, fit = Logit(design.compress(train, 1), labels[train], classes), None
        ranked: Ints = np.arange(len(households.questions))
        if merits:
            ranked = households.best_first(ranked, merits(train))
        for size in sizes:
            ranked, kept = ranked[:size], np.sort(ranked[:size])
            inputs = np.flatnonzero(np.isin(coding.question_of_input, kept))
            fit = model.fit(inputs, fit)
            if not merits:
                ranked = households.best_first(kept, fit.worth(np.searchsorted(kept, coding.question_of_input[inputs])))
            yield ranked, fit

    held_out = np.empty((len(sizes), len(labels), classes), np.float32)
    fold_of = stratified_folds(labels, INNER_FOLDS, seed)
    for fold in range(INNER_FOLDS):
        test = fold_of == fold
        unseen = design.compress(test, 1)
        for step, (_, fit) in enumerate(eliminate(~test)):
            held_out[step, test] = np.exp(fit.log_probabilities(unseen)).T
    path = eliminate(np.ones(len(labels), bool))
    return [Step(ranked, votes) for (ranked, _), votes in zip(path, held_out, strict=True)]


def choose_step(households: Households, steps: Sequence[Step], scored: str) -> Selection:
    """Keep the fewest questions, which may be none, whose Brier loss is within one paired standard error of the
    lowest.

    The papers use accuracy, which moves only when a household changes class and so is mostly noise between steps.
    """
    labels, names = households.labels, households.names
    truth = np.eye(households.classes)[labels]
    nothing = [] if households.locked else [Step(np.arange(0), np.broadcast_to(truth.mean(axis=0), truth.shape))]
    shortest_first = [*nothing, *reversed(steps)]
    losses = np.array([((step.votes - truth) ** 2).sum(axis=1) for step in shortest_first])
    lists = [[names[at] for at in step.ranked] for step in shortest_first]
    extras = [[name for name in kept if name not in fewer] for fewer, kept in zip([[], *lists], lists, strict=False)]
    table = pd.DataFrame(
        {
            "questions": [len(kept) for kept in lists],
            "accuracy": [np.mean(step.votes.argmax(axis=1) == labels) for step in shortest_first],
            "brier_loss": losses.mean(axis=1),
            "dropped_next": [", ".join(extra) for extra in extras],
        }
    )
    path = (
        Curve(f"{scored} accuracy", dict(zip(table["questions"], table["accuracy"], strict=True))),
        Curve("Brier loss (lower is better)", dict(zip(table["questions"], table["brier_loss"], strict=True))),
    )
    order = tuple(name for extra in extras for name in extra)
    kept = lists[simplest_near_best(losses)]
    # All questions together can overfit until they do no better than none, though a few would do well.
    enough = lists[simplest_near_best(losses, -1)] or kept
    return Selection(tuple(kept), path, table[::-1].reset_index(drop=True), order=order, enough=tuple(enough))
