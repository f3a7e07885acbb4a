"""Choose the inputs and the size of a rule tree by how well it does on rows that it did not learn from."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from engine.arrays import Floats, Ints
from engine.batch import Progress
from engine.intake.column import answers_of
from engine.intake.edits import find_column
from engine.learners.rule_tree import Growth, Leaf, binned, grow
from engine.recommender.examples import KIND_OF_DAY, TIME_OF_DAY, Examples
from engine.selection.encoding import Bins, quantile_bins

MOST_RULES, MOST_CONDITIONS = 40, 4
_BINS, _BINS_OF_A_DAY = 16, 48
_FEWEST_ROWS = 30
_MOST_CANDIDATES, _SCREENING_LEAVES = 30, 150
_ALPHA, _CALENDAR_ALPHA = 0.05, 0.15
# Validated scores this close count as equal. Of equal trees the larger is kept, since it learns from more rows than
# the folds did, and rules that say the same are merged afterwards.
_AS_GOOD = 0.002


@dataclass(frozen=True, eq=False)
class Tree:
    """`leaves` number the inputs by their place in `bins`. `trials` says what each gained in validation."""

    leaves: list[Leaf]
    bins: dict[str, Bins]
    trials: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _Trial:
    size: int
    by_block: Floats

    def gain_on(self, other: _Trial) -> float:
        return float(1 - self.by_block.sum() / other.by_block.sum()) if other.by_block.any() else 0.0

    def beats(self, other: _Trial, alpha: float) -> bool:
        """A one-sided paired test over the blocks."""
        gains, count = other.by_block - self.by_block, len(self.by_block)
        sure = count < 3 or gains.mean() * np.sqrt(count) > stdtrit(count - 1, 1 - alpha) * gains.std(ddof=1)
        return bool(sure and (count >= 3 or alpha == _CALENDAR_ALPHA) and self.gain_on(other) > _AS_GOOD)


class _Grower:
    def __init__(self, examples: Examples) -> None:
        self.examples, learners = examples, examples.learners
        columns = list(examples.columns.values())
        self.bins = {
            one.name: quantile_bins(one, _BINS_OF_A_DAY if one.name == TIME_OF_DAY else _BINS)
            for one in answers_of(columns, learners)
        }
        sizes, steps = np.array([(len(one), one.steps) for one in self.bins.values()]).T.copy()
        coded = np.array([self.bins[one.name](one) for one in columns])
        self._data = binned(coded, sizes, steps, examples.amounts, learners)
        checked = np.concatenate([rows for _, rows in examples.folds])
        self._block = np.zeros(len(examples.amounts), int)
        self._block[checked] = np.unique(examples.blocks[checked], return_inverse=True)[1]

    def trees(self, inputs: Sequence[int], most: int = MOST_RULES) -> list[list[Leaf]]:
        """The leaves after each split, learnt from all the learners."""
        rows = self.examples.learners
        return self._grown(inputs, rows, rows[:0], most).trees()

    def trial(self, inputs: Sequence[int]) -> _Trial:
        grown = [self._grown(inputs, rows, checked, MOST_RULES) for rows, checked in self.examples.folds]
        totals, scores = np.sum([one.by_size(MOST_RULES) for one in grown], axis=0), np.zeros(len(self._block))
        size = 1 + int(np.flatnonzero(totals <= totals.min() + _AS_GOOD * abs(totals.min()))[-1])
        for one in grown:
            scores[one.checked] = one.checked_scores(int(totals.argmin()))
        return _Trial(size, np.bincount(self._block, scores).astype(float))

    def _grown(self, inputs: Sequence[int], rows: Ints, checked: Ints, most: int) -> Growth:
        return grow(self._data, sorted(inputs), rows, checked, _fewest(len(rows)), MOST_CONDITIONS, most)


def learn_tree(examples: Examples, add: Sequence[str], progress: Progress) -> Tree:
    """Inputs join one at a time, the calendar's first. Any other is tested allowing for how many are tried."""
    grower, names = _Grower(examples), list(examples.columns)
    calendar = [names.index(name) for name in (TIME_OF_DAY, KIND_OF_DAY) if examples.in_time]
    others = [place for place in range(len(names)) if place not in calendar]
    alphas = dict.fromkeys(others, _ALPHA / max(1, len(others))) | dict.fromkeys(calendar, _CALENDAR_ALPHA)
    if len(others) > _MOST_CANDIDATES:
        weight = Counter[int]()
        for leaf in grower.trees(range(len(names)), _SCREENING_LEAVES)[-1]:
            weight.update(dict.fromkeys(leaf.allowed.keys() - calendar, len(leaf.rows)))
        others = [place for place, _ in weight.most_common(_MOST_CANDIDATES // 2)]

    chosen, best, gains, tried = list[int](), grower.trial([]), dict[int, float](), 0

    def consider(place: int, trial: _Trial) -> None:
        nonlocal best
        gains[place] = trial.gain_on(best)
        if trial.beats(best, alphas[place]):
            chosen.append(place)
            best = trial

    for place in calendar:
        consider(place, grower.trial([*chosen, place]))
    before = None
    while before != len(chosen):
        before, start, trials = len(chosen), best, {}
        for place in (place for place in (*calendar, *others) if place not in chosen):
            trials[place], tried = grower.trial([*chosen, place]), tried + 1
            gains[place] = trials[place].gain_on(start)
            progress(tried / (tried + len(others) / 2 + 1))
        passing = [place for place in trials if trials[place].beats(start, alphas[place])]
        for place in sorted(passing, key=lambda place: -gains[place]):
            consider(place, trials[place] if best is start else grower.trial([*chosen, place]))

    added = {names.index(find_column(name, names, "input")) for name in add} - set(chosen)
    trees = grower.trees([*chosen, *added])[best.size - 1 :] or grower.trees([*chosen, *added])[-1:]
    # An added input is there to be seen, so the tree grows on until it is used.
    leaves = max(trees, key=lambda leaves: len(added.intersection(one for leaf in leaves for one in leaf.allowed)))
    used = {place for leaf in leaves for place in leaf.allowed}
    rows = [
        (names[place], place in used, gains.get(place, np.nan)) for place in dict.fromkeys([*chosen, *gains, *added])
    ]
    table = pd.DataFrame(rows, columns=["input", "used", "gain"])
    return Tree(leaves, grower.bins, table.sort_values(["used", "gain"], ascending=False, ignore_index=True))


def _fewest(rows: int) -> int:
    return max(min(_FEWEST_ROWS, rows // 5), rows // 250, 2)
