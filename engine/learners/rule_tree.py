"""A small tree that splits rows by the whole distribution of an amount, and so suits its median and its quantiles.

Splits minimise the continuous ranked probability score (CRPS). Unlike squared error it is not led by spikes, and unlike
absolute error it still moves when readings are so coarse that a split leaves the median where it was.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.learners.kernels import kernel

_LEVELS = 24


@dataclass(frozen=True, eq=False)
class Binned:
    """`bins` is inputs by rows. Of an input's `sizes` bins, the first `steps` are in order.

    The amounts are binned too: `gaps` are the distances between the middles of their `levels`.
    """

    bins: Ints
    sizes: Ints
    steps: Ints
    levels: Ints
    gaps: Floats


@dataclass(frozen=True, eq=False)
class Leaf:
    """`allowed` gives, for each input tested on the way here, the bins that lead here."""

    allowed: dict[int, Flags]
    rows: Ints


@dataclass(frozen=True, eq=False)
class Growth:
    """Split `at` divides node `parents[at]` into nodes 2 at + 1 and 2 at + 2, by the bins `lefts[at]` of `inputs[at]`.

    A node's `spans` are its stretches of `rows` and of `checked`. Its `scores` are the CRPS of each level of the
    amount, against the distribution of its own rows, and its total is their sum over its checked rows.
    """

    data: Binned
    rows: Ints
    checked: Ints
    parents: Ints
    inputs: Ints
    lefts: Flags
    spans: Ints
    scores: Floats
    totals: Floats

    def trees(self) -> list[list[Leaf]]:
        """The leaves at first, and after each split."""
        nodes = [Leaf({}, self.rows)]
        trees = [nodes[:]]
        for at, chosen, left in zip(self.parents, self.inputs.tolist(), self.lefts, strict=True):
            parent, own = nodes[at], left[: self.data.sizes[chosen]]
            for side in (own, ~own):
                allowed = parent.allowed | {chosen: side & parent.allowed.get(chosen, True)}
                nodes.append(Leaf(allowed, self.rows[slice(*self.spans[len(nodes), 0])]))
            place = trees[-1].index(parent)
            trees.append([*trees[-1][:place], *nodes[-2:], *trees[-1][place + 1 :]])
        return trees

    def by_size(self, most: int) -> Floats:
        """The checked rows' total CRPS with up to one leaf, two, and so on."""
        changes = self.totals[1::2] + self.totals[2::2] - self.totals[self.parents]
        return np.cumsum(np.concatenate([self.totals[:1], changes, np.zeros(most - 1 - len(changes))]))

    def checked_scores(self, splits: int) -> Floats:
        """The CRPS of each of `checked`, after so many splits."""
        return _by_row(self.scores, self.spans[: 2 * splits + 1], self.data.levels[self.checked])


def binned(bins: Ints, sizes: Ints, steps: Ints, amounts: Floats, learners: Ints) -> Binned:
    known = amounts[learners]
    cuts = np.unique(np.quantile(known, np.arange(1, _LEVELS) / _LEVELS, method="lower"))
    cuts = cuts[cuts < known.max()]
    levels = np.searchsorted(cuts, amounts).astype(np.uint8)
    middles = [np.median(known[levels[learners] == level]) for level in range(len(cuts) + 1)]
    return Binned(bins, sizes, steps, levels, np.diff(middles))


def grow(
    data: Binned, inputs: Sequence[int], rows: Ints, checked: Ints, fewest: int, most_conditions: int, most: int
) -> Growth:
    """Make the best split in turn, up to `most` leaves. `checked` rows are only carried along."""
    # These copies are put in the order of the leaves.
    rows, checked = rows.astype(np.int64), checked.astype(np.int64)
    arrays = (data.bins, data.sizes, data.steps, data.levels, data.gaps)
    grown = _grow(*arrays, np.array(inputs, np.int64), (rows, checked), fewest, most_conditions, most)
    return Growth(data, rows, checked, *grown)


