"""A random forest (Breiman 2001) on binned inputs, reporting out-of-bag votes and permutation importance.

An unordered input is one input, not a set of dummies: each tree sorts its levels by their mean class in the bag
(Wright and König 2019), so classes should be numbered in their natural order.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.learners.kernels import kernel

# Larger bags make each tree slower and hardly change the ranking.
MOST_ROWS_A_TREE = 4_000
_SHUFFLED_ROWS_A_TREE = 2_000


@dataclass(frozen=True, eq=False)
class OutOfBag:
    """`votes` is rows by classes. `importance` is the rise in a tree's Brier loss when an input is shuffled."""

    votes: Floats
    importance: Floats


def grow_forest(bins: Ints, unordered: Flags, labels: Ints, classes: int, trees: int, seed: int) -> OutOfBag:
    """`bins` is inputs by rows, in uint8."""
    inputs, rows = bins.shape
    rng = np.random.default_rng(seed)
    bag_size = min(rows, MOST_ROWS_A_TREE)
    leaf = max(5, bag_size // 400)
    tries = max(1, round(np.sqrt(inputs)))
    labels = labels.astype(np.int64)
    bins, by_row = np.ascontiguousarray(bins), np.ascontiguousarray(bins.T)
    levels = bins.max(axis=1).astype(np.int64) + 1
    # A faint vote for the class shares covers a row that was in every bag.
    votes = np.tile(1e-6 * np.bincount(labels, minlength=classes) / rows, (rows, 1))
    importance = np.zeros(inputs)
    for _ in range(trees):
        bag = rng.integers(rows, size=bag_size)
        # A full bag leaves out 37% of the rows, and that many votes are enough from a smaller one.
        out = rng.permutation(np.flatnonzero(np.bincount(bag, minlength=rows) == 0))[
            : max(_SHUFFLED_ROWS_A_TREE, rows * 37 // 100)
        ]
        place = _level_places(bins, levels, unordered, labels, bag)
        tree = _grow(bins, levels, place, labels, classes, bag, leaf, tries, rng.random(2 * bag_size))
        _judge(by_row, place, labels, *tree, out, votes, importance)
    return OutOfBag(votes / votes.sum(axis=1, keepdims=True), importance / trees)


@kernel()
def _level_places(bins: Ints, levels: Ints, unordered: Flags, labels: Ints, bag: Ints) -> Ints:
    """Return each level's place in the order that this tree splits by."""
    place = np.zeros((len(bins), 256), np.uint8)
    total, count = np.empty(256), np.empty(256)
    middle = 0.0
    for row in bag:
        middle += labels[row] / len(bag)
    for column in range(len(bins)):
        size = levels[column]
        for level in range(size):
            place[column, level], total[level], count[level] = level, 5 * middle, 5
        if unordered[column] and size > 2:
            for row in bag:
                total[bins[column, row]] += labels[row]
                count[bins[column, row]] += 1
            for level in range(size):
                below = 0
                for other in range(size):
                    gap = total[level] / count[level] - total[other] / count[other]
                    below += gap > 0 or (gap == 0 and other < level)
                place[column, level] = below
    return place


@kernel()
def _grow(
    bins: Ints, levels: Ints, place: Ints, labels: Ints, classes: int, bag: Ints, leaf: int, tries: int, draws: Floats
) -> tuple[Ints, Floats]:
    """Return each node's (input or -1, last place on the left, left child, first row, end row) and class shares."""
    nodes = np.empty((2 * len(bag) // leaf + 3, 5), np.int32)
    shares = np.zeros((len(nodes), classes))
    columns = np.arange(len(bins))
    histogram, left = np.empty((256, classes), np.int32), np.empty(classes, np.int32)
    nodes[0, 3], nodes[0, 4] = 0, len(bag)
    node, used, drawn = 0, 1, 0
    while node < used:
        first, end = nodes[node, 3], nodes[node, 4]
        size, counts = end - first, shares[node]
        for at in range(first, end):
            counts[labels[bag[at]]] += 1
        purity = 0.0
        for label in range(classes):
            purity += counts[label] ** 2 / size
        best, best_column, best_cut = purity + 1e-9, -1, 0

        for attempt in range(tries if size >= 2 * leaf and purity < size else 0):
            pick = attempt + int(draws[drawn % len(draws)] * (len(columns) - attempt))
            drawn += 1
            columns[attempt], columns[pick] = columns[pick], columns[attempt]
            column = columns[attempt]
            for label in range(classes):
                left[label] = 0
                for level in range(levels[column]):
                    histogram[level, label] = 0
            for at in range(first, end):
                histogram[place[column, bins[column, bag[at]]], labels[bag[at]]] += 1
            on_left = 0
            for cut in range(levels[column] - 1):
                before = on_left
                for label in range(classes):
                    left[label] += histogram[cut, label]
                    on_left += histogram[cut, label]
                if on_left > before and on_left >= leaf and size - on_left >= leaf:
                    left_sum, right_sum = 0.0, 0.0
                    for label in range(classes):
                        left_sum += left[label] ** 2
                        right_sum += (counts[label] - left[label]) ** 2
                    gini = left_sum / on_left + right_sum / (size - on_left)
                    if gini > best:
                        best, best_column, best_cut = gini, column, cut

        nodes[node, 0], nodes[node, 1], nodes[node, 2] = best_column, best_cut, used
        if best_column >= 0:
            split = first
            for at in range(first, end):
                row = bag[at]
                bag[at], bag[split] = bag[split], row
                split += place[best_column, bins[best_column, row]] <= best_cut
            nodes[used, 3], nodes[used, 4], nodes[used + 1, 3], nodes[used + 1, 4] = first, split, split, end
            used += 2
        for label in range(classes):
            counts[label] /= size
        node += 1
    return nodes[:used], shares[:used]


@kernel()
def _judge(
    by_row: Ints, place: Ints, labels: Ints, nodes: Ints, shares: Floats, out: Ints, votes: Floats, importance: Floats
) -> None:
    """Add one tree's votes and importances. `out` is in random order, so the row before serves as the shuffle."""
    squares = np.zeros(len(nodes))
    for node in range(len(nodes)):
        for label in range(shares.shape[1]):
            squares[node] += shares[node, label] ** 2
    # A shuffled input only matters from the first node on the row's path at which it would turn the other way.
    fork_of, forked = np.zeros(len(importance), np.int32), np.empty(len(importance), np.int32)
    shuffles = min(len(out), _SHUFFLED_ROWS_A_TREE)
    for at in range(len(out)):
        row, donor, label = out[at], out[at - 1], labels[out[at]]
        node, forks = 0, 0
        while nodes[node, 0] >= 0:
            column = nodes[node, 0]
            right = place[column, by_row[row, column]] > nodes[node, 1]
            if (
                at < shuffles
                and fork_of[column] == 0
                and right != (place[column, by_row[donor, column]] > nodes[node, 1])
            ):
                fork_of[column], forked[forks] = nodes[node, 2] + 1 - right, column
                forks += 1
            node = nodes[node, 2] + right
        for other in range(shares.shape[1]):
            votes[row, other] += shares[node, other]
        loss = squares[node] - 2 * shares[node, label]
        for fork in range(forks):
            shuffled = forked[fork]
            node, fork_of[shuffled] = fork_of[shuffled], 0
            while nodes[node, 0] >= 0:
                column = nodes[node, 0]
                level = by_row[donor if column == shuffled else row, column]
                node = nodes[node, 2] + (place[column, level] > nodes[node, 1])
            importance[shuffled] += (squares[node] - 2 * shares[node, label] - loss) / shuffles
