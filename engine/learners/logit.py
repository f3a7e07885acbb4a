"""Multinomial logit with a unit ridge penalty, fast to refit on subsets of its inputs.

The model is scikit-learn's `LogisticRegression(alpha=1)`. One Gram matrix gives every subset a fixed estimate of the
curvature, which rescales the problem so that L-BFGS converges in a handful of steps.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, helmert
from scipy.linalg.lapack import dtrtri
from scipy.optimize import minimize

from engine.arrays import Floats, Ints

# In rescaled units a gradient of g leaves about g * g / 2 of log-likelihood to gain.
_GRADIENT_TOLERANCE = 0.02
_INTERCEPT_PENALTY = 1e-4


@dataclass(frozen=True, eq=False)
class LogitFit:
    """`weights` has a row for the intercept and then one for each of `inputs`, and a column for each class."""

    inputs: Ints
    weights: Floats
    covariance_root: Floats

    def log_probabilities(self, design: Floats) -> Floats:
        """Return classes by rows, for a design of all inputs by rows."""
        scores = self.weights[1:].T.astype(np.float32) @ design[self.inputs] + self.weights[0][:, None]
        return log_softmax(scores)

    def worth(self, groups: Ints) -> Floats:
        """Estimate the rise in AIC from removing each group of inputs: its Wald statistic less twice its freedom.

        `groups` numbers the fit's inputs from 0 in ascending runs.
        """
        edges = np.searchsorted(groups, np.arange(groups[-1] + 2)) + 1
        worth = np.empty(len(edges) - 1)
        for group in range(len(worth)):
            block = slice(edges[group], edges[group + 1])
            root, weights = self.covariance_root[block], self.weights[block]
            covariance = root @ root.T
            freedom = (len(root) - covariance.trace()) * (weights.shape[1] - 1)
            worth[group] = (weights * np.linalg.solve(covariance, weights)).sum() - 2 * freedom
        return worth


class Logit:
    def __init__(self, design: Floats, labels: Ints, classes: int) -> None:
        """`design` is inputs by rows, in float32."""
        self.design = np.ones((len(design) + 1, len(labels)), np.float32)
        self.design[1:] = design
        self._truth = (labels == np.arange(classes)[:, None]).astype(np.float32)
        self.gram = (self.design @ self.design.T).astype(float)
        self.penalty = np.append(_INTERCEPT_PENALTY, np.ones(len(design)))
        shares = self._truth.mean(axis=1)
        # The mean curvature of an intercept-only model, lowered because informative inputs flatten it.
        self._curvature = float(0.75 * (1 - shares @ shares) / (classes - 1))
        # Only differences between classes matter, so the fit has one direction fewer than there are classes.
        self.contrasts = helmert(classes)

    def loss(self, design: Floats, weights: Floats) -> tuple[float, Floats]:
        """Return the unpenalised loss and its gradient, for weights that are contrasts by some rows of the design."""
        contrasts = self.contrasts.astype(np.float32)
        # BLAS is several times faster at a few matrix-vector products than at one very thin matrix product.
        log_p = log_softmax(contrasts.T @ np.array([one @ design for one in weights.astype(np.float32)]))
        gradient = np.array([design @ one for one in contrasts @ (np.exp(log_p) - self._truth)], float)
        return -float((log_p * self._truth).sum(dtype=float)), gradient

    def fit(self, inputs: Ints, start: LogitFit | None = None) -> LogitFit:
        """Fit on `inputs`, in ascending order. `start` is an earlier fit on these inputs and possibly more."""
        rows = np.append(0, inputs + 1)
        design, penalty = self.design[rows], self.penalty[rows]
        weights = np.zeros((len(rows), len(self._truth)))
        if start is not None:
            weights = start.weights[np.append(True, np.isin(start.inputs, inputs))]

        upper = cholesky(self._curvature * self.gram[np.ix_(rows, rows)] + np.diag(penalty), check_finite=False)
        root = dtrtri(upper)[0]

        def loss_and_gradient(rescaled: Floats) -> tuple[float, Floats]:
            weights = rescaled.reshape(-1, len(rows)) @ root.T
            loss, gradient = self.loss(design, weights)
            return loss + 0.5 * (penalty * weights**2).sum(), ((gradient + penalty * weights) @ root).ravel()

        options = {"gtol": _GRADIENT_TOLERANCE, "ftol": 0, "maxiter": 500}
        first = (upper @ weights @ self.contrasts.T).T.ravel()
        result = minimize(loss_and_gradient, first, jac=True, method="L-BFGS-B", options=options)
        # The line search may stop early on float32 rounding, which is harmless once the gradient is small.
        if not np.abs(result.jac).max() < 50 * _GRADIENT_TOLERANCE:
            raise ArithmeticError("the logit did not converge")
        return LogitFit(inputs, root @ result.x.reshape(-1, len(rows)).T @ self.contrasts, root)


def log_softmax(scores: Floats) -> Floats:
    shifted = scores - scores.max(axis=0)
    log_p: Floats = shifted - np.log(np.exp(shifted).sum(axis=0))
    return log_p
