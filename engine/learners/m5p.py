"""M5P: a regression tree with a linear model in each leaf, pruned and smoothed (Quinlan 1992; Wang and Witten 1997).

Where WEKA departs from those papers, this follows WEKA: splits lower the fifth root of the variance and leave a fifth
of the rows on each side, and pruning inflates the root mean squared error by (n + 2v) / (n - v).
"""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from engine.arrays import Flags, Floats, Ints
from engine.learners.kernels import kernel

_SMOOTHING = 15
_SETTLED_SHARE, _TIE = 0.05, 1e-6
_RIDGE, _COLLINEAR = 1e-8, 1.5
_INPUT, _LEFT, _RIGHT, _START, _STOP = range(5)


class M5P(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """`min_samples_split` is the fewest rows that a node needs to be split."""

    def __init__(self, min_samples_split: int = 4, prune: bool = True, smooth: bool = True) -> None:
        self.min_samples_split, self.prune, self.smooth = min_samples_split, prune, smooth

    def fit(self, X: Any, y: Any) -> Self:
        inputs, target = validate_data(self, X, y, dtype=float, order="C", y_numeric=True)
        target = np.array(target, float)
        order = np.argsort(inputs.T, axis=1, kind="stable").astype(np.int32)
        spread = float(target.std(ddof=1)) if len(target) > 1 else 0.0
        nodes, thresholds = _grow(np.array(inputs.T, order="C"), target, order, self.min_samples_split, spread)
        models = _fit_and_prune(np.array(inputs), target, order[0], nodes, spread, self.prune)
        self.nodes_, self.thresholds_, self.equations_ = nodes, thresholds, models.copy()
        if self.smooth:
            _smooth(nodes, models, self.equations_)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=float, reset=False)
        node = np.zeros(len(inputs), int)
        while len(rows := np.flatnonzero(self.nodes_[node, _LEFT])):
            at = node[rows]
            node[rows] = self.nodes_[at, _LEFT + (inputs[rows, self.nodes_[at, _INPUT]] > self.thresholds_[at])]
        prediction: Floats = np.einsum("ij,ij->i", self.equations_[node, :-1], inputs) + self.equations_[node, -1]
        return prediction

    def leaves(self) -> Iterator[tuple[Floats, Floats, int, Floats]]:
        """Yield each leaf's bounds (above the first, up to the second), its rows, and its equation, constant last."""
        check_is_fitted(self)
        waiting = [(0, np.full(self.n_features_in_, -np.inf), np.full(self.n_features_in_, np.inf))]
        while waiting:
            node, above, up_to = waiting.pop()
            tested, left, right, start, stop = self.nodes_[node].tolist()
            if left:
                is_tested = np.arange(len(above)) == tested
                waiting.append((right, np.where(is_tested, self.thresholds_[node], above), up_to))
                waiting.append((left, above, np.where(is_tested, self.thresholds_[node], up_to)))
            else:
                yield above, up_to, stop - start, self.equations_[node]

    def rules(self, names: Sequence[str]) -> list[tuple[str, str, int]]:
        """Each leaf's conditions and equation as text, with its number of rows."""
        rules = []
        for above, up_to, rows, equation in self.leaves():
            conditions = [
                f"{low:.10g} < " * bool(np.isfinite(low)) + name + f" <= {high:.10g}" * bool(np.isfinite(high))
                for name, low, high in zip(names, above, up_to, strict=True)
                if np.isfinite([low, high]).any()
            ]
            terms = (
                f" {'-+'[int(one > 0)]} {abs(one):.7g} * {name}"
                for name, one in zip(names, equation, strict=False)
                if one
            )
            rules.append((" and ".join(conditions) or "always", f"{equation[-1]:.7g}{''.join(terms)}", rows))
        return rules