@kernel()
def _grow(
    bins: Ints,
    sizes: Ints,
    steps: Ints,
    levels: Ints,
    gaps: Floats,
    inputs: Ints,
    both: tuple[Ints, Ints],
    fewest: int,
    most_conditions: int,
    most: int,
) -> tuple[Ints, Ints, Flags, Ints, Floats, Floats]:
    """One call a tree, since threads that make many short calls spend their time waiting for each other."""
    nodes = 2 * most - 1
    spans, scores, totals = np.zeros((nodes, 2, 2), np.int64), np.zeros((nodes, len(gaps) + 1)), np.zeros(nodes)
    gains, chosen, lefts = np.zeros(nodes), np.zeros(nodes, np.int64), np.zeros((nodes, 256), np.bool_)
    # The inputs that are tested on the way to each node, as they first come.
    tested, counts = np.zeros((nodes, most_conditions), np.int64), np.zeros(nodes, np.int64)
    parents, splits = np.zeros(most, np.int64), 0
    spans[0, 0, 1], spans[0, 1, 1] = len(both[0]), len(both[1])
    while True:
        for node in range(max(0, 2 * splits - 1), 2 * splits + 1):
            rows = both[0][spans[node, 0, 0] : spans[node, 0, 1]]
            _scores(levels, gaps, rows, scores[node])
            for row in both[1][spans[node, 1, 0] : spans[node, 1, 1]]:
                totals[node] += scores[node, levels[row]]
            usable = inputs if counts[node] < most_conditions else tested[node]
            gains[node], chosen[node] = _best_split(bins, sizes, steps, levels, gaps, usable, rows, fewest, lefts[node])
        parent = 0
        for node in range(2 * splits + 1):
            is_first = gains[node] == gains[parent] and spans[node, 0, 0] < spans[parent, 0, 0]
            parent = node if gains[node] > gains[parent] or is_first else parent
        if splits == most - 1 or gains[parent] <= 0:
            done, used = parents[:splits], 2 * splits + 1
            return done, chosen[done], lefts[done], spans[:used], scores[:used], totals[:used]
        parents[splits], gains[parent], left, splits = parent, 0, 2 * splits + 1, splits + 1
        for kind in range(2):
            start, stop = spans[parent, kind, 0], spans[parent, kind, 1]
            middle = start + _part(bins[chosen[parent]], lefts[parent], both[kind][start:stop])
            spans[left, kind, 0], spans[left, kind, 1] = start, middle
            spans[left + 1, kind, 0], spans[left + 1, kind, 1] = middle, stop
        for child in range(left, left + 2):
            is_new = True
            for at in range(counts[parent]):
                tested[child, at], is_new = tested[parent, at], is_new and tested[parent, at] != chosen[parent]
            counts[child] = counts[parent] + is_new
            if is_new:
                tested[child, counts[parent]] = chosen[parent]


@kernel()
def _part(bins: Ints, left: Flags, rows: Ints) -> int:
    """Move the rows that go left to the front, and return how many they are."""
    count = 0
    for at in range(len(rows)):
        row = rows[at]
        rows[at], rows[count] = rows[count], row
        count += left[bins[row]]
    return count


@kernel()
def _by_row(scores: Floats, spans: Ints, levels: Ints) -> Floats:
    own = np.empty(len(levels))
    for node in range(len(spans)):
        for at in range(spans[node, 1, 0], spans[node, 1, 1]):
            own[at] = scores[node, levels[at]]
    return own


@kernel()
def _scores(levels: Ints, gaps: Floats, rows: Ints, scores: Floats) -> None:
    counts = np.zeros(len(scores))
    for row in rows:
        counts[levels[row]] += 1
    up_to = 0.0
    for cut in range(len(gaps)):
        up_to += counts[cut] / len(rows)
        for level in range(len(scores)):
            scores[level] += gaps[cut] * (up_to - (level <= cut)) ** 2


@kernel()
def _best_split(
    bins: Ints,
    sizes: Ints,
    steps: Ints,
    levels: Ints,
    gaps: Floats,
    inputs: Ints,
    rows: Ints,
    fewest: int,
    best_left: Flags,
) -> tuple[float, int]:
    """Return the gain and the input, and mark its bins that go left."""
    best, chosen, width = 0.0, -1, len(gaps) + 1
    for one in inputs[: len(inputs) * (len(rows) >= 2 * fewest)]:
        size, up_to, whole = sizes[one], np.zeros((sizes[one], width)), np.zeros(width)
        for row in rows:
            up_to[bins[one, row], levels[row]] += 1
        lowness = np.zeros(size)
        for at in range(size):
            for level in range(width):
                up_to[at, level] += up_to[at, level - 1] if level else 0
                whole[level] += up_to[at, level]
            for level in range(width - 1):
                lowness[at] += gaps[level] * up_to[at, level] / max(1.0, up_to[at, width - 1])
        # Unordered bins line up by their mean amount, after the ordered ones or before them.
        order = np.arange(size)
        for at in range(steps[one] + 1, size):
            while at > steps[one] and lowness[order[at]] > lowness[order[at - 1]]:
                order[at], order[at - 1] = order[at - 1], order[at]
                at -= 1
        for turn in range(2 if 0 < steps[one] < size else 1):
            left = np.zeros(width)
            for place in range(size - 1):
                joining = order[(place + turn * steps[one]) % size]
                for level in range(width):
                    left[level] += up_to[joining, level]
                count, others = left[width - 1], len(rows) - left[width - 1]
                if min(count, others) < fewest:
                    continue
                gain = 0.0
                for level in range(width - 1):
                    gain += gaps[level] * (left[level] / count - (whole[level] - left[level]) / others) ** 2
                gain *= count * others / len(rows)
                if gain > best * (1 + 1e-9):
                    best, chosen = gain, one
                    for at in range(size):
                        # An answer that no row here gave goes with the larger side.
                        which = order[(at + turn * steps[one]) % size]
                        unseen = which >= steps[one] and up_to[which, width - 1] == 0
                        best_left[which] = count > others if unseen else at <= place
    return best, chosen
