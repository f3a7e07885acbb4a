"""The group lasso for multinomial logit (Yuan and Lin 2006; Meier, van de Geer and Bühlmann 2008).

Each step minimises Böhning's quadratic bound on the loss, so the rows are read once a step and not once a group.
"""

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.learners.kernels import kernel
from engine.learners.logit import Logit

# Böhning's bound on the curvature of the multinomial loss.
_BOUND = 0.5
_PATH_STEP = 0.8
# Penalties are in units where a group of pure noise enters at about 1.
_LEAST_PENALTY = 0.7
_TOLERANCE, _MOST_STEPS = 0.02, 200


class GroupLasso:
    def __init__(self, design: Floats, group_of_input: Ints, free: Flags, labels: Ints, classes: int) -> None:
        """`design` is inputs by rows, each of variance 1 and uncorrelated within its group. Groups that are `free`
        have no penalty.
        """
        self._model = Logit(design, labels, classes)
        self._edges = np.append(0, 1 + np.searchsorted(group_of_input, np.arange(len(free) + 1)))
        shares = np.bincount(labels, minlength=classes) / len(labels)
        self.units: Floats = np.sqrt(len(labels) * np.diff(self._edges)[1:].clip(1) * (1 - shares @ shares))
        self._charges = np.append(0, np.where(free, 0, self.units))
        self._curvature = _BOUND * self._model.gram
        # A group that is not quite uncorrelated in these rows is bounded by its largest eigenvalue.
        blocks = (
            self._curvature[one:other, one:other] for one, other in zip(self._edges, self._edges[1:], strict=False)
        )
        self._bounds = np.array([np.linalg.eigvalsh(block).max(initial=1e-9) for block in blocks])
        self._weights = np.zeros((classes - 1, len(design) + 1))

    @property
    def weights(self) -> Floats:
        """The intercept and then the inputs, by classes."""
        weights: Floats = self._weights.T @ self._model.contrasts
        return weights

    def fit(self, penalty: float, tolerance: float = _TOLERANCE) -> Floats:
        """Refit from the last solution, and return each group's pull: it is in the model if that passes the penalty."""
        pulls, last = np.empty(len(self._bounds)), self._weights
        for count in range(_MOST_STEPS):
            # The bound makes every step too short, which Nesterov's momentum makes up for.
            last, self._weights = self._weights, self._weights + count / (count + 3) * (self._weights - last)
            gradient, before = self._model.loss(self._model.design, self._weights)[1], self._weights.copy()
            _descend(
                self._weights, gradient, self._curvature, self._edges, self._bounds, penalty * self._charges, pulls
            )
            step = self._weights - before
            if (step @ self._curvature * step).sum() / 2 < tolerance:
                break
        return pulls[1:] / self.units

    def entry_penalties(self) -> Floats:
        """Return the penalty below which each group stays in the model, between the points of a falling path."""
        pulls = self.fit(1e30)
        charged = self._charges[1:] > 0
        penalty, entry = float(pulls[charged].max(initial=0)), pulls.copy()
        while penalty > _LEAST_PENALTY:
            lower = max(_LEAST_PENALTY, penalty * _PATH_STEP)
            new_pulls = self.fit(lower)
            short, over = penalty - pulls, new_pulls - lower
            crossing = lower + (penalty - lower) * over / np.maximum(over + np.abs(short), 1e-12)
            entry = np.where(over <= 0, new_pulls, np.where(short >= 0, crossing, entry))
            penalty, pulls = lower, new_pulls
        return np.where(charged, entry, np.inf)


@kernel(fastmath=True)
def _descend(
    weights: Floats, gradient: Floats, curvature: Floats, edges: Ints, bounds: Floats, charges: Floats, pulls: Floats
) -> None:
    """Shrink one group at a time, for a few rounds, keeping `gradient` true for the quadratic."""
    for _ in range(4):
        for group in range(len(bounds)):
            squares = 0.0
            for way in range(len(weights)):
                for one in range(edges[group], edges[group + 1]):
                    squares += (bounds[group] * weights[way, one] - gradient[way, one]) ** 2
            pulls[group] = np.sqrt(squares)
            kept = max(0.0, 1 - charges[group] / max(pulls[group], 1e-12))
            for way in range(len(weights)):
                steps = np.empty(edges[group + 1] - edges[group])
                for at in range(len(steps)):
                    one = edges[group] + at
                    steps[at] = kept * (weights[way, one] - gradient[way, one] / bounds[group]) - weights[way, one]
                for at in range(len(steps)):
                    if steps[at]:
                        one = edges[group] + at
                        weights[way, one] += steps[at]
                        for other in range(len(curvature)):
                            gradient[way, other] += steps[at] * curvature[one, other]