@kernel()
def _grow(columns: Floats, target: Floats, order: Ints, fewest: int, spread: float) -> tuple[Ints, Floats]:
    """A node's rows are one run of each input's `order`, which is kept sorted within the runs. Children follow it."""
    nodes, thresholds, count = np.zeros((2 * len(target), 5), np.int64), np.zeros(2 * len(target)), 1
    spare, nodes[0, _STOP], node = np.empty(len(target), order.dtype), len(target), -1
    while node + 1 < count:
        node += 1
        start, stop = nodes[node, _START], nodes[node, _STOP]
        size, mean, squares = stop - start, 0.0, 0.0
        for row in order[0, start:stop]:
            mean += target[row] / size
        for row in order[0, start:stop]:
            squares += (target[row] - mean) ** 2
        if size < max(fewest, 2) or squares / (size - 1) < (_SETTLED_SHARE * spread) ** 2 or not squares:
            continue
        best, chosen = -np.inf, -1
        for one in range(len(columns)):
            gain, threshold = _best_cut(columns[one], target, order[one, start:stop], mean, squares)
            if gain > best + _TIE:
                best, chosen, thresholds[node] = gain, one, threshold
        if chosen < 0:
            continue
        for rows in order[:, start:stop]:
            left = right = 0
            for row in rows:
                if columns[chosen, row] <= thresholds[node]:
                    rows[left], left = row, left + 1
                else:
                    spare[right], right = row, right + 1
            for at in range(right):
                rows[left + at] = spare[at]
        nodes[node, _INPUT], nodes[node, _LEFT], nodes[node, _RIGHT] = chosen, count, count + 1
        nodes[count, _START], nodes[count, _STOP] = start, start + left
        nodes[count + 1, _START], nodes[count + 1, _STOP] = start + left, stop
        count += 2
    return nodes[:count].copy(), thresholds[:count].copy()


