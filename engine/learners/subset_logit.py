"""Cross-validate the ridge logit of `logit.py` on many subsets of its inputs at once.

All subsets and folds step together, so each step is two large matrix products. The curvature of one fit on all
inputs serves every subset and fold, and each starts from the projection of its fold's fit on all inputs.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from engine.arrays import Flags, Floats, Ints
from engine.learners.kernels import kernel
from engine.learners.logit import Logit
from engine.learners.multinomial import information

# A fit ends when a Newton step would gain less than this much log-likelihood.
_TOLERANCE = 0.01
_MOST_STEPS, _DOUBT = 25, 0.03
_SCORES_A_BATCH = 1_000_000


@dataclass(frozen=True, eq=False)
class HeldOut:
    """For each subset, over all rows as they were held out."""

    accuracy: Floats
    log_likelihood: Floats


class SubsetLogit:
    def __init__(self, design: Floats, labels: Ints, classes: int, fold_of: Ints) -> None:
        """`design` is inputs by rows, in float32."""
        order = np.argsort(fold_of, kind="stable")
        self._labels, self._classes, self._folds = labels[order], classes, int(fold_of.max()) + 1
        self._edges = np.searchsorted(fold_of[order], np.arange(self._folds + 1))
        self._fold_of, self._inputs = fold_of[order], design.take(order, axis=1)
        whole = Logit(self._inputs, self._labels, classes)
        self._design, self._penalty = whole.design, whole.penalty
        self._truth = (self._labels == np.arange(1, classes)[:, None]).astype(np.float32)
        # Weights are differences from the first class. This turns them into the centred ones that are penalised.
        self._centre = np.eye(classes - 1) - 1 / classes
        everything = np.arange(len(design))
        start = whole.fit(everything)
        # A subset predicts less surely than all inputs do, which makes its loss more curved.
        chances = np.exp(start.log_probabilities(self._inputs))
        chances = (1 - _DOUBT) * chances + _DOUBT * chances.mean(axis=1, keepdims=True)
        self._curvature = information(self._design, chances, 1 - 1 / self._folds)
        self._curvature += np.kron(self._centre, np.diag(self._penalty))
        fits = (self._fold_model(fold).fit(everything, start).weights for fold in range(self._folds))
        full = np.array([(weights[:, 1:] - weights[:, :1]).T.ravel() for weights in fits])
        self._pull = (full @ self._curvature).reshape(self._folds, classes - 1, -1)

    def __call__(self, subsets: Flags) -> HeldOut:
        """`subsets` is subsets by inputs."""
        size = max(1, _SCORES_A_BATCH // (self._folds * self._truth.size))
        parts = [self._judge(subsets[at : at + size]) for at in range(0, len(subsets), size)]
        return HeldOut(*np.concatenate(parts, axis=1))

    def _fold_model(self, fold: int) -> Logit:
        train = self._fold_of != fold
        return Logit(self._inputs.compress(train, 1), self._labels[train], self._classes)

    def _judge(self, subsets: Flags) -> Floats:
        used = np.append(True, subsets.any(axis=0))
        design, penalty = self._design[used], self._penalty[used]
        masks = np.column_stack([np.ones(len(subsets), bool), subsets])
        others = self._classes - 1
        blocks = (np.flatnonzero(np.tile(mask, others)) for mask in masks)
        factors = [
            cho_factor(self._curvature.take(at, 0).take(at, 1).T, overwrite_a=True, check_finite=False) for at in blocks
        ]
        places = [np.flatnonzero(np.tile(mask[used], others)) for mask in masks]

        def solve(which: Ints, vectors: Floats) -> Floats:
            flat = vectors.reshape(len(which), self._folds, -1)
            solved = np.zeros(flat.shape)
            for out, vector, one in zip(solved, flat, which, strict=True):
                out[:, places[one]] = cho_solve(factors[one], vector[:, places[one]].T, check_finite=False).T
            return solved.reshape(vectors.shape)

        # Arrays below are subsets by folds by classes by inputs.
        live, results = np.arange(len(subsets)), np.empty((2, len(subsets)))
        weights = solve(live, np.tile(self._pull[..., used], (len(live), 1, 1, 1)))
        last = None
        for _ in range(_MOST_STEPS):
            shape = (*weights.shape[:3], -1)
            odds = (weights.reshape(-1, len(design)).astype(np.float32) @ design).reshape(shape)
            np.exp(np.clip(odds, -30, 30, out=odds), out=odds)
            chances, right = _to_residuals(odds, self._truth, self._labels, self._edges)
            gradient = (odds.reshape(-1, odds.shape[-1]) @ design.T).reshape(shape) + self._centre @ weights * penalty
            direction = solve(live, gradient)
            results[:, live] = right / len(self._labels), np.log(chances).sum(axis=1, dtype=float)
            going = _dot(gradient, direction).max(axis=(1, 2, 3)) / 2 > _TOLERANCE
            step, last = _next_step(weights, gradient, direction, last)
            live, weights, last = live[going], (weights - step)[going], [one[going] for one in last]
            if not len(live):
                break
        for one in live:
            results[:, one] = self._judge_slowly(np.flatnonzero(subsets[one]))
        return results

    def _judge_slowly(self, inputs: Ints) -> tuple[float, float]:
        """For a subset on which the fixed curvature is too poor a guide."""
        fits = (self._fold_model(fold).fit(inputs) for fold in range(self._folds))
        log_p = np.hstack([fit.log_probabilities(self._inputs[:, self._fold_of == at]) for at, fit in enumerate(fits)])
        return float(np.mean(log_p.argmax(axis=0) == self._labels)), float(np.choose(self._labels, log_p).sum())


def _dot(one: Floats, other: Floats) -> Floats:
    product: Floats = (one * other).sum(axis=(2, 3), keepdims=True)
    return product


def _next_step(
    weights: Floats, gradient: Floats, direction: Floats, last: list[Floats] | None
) -> tuple[Floats, list[Floats]]:
    """One step of L-BFGS with a memory of one."""
    now = [weights, gradient, direction]
    if last is None:
        return direction, now
    moved, change, scaled_change = (new - old for new, old in zip(now, last, strict=True))
    bend = np.maximum(_dot(moved, change), 1e-12)
    along = _dot(moved, gradient) / bend
    step = (direction - along * scaled_change) * bend / np.maximum(_dot(change, scaled_change), 1e-12)
    return step + (along - _dot(change, step) / bend) * moved, now


@kernel(fastmath=True, error_model="numpy")
def _to_residuals(odds: Floats, truth: Floats, labels: Ints, edges: Ints) -> tuple[Floats, Ints]:
    """Turn odds against the first class into training residuals, in place.

    Return the chance given to each held-out row's own class, and how many of those rows were predicted rightly.
    """
    subsets, folds, others, rows = odds.shape
    chances, right = np.empty((subsets, rows), np.float32), np.zeros(subsets, np.int64)
    first = np.empty(rows, np.float32)
    for subset in range(subsets):
        for fold in range(folds):
            here = odds[subset, fold]
            first[:] = 1
            for other in range(others):
                for row in range(rows):
                    first[row] += here[other, row]
            for row in range(rows):
                first[row] = np.float32(1) / first[row]
            for row in range(edges[fold], edges[fold + 1]):
                own, best = np.float32(1), np.float32(1)
                for other in range(others):
                    own = here[other, row] if labels[row] == other + 1 else own
                    best = max(best, here[other, row])
                chances[subset, row] = own * first[row]
                right[subset] += own >= best
            for other in range(others):
                for row in range(rows):
                    here[other, row] = here[other, row] * first[row] - truth[other, row]
                here[other, edges[fold] : edges[fold + 1]] = 0
    return chances, right
