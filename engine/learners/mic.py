"""The maximal information coefficient, by the approximation of Reshef and others (2011) with alpha 0.6 and c 15.

It works on the distinct pairs of values and their counts, so coded answers cost little however many rows there are.
"""

from functools import lru_cache

import numpy as np
import pandas as pd

from engine.arrays import Floats, Ints
from engine.learners.kernels import kernel

_ALPHA, _CLUMPS_A_COLUMN = 0.6, 15


def mic(x: Floats | Ints, y: Floats | Ints) -> float:
    """Return the MIC of two equally long series of numbers, from 0 to 1."""
    xs, ys = (pd.factorize(np.asarray(values), sort=True)[0] for values in (x, y))
    if len(xs) != len(ys) or not len(xs) or min(xs.min(), ys.min()) < 0:
        raise ValueError("MIC needs two equally long series with no missing values.")
    height = int(ys.max()) + 1
    if (xs.max() + 1) * height <= len(xs):
        return float(
            table_mic(np.bincount(xs * height + ys, minlength=(xs.max() + 1) * height).reshape(1, -1, height))[0]
        )
    cells, counts = np.unique(xs * height + ys, return_counts=True)
    return _mic(cells // height, cells % height, counts, _entropy_terms(len(xs)))


def table_mic(tables: Ints) -> Floats:
    """Return the MIC of each of a stack of contingency tables with the same total, their rows and columns in order."""
    return _table_mic(np.ascontiguousarray(tables, np.int64), _entropy_terms(int(tables[0].sum())))


def in_best_order(tables: Ints, ordered_rows: int, ordered_columns: int) -> Ints:
    """Sort the rows and columns that have no order of their own, which come last, by correspondence analysis.

    MIC then depends on the counts alone, and not on how the levels were named or numbered.
    """
    free = [
        (axis, first)
        for axis, first in ((1, ordered_rows), (2, ordered_columns))
        if tables.shape[axis] > max(2, first + 1)
    ]
    if not free or min(tables.shape[1:]) < 2:
        return tables
    margins = [np.sqrt(np.maximum(tables[0].sum(axis=axis), 1)) for axis in (1, 0)]
    expected = np.outer(*margins)
    left, _, right = np.linalg.svd(tables / expected - expected / tables[0].sum(), full_matrices=False)
    for axis, first in free:
        scores = (left[:, :, 0] if axis == 1 else right[:, 0]) / margins[axis - 1]
        scores = (scores * np.sign((scores**3).sum(axis=1, keepdims=True) + 1e-300)).round(10)
        scores[:, :first] = -np.inf
        order = np.argsort(scores, axis=1, kind="stable")
        tables = np.take_along_axis(tables, np.expand_dims(order, 3 - axis), axis)
    return tables


@lru_cache(maxsize=8)
def _entropy_terms(total: int) -> Floats:
    counts = np.arange(total + 1.0)
    terms: Floats = counts * np.log(np.maximum(counts, 1))
    return terms


@kernel()
def _table_mic(tables: Ints, n_log_n: Floats) -> Floats:
    mics = np.empty(len(tables))
    xs, ys, counts = (
        np.empty(tables[0].size, np.int64),
        np.empty(tables[0].size, np.int64),
        np.empty(tables[0].size, np.int64),
    )
    for at in range(len(tables)):
        cells = 0
        for x in range(tables.shape[1]):
            for y in range(tables.shape[2]):
                xs[cells], ys[cells], counts[cells] = x, y, tables[at, x, y]
                cells += tables[at, x, y] > 0
        mics[at] = _mic(xs[:cells], ys[:cells], counts[:cells], n_log_n)
    return mics


@kernel()
def _mic(xs: Ints, ys: Ints, counts: Ints, n_log_n: Floats) -> float:
    return min(1.0, max(_best_grid(xs, ys, counts, n_log_n), _best_grid(ys, xs, counts, n_log_n)))


@kernel()
def _best_grid(xs: Ints, ys: Ints, counts: Ints, n_log_n: Floats) -> float:
    """Cut y into even rows and x wherever it tells most, for every size of grid within the budget."""
    total = len(n_log_n) - 1
    budget = max(total**_ALPHA, 4.0)
    y_sizes, x_sizes = np.zeros(ys.max() + 1, np.int64), np.zeros(xs.max() + 1, np.int64)
    for cell in range(len(counts)):
        y_sizes[ys[cell]] += counts[cell]
        x_sizes[xs[cell]] += counts[cell]
    row_of, last_row_of = np.empty(len(y_sizes), np.int64), np.zeros(len(y_sizes), np.int64)
    clump_of, column_of = np.empty(len(x_sizes), np.int64), np.empty(len(x_sizes), np.int64)
    clump_sizes, best = np.empty(len(x_sizes), np.int64), 0.0
    y_values = np.count_nonzero(y_sizes)

    for wanted in range(2, int(budget / 2) + 1):
        rows, changed = _even_parts(y_sizes, wanted, row_of), False
        for y in range(len(y_sizes)):
            changed |= row_of[y] != last_row_of[y]
            last_row_of[y] = row_of[y]
        # The same rows with fewer columns allowed can do no better.
        if not changed:
            continue
        columns = int(budget / wanted)
        clumps = _clumps(xs, ys, x_sizes, row_of, clump_of, clump_sizes)
        if clumps > _CLUMPS_A_COLUMN * columns:
            clumps = _even_parts(clump_sizes[:clumps], _CLUMPS_A_COLUMN * columns, column_of)
            for x in range(len(x_sizes)):
                clump_of[x] = column_of[clump_of[x]]
        below = np.zeros((rows + 1, clumps + 1), np.int32)
        for cell in range(len(counts)):
            below[row_of[ys[cell]], clump_of[xs[cell]] + 1] += counts[cell]
            below[rows, clump_of[xs[cell]] + 1] += counts[cell]
        best = max(best, _best_columns(below, min(columns, clumps), n_log_n))
        if rows == y_values:
            break
    return best


@kernel()
def _even_parts(sizes: Ints, wanted: int, part_of: Ints) -> int:
    """Deal out runs of tied points, in order, to at most `wanted` parts of near-equal size. Return how many."""
    left = sizes.sum()
    part, held, target = 0, 0, left / wanted
    for at in range(len(sizes)):
        if held and sizes[at] and abs(held + sizes[at] - target) >= abs(held - target):
            part, held = part + 1, 0
            target = left / (wanted - part)
        part_of[at] = part
        held += sizes[at]
        left -= sizes[at]
    return part + 1


@kernel()
def _clumps(xs: Ints, ys: Ints, x_sizes: Ints, row_of: Ints, clump_of: Ints, clump_sizes: Ints) -> int:
    """Join neighbouring x values whose points all lie in the same row, since no best cut parts them."""
    unseen, mixed = -2, -1
    clump_of[:] = unseen
    for cell in range(len(xs)):
        row, before = row_of[ys[cell]], clump_of[xs[cell]]
        clump_of[xs[cell]] = row if before in (unseen, row) else mixed
    clumps, last = 0, mixed
    for x in range(len(x_sizes)):
        row = clump_of[x]
        if row != unseen:
            if row == mixed or row != last:
                clump_sizes[clumps] = 0
                clumps += 1
            clump_sizes[clumps - 1] += x_sizes[x]
            last = row
        clump_of[x] = max(clumps - 1, 0)
    return clumps


@kernel(fastmath=True)
def _best_columns(below: Ints, columns: int, n_log_n: Floats) -> float:
    """Return the highest normalised information over 2 to `columns` columns, by dynamic programming.

    `below` comes in as counts of rows, and last their total, by clumps; it is summed along the clumps here.
    """
    rows, clumps, total = len(below) - 1, below.shape[1] - 1, len(n_log_n) - 1
    row_entropy = n_log_n[total]
    for row in range(rows + 1):
        for clump in range(clumps):
            below[row, clump + 1] += below[row, clump]
        if row < rows:
            row_entropy -= n_log_n[below[row, clumps]]
    # least[end, c] is the least entropy left, times the points, with the first `end` clumps in up to c + 1 columns.
    least = np.zeros((clumps + 1, columns))
    for end in range(1, clumps + 1):
        here = least[end]
        for start in range(end):
            left = n_log_n[np.uint32(below[rows, end] - below[rows, start])]
            for row in range(rows):
                left -= n_log_n[np.uint32(below[row, end] - below[row, start])]
            if start == 0:
                here[:] = left
            else:
                before = least[start]
                for used in range(columns - 1):
                    through = before[used] + left
                    here[used + 1] = through if through < here[used + 1] else here[used + 1]
    best = 0.0
    for used in range(2, columns + 1):
        best = max(best, (row_entropy - least[clumps, used - 1]) / total / np.log(min(used, rows)))
    return best