@kernel()
def _best_cut(values: Floats, target: Floats, rows: Ints, mean: float, squares: float) -> tuple[float, float]:
    size, least, threshold, total, left_squares = len(rows), np.inf, 0.0, 0.0, 0.0
    margin, reach = max(1, size // 5), min(1.0, values[rows[-1]] - values[rows[0]])
    for left in range(1, size - margin):
        total += target[rows[left - 1]] - mean
        left_squares += (target[rows[left - 1]] - mean) ** 2
        low, high, right = values[rows[left - 1]], values[rows[left]], size - left
        if left > margin and high - low > _TIE * reach and (low + high) / 2 < high:
            impurity = left * max(0.0, left_squares / left - (total / left) ** 2) ** 0.2
            impurity += right * max(0.0, (squares - left_squares) / right - (total / right) ** 2) ** 0.2
            if impurity < least:
                least, threshold = impurity, (low + high) / 2
    return (squares / size) ** 0.2 - least / size, threshold


@kernel()
def _fit_and_prune(inputs: Floats, target: Floats, rows: Ints, nodes: Ints, spread: float, prune: bool) -> Floats:
    """Return each node's own model. It may use only the inputs that are tested at or below it."""
    width = inputs.shape[1]
    models, tested = np.zeros((len(nodes), width + 1)), np.zeros((len(nodes), width), np.bool_)
    errors, parameters = np.zeros(len(nodes)), np.zeros(len(nodes))
    for node in range(len(nodes) - 1, -1, -1):
        own, left, right = rows[nodes[node, _START] : nodes[node, _STOP]], nodes[node, _LEFT], nodes[node, _RIGHT]
        for one in range(width if left else 0):
            tested[node, one] = tested[left, one] or tested[right, one] or one == nodes[node, _INPUT]
        errors[node], parameters[node] = _linear_model(inputs, target, own, tested[node], models[node])
        if left:
            below, held = errors[left] + errors[right], parameters[left] + parameters[right] + 1
            alone = _inflated(errors[node], parameters[node], len(own))
            if prune and (alone <= _inflated(below, held, len(own)) or alone < 1e-5 * spread):
                nodes[node, _LEFT] = nodes[node, _RIGHT] = 0
            else:
                errors[node], parameters[node] = below, held
    return models


@kernel()
def _inflated(squares: float, parameters: float, rows: int) -> float:
    return float((squares / rows) ** 0.5 * ((rows + 2 * parameters) / (rows - parameters) if rows > parameters else 10))


@kernel()
def _linear_model(inputs: Floats, target: Floats, rows: Ints, usable: Flags, model: Floats) -> tuple[float, int]:
    """Fill in `model`, and return its sum of squared errors and its number of parameters.

    Inputs that are collinear go first, and then the weakest for as long as Mallows's criterion falls.
    """
    used, size = np.flatnonzero(usable), len(rows)
    last = len(used)
    means, moments, centred = np.zeros(last + 1), np.zeros((last + 1, last + 1)), np.zeros(last + 1)
    for row in rows:
        for one in range(last + 1):
            means[one] += (inputs[row, used[one]] if one < last else target[row]) / size
    for row in rows:
        for one in range(last + 1):
            centred[one] = (inputs[row, used[one]] if one < last else target[row]) - means[one]
            for other in range(one + 1):
                moments[one, other] += centred[one] * centred[other]
    kept, weights = np.ones(last, np.bool_), np.zeros(last)
    error = _regress(moments, kept, size, weights)
    while last and _strongest(moments, kept, weights, 1)[1] > _COLLINEAR:
        kept[_strongest(moments, kept, weights, 1)[0]] = False
        error = _regress(moments, kept, size, weights)
    full_error, freedom, trial = error, size - kept.sum() - 1, np.zeros(last)
    while kept.any() and full_error > 0:
        weakest = _strongest(moments, kept, weights, -1)[0]
        kept[weakest] = False
        simpler = _regress(moments, kept, size, trial)
        if (simpler - error) / full_error * freedom >= 2:
            break
        error, weights, trial = simpler, trial, weights
    model[-1], parameters = means[last], 1
    for one in range(last):
        model[used[one]], parameters = weights[one], parameters + (weights[one] != 0)
        model[-1] -= weights[one] * means[one]
    return error, parameters


@kernel()
def _strongest(moments: Floats, kept: Flags, weights: Floats, sign: int) -> tuple[int, float]:
    """The input with the largest standardised weight, or with a `sign` of -1 the smallest."""
    place, best = 0, -np.inf
    for one in range(len(kept)):
        size = sign * abs(weights[one]) * (moments[one, one] / moments[-1, -1]) ** 0.5
        if kept[one] and size > best:
            place, best = one, size
    return place, best


@kernel()
def _regress(moments: Floats, kept: Flags, size: int, weights: Floats) -> float:
    """Solve by Cholesky's method from the lower triangle of `moments`, target last; return the squared error."""
    used = np.flatnonzero(kept)
    root, solved = np.zeros((len(used), len(used))), np.zeros(len(used))
    for one in range(len(used)):
        for other in range(one + 1):
            total = moments[used[one], used[other]] * (1 + (one == other) * _RIDGE / (size - 1))
            for earlier in range(other):
                total -= root[one, earlier] * root[other, earlier]
            root[one, other] = (
                total / root[other, other] if other < one else max(total, 1e-14 * moments[used[one], used[one]]) ** 0.5
            )
        total = moments[-1, used[one]]
        for earlier in range(one):
            total -= root[one, earlier] * solved[earlier]
        solved[one] = total / root[one, one]
    weights[:], error = 0, moments[-1, -1]
    for one in range(len(used) - 1, -1, -1):
        total, error = solved[one], error - solved[one] ** 2
        for later in range(one + 1, len(used)):
            total -= root[later, one] * weights[used[later]]
        weights[used[one]] = total / root[one, one]
    return max(0.0, float(error))


def _smooth(nodes: Ints, models: Floats, equations: Floats) -> None:
    """On its way to the root a leaf's prediction is pulled towards each node's. That folds into one equation."""
    level, share, above = np.zeros(1, int), np.ones((1, 1)), np.zeros((1, models.shape[1]))
    while len(level):
        equations[level] = above + share * models[level]
        parents = np.repeat(np.flatnonzero(nodes[level, _LEFT]), 2)
        children = nodes[level[parents[::2]], _LEFT : _RIGHT + 1].ravel()
        sizes = (nodes[children, _STOP] - nodes[children, _START])[:, None]
        pull = share[parents] * _SMOOTHING / (sizes + _SMOOTHING)
        level, share, above = children, share[parents] - pull, above[parents] + pull * models[level[parents]]
