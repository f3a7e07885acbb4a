"""Fuzzy-rough nearest neighbours with ordered weighted averages (Ramentol and others 2015), for growing input sets.

With range-scaled inputs the scores are those of fuzzy-rough-learn's default FRNN. One pass serves every prefix
of the inputs, which is what choosing a size needs.
"""

import numpy as np

from engine.arrays import Floats, Ints
from engine.learners.kernels import kernel

NEIGHBOURS = 20
_FAR = np.float32(1e9)
# Queries are scored this many at a time, in step, so that the processor works on many in one instruction.
_LANES = 64


def frnn_scores(points: Floats, labels: Ints, classes: int, queries: Floats, left_out: Ints | None = None) -> Floats:
    """Return prefixes by queries by classes. `points` and `queries` are inputs by rows, in float32.

    `left_out` gives each query's own row in `points`, for leave-one-out. A query beyond the points' range is moved
    to its edge; otherwise it would be wholly unlike every point, and all classes would tie.
    """
    by_class = np.argsort(labels, kind="stable")
    edges = np.searchsorted(labels[by_class], np.arange(classes + 1))
    own = np.full(queries.shape[1], -1) if left_out is None else np.argsort(by_class)[left_out]
    inside = np.clip(queries, points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True))
    sorted_points, parts = np.ascontiguousarray(points[:, by_class]), []
    for first in range(0, len(own), _LANES):
        lanes = np.arange(first, first + _LANES).clip(max=len(own) - 1)
        parts.append(_scores(sorted_points, edges, inside.take(lanes, axis=1), own[lanes]))
    return np.concatenate(parts, axis=1)[:, : len(own)]


@kernel(fastmath=True, error_model="numpy")
def _scores(points: Floats, edges: Ints, queries: Floats, own: Ints) -> Floats:
    inputs, count = points.shape
    classes = len(edges) - 1
    scores, distances = np.empty((inputs, _LANES, classes)), np.zeros((count, _LANES), np.float32)
    for lane in range(_LANES):
        if own[lane] >= 0:
            distances[own[lane], lane] = _FAR
    # Non-negative floats sort as their bits do, and integer comparisons vectorise.
    bits, far = distances.view(np.int32), np.float32(_FAR).view(np.int32)
    nearest, others = np.empty((classes, NEIGHBOURS, _LANES), np.int32), np.empty((NEIGHBOURS, _LANES), np.int32)
    new, identical = np.empty(_LANES, np.int32), np.empty((classes, _LANES), np.int32)
    for column in range(inputs):
        nearest[:], identical[:] = far, 0
        for label in range(classes):
            best, values = nearest[label], queries[column]
            for point in range(edges[label], edges[label + 1]):
                value = points[column, point]
                for lane in range(_LANES):
                    distances[point, lane] += min(np.float32(1), abs(values[lane] - value))
                for lane in range(_LANES):
                    new[lane] = bits[point, lane]
                # Early on, a point is nearly always among some lane's nearest, and looking would be wasted.
                if point - edges[label] < NEIGHBOURS * _LANES or _any_below(new, best[-1]):
                    _insert(best, new)
            if best[-1].min() == 0:
                for point in range(edges[label], edges[label + 1]):
                    for lane in range(_LANES):
                        identical[label, lane] += (bits[point, lane] | best[-1, lane]) == 0

        for label in range(classes):
            others[:] = far
            for other in range(classes):
                for at in range(NEIGHBOURS * (other != label)):
                    for lane in range(_LANES):
                        new[lane] = nearest[other, at, lane]
                    _insert(others, new)
            outside, inside = others.view(np.float32), nearest[label].view(np.float32)
            for lane in range(_LANES):
                # With few inputs every class may have all its neighbours at no distance. The one with most wins.
                gap = _mean_distance(outside, lane) - _mean_distance(inside, lane)
                scores[column, lane, label] = 0.5 + gap / (2 * (column + 1)) + 1e-7 * identical[label, lane] / count
    return scores


@kernel()
def _any_below(new: Ints, limits: Ints) -> bool:
    below = np.int32(0)
    for lane in range(_LANES):
        below |= np.int32(new[lane] < limits[lane])
    return bool(below)


@kernel()
def _insert(nearest: Ints, new: Ints) -> None:
    """Put one new distance into each lane's ascending list, without a branch."""
    for at in range(NEIGHBOURS):
        for lane in range(_LANES):
            held, offered = nearest[at, lane], new[lane]
            nearest[at, lane], new[lane] = min(held, offered), max(held, offered)


@kernel()
def _mean_distance(nearest: Floats, lane: int) -> float:
    """Average a lane's nearest distances, with weights that fall in a straight line."""
    running, total, taken = 0.0, 0.0, 0
    while taken < NEIGHBOURS and nearest[taken, lane] < _FAR:
        running += nearest[taken, lane]
        total += running
        taken += 1
    return total / (taken * (taken + 1) / 2) if taken else float(_FAR)
