"""The mean and variance of a model's outputs given only some of its inputs, with no refit.

The outputs are regressed on a few features of each input group. One covariance matrix then gives the ridge regression
on any subset of the groups, by Gaussian conditioning (Little and Rubin 2002, section 7.4).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Flags, Floats, Ints
from engine.learners.kernel_ridge import RidgeSolver
from engine.learners.kernels import kernel

# The cost of a row is cubic in the feature count. These limits keep it near that of the full model on RECS 2020.
MAX_GROUPS = 130
MAX_EXTRA_FEATURES = 40
MAX_PRODUCTS = 20
MAX_PRODUCT_FACTORS = 40
MIN_EXTRA_STRENGTH = 0.003  # in standard deviations of an output
MIN_PRODUCT_Z_SCORE = 4.0  # about one false product among the 780 candidates in 20 fits
PRIOR_SAMPLE_SIZE = 10  # ridge penalty on standardised features, as a row count
MIN_PENALTY = 1e-3


@dataclass(frozen=True, eq=False, kw_only=True)
class Conditional:
    """`mean` and `variance` are rows by outputs. `contributions` is rows by groups, for the last output, or empty.

    `loss` is the share of the last output's explained variance that a row's missing groups remove, from 0 to 1.
    """

    mean: Floats
    variance: Floats
    loss: Floats
    contributions: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class MarginalModel:
    """Feature i is `tables[i][level]` for i < len(tables), and else the product of two of those, named by `factors`.

    `feature_groups` has shape (2, feature_count): the groups that a feature needs. `moments` and `weights` are outputs
    by features. `residual_variance` is that of each output around the regression on all features.
    """

    tables: Sequence[Floats]
    factors: Ints
    product_means: Floats
    feature_groups: Ints
    covariance: Floats
    precision: Floats
    moments: Floats
    weights: Floats
    intercepts: Floats
    residual_variance: Floats

    def predict(self, levels: Sequence[Ints], missing: Flags, explain: bool = False) -> Conditional:
        """`levels` has one array a group, and `missing` is rows by groups."""
        features = self._build_features(levels, is_used=~missing.all(axis=0))
        packed = np.ascontiguousarray(np.packbits(missing, axis=1))
        pattern_indices = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)[1]
        mean = np.zeros((len(missing), len(self.intercepts)))
        variance = np.zeros_like(mean)
        contributions = np.zeros((len(missing) if explain else 0, missing.shape[1]))
        _condition_rows(
            features,
            np.ascontiguousarray(missing),
            pattern_indices,
            np.argsort(pattern_indices),
            self.feature_groups,
            (self.covariance, self.precision, self.moments, self.weights),
            (mean, variance, contributions),
        )
        explained_variance = max(float(self.moments[-1] @ self.weights[-1]), np.finfo(float).tiny)
        return Conditional(
            mean=mean + self.intercepts,
            variance=variance,
            loss=np.clip(variance[:, -1] / explained_variance, 0, 1),
            contributions=contributions,
        )

    def _build_features(self, levels: Sequence[Ints], is_used: Flags) -> Floats:
        """Return features by rows. The features of a group that is not `is_used` are left 0."""
        features = np.zeros((len(self.covariance), len(levels[0])), np.float32)
        for index, (table, group) in enumerate(zip(self.tables, self.feature_groups[0], strict=False)):
            if is_used[group]:
                features[index] = table.take(levels[group])
        features[len(self.tables) :] = features[self.factors[0]] * features[self.factors[1]]
        features[len(self.tables) :] -= self.product_means[:, None]
        return features


def fit_marginal_model(encodings: Sequence[Floats], levels: Sequence[Ints], outputs: Floats) -> MarginalModel:
    """Fit to the `outputs` (rows by outputs) that a model gives its training rows.

    `encodings[g]` is inputs by levels for group g, and `levels[g]` is each row's index into it.
    """
    row_count = len(outputs)
    centred = outputs - outputs.mean(axis=0)
    groups, tables = _select_features(encodings, levels, centred / np.maximum(centred.std(axis=0), 1e-9))
    main = np.array([table.take(levels[group]) for group, table in zip(groups, tables, strict=True)], float)
    penalty = MIN_PENALTY + PRIOR_SAMPLE_SIZE / row_count
    factors = _select_products(main, groups, centred[:, -1], penalty)
    products = main[factors[0]] * main[factors[1]]
    product_means = products.mean(axis=1)
    features = np.vstack([main, products - product_means[:, None]])
    covariance = features @ features.T / row_count + penalty * np.eye(len(features))
    precision = np.linalg.inv(covariance)
    moments = centred.T @ features.T / row_count
    weights = moments @ precision
    return MarginalModel(
        tables=tables,
        factors=factors,
        product_means=product_means.astype(np.float32),
        feature_groups=np.ascontiguousarray(np.hstack([[groups, groups], groups[factors]])),
        covariance=covariance,
        precision=np.ascontiguousarray(precision),
        moments=moments,
        weights=weights,
        intercepts=outputs.mean(axis=0),
        residual_variance=(centred.T - weights @ features).var(axis=1),
    )


def _select_features(encodings: Sequence[Floats], levels: Sequence[Ints], targets: Floats) -> tuple[Ints, list[Floats]]:
    """Return each feature's group and its standardised value by level, strongest first.

    A group's effect in a subset lies near the span of its effect alone and its effect beside all other groups. Its
    features are the principal components of those effects.
    """
    row_count = len(targets)
    design = np.vstack([encoding.take(indices, axis=1) for encoding, indices in zip(encodings, levels, strict=True)])
    means = design.mean(axis=1, keepdims=True)
    design -= means
    solver = RidgeSolver(design)
    joint_weights = np.column_stack([solver.fit(target).weights for target in targets.T])
    ends = np.cumsum([len(encoding) for encoding in encodings])
    leading: list[tuple[float, int, Floats]] = []
    extra: list[tuple[float, int, Floats]] = []
    for group, encoding in enumerate(encodings):
        inputs = slice(ends[group] - len(encoding), ends[group])
        block = design[inputs].astype(float)
        gram = block @ block.T
        single_weights = np.linalg.solve(gram + np.eye(len(gram)), block @ targets)
        effects = np.hstack([joint_weights[inputs], single_weights])
        variances, directions = np.linalg.eigh(effects.T @ gram @ effects / row_count)
        for rank, (variance, direction) in enumerate(zip(variances[::-1], directions.T[::-1], strict=True)):
            strength = float(np.sqrt(max(variance, 1e-12)))
            table = ((effects @ direction / strength) @ (encoding - means[inputs])).astype(np.float32)
            if rank == 0:
                leading.append((strength, group, table))
            elif strength > MIN_EXTRA_STRENGTH:
                extra.append((strength, group, table))
            else:
                break
    leading.sort(key=lambda feature: -feature[0])
    extra.sort(key=lambda feature: -feature[0])
    selected = sorted(leading[:MAX_GROUPS] + extra[:MAX_EXTRA_FEATURES], key=lambda feature: -feature[0])
    return np.array([group for _, group, _ in selected]), [table for _, _, table in selected]


def _select_products(features: Floats, groups: Ints, target: Floats, penalty: float) -> Ints:
    """Return the pairs of features, shape (2, product_count), whose products best explain the additive residuals."""
    row_count = len(target)
    gram = features @ features.T + row_count * penalty * np.eye(len(features))
    residuals = target - np.linalg.solve(gram, features @ target) @ features
    candidates = features[:MAX_PRODUCT_FACTORS]
    weighted = candidates * residuals
    z_scores = np.abs(weighted @ candidates.T) / np.sqrt(np.square(weighted) @ np.square(candidates).T + 1e-12)
    first, second = np.triu_indices(len(candidates), 1)
    z_scores = np.where(groups[first] == groups[second], 0, z_scores[first, second])
    best = np.argsort(-z_scores, kind="stable")[:MAX_PRODUCTS]
    best = best[z_scores[best] > MIN_PRODUCT_Z_SCORE]
    return np.array([first[best], second[best]])


@kernel()
def _condition_rows(
    features: Floats,
    missing: Flags,
    pattern_indices: Ints,
    row_order: Ints,
    feature_groups: Ints,
    regression: tuple[Floats, Floats, Floats, Floats],
    results: tuple[Floats, Floats, Floats],
) -> None:
    """Fill `results`. `row_order` puts equal patterns together, so that each is solved once."""
    covariance, precision, moments, full_weights = regression
    mean, variance, contributions = results
    output_count, feature_count = moments.shape
    observed = np.empty(feature_count, np.int64)
    absent = np.empty(feature_count, np.int64)
    factor = np.empty((feature_count, feature_count))
    solution = np.empty(feature_count)
    weights = np.empty((output_count, feature_count))
    lost_variance = np.empty(output_count)
    observed_count = 0
    previous_pattern = -1
    for row in row_order:
        if pattern_indices[row] != previous_pattern:
            previous_pattern = pattern_indices[row]
            observed_count = absent_count = 0
            for feature in range(feature_count):
                if missing[row, feature_groups[0, feature]] or missing[row, feature_groups[1, feature]]:
                    absent[absent_count] = feature
                    absent_count += 1
                else:
                    observed[observed_count] = feature
                    observed_count += 1
            # The two forms are equal by the block inverse formula; the smaller system is solved.
            use_covariance = observed_count <= absent_count
            indices = observed[:observed_count] if use_covariance else absent[:absent_count]
            _factorize(covariance if use_covariance else precision, indices, factor)
            for output in range(output_count):
                right_side = moments[output] if use_covariance else full_weights[output]
                quadratic_form = _solve(factor, right_side, indices, solution)
                if use_covariance:
                    lost_variance[output] = _dot(moments[output], full_weights[output], feature_count) - quadratic_form
                    for index in range(observed_count):
                        weights[output, observed[index]] = solution[index]
                else:
                    lost_variance[output] = quadratic_form
                    for feature in range(feature_count):
                        weights[output, feature] = full_weights[output, feature]
                    for index in range(absent_count):
                        _subtract_scaled(weights[output], precision[absent[index]], solution[index], feature_count)
        for output in range(output_count):
            variance[row, output] = max(lost_variance[output], 0.0)
            for feature in observed[:observed_count]:
                term = weights[output, feature] * features[feature, row]
                mean[row, output] += term
                if len(contributions) and output == output_count - 1:
                    contributions[row, feature_groups[0, feature]] += term / 2
                    contributions[row, feature_groups[1, feature]] += term / 2


@kernel()
def _factorize(matrix: Floats, indices: Ints, factor: Floats) -> None:
    """Write the lower Cholesky factor of the submatrix at `indices` to `factor`."""
    for row in range(len(indices)):
        for column in range(row + 1):
            remainder = matrix[indices[row], indices[column]] - _dot(factor[row], factor[column], column)
            factor[row, column] = np.sqrt(remainder) if row == column else remainder / factor[column, column]


@kernel()
def _solve(factor: Floats, right_side: Floats, indices: Ints, solution: Floats) -> float:
    """Write x to `solution`, where L L' x = b and b = right_side[indices], and return b' x."""
    size = len(indices)
    for row in range(size):
        solution[row] = (right_side[indices[row]] - _dot(factor[row], solution, row)) / factor[row, row]
    quadratic_form = _dot(solution, solution, size)
    for row in range(size - 1, -1, -1):
        solution[row] /= factor[row, row]
        _subtract_scaled(solution, factor[row], solution[row], row)
    return quadratic_form


@kernel(fastmath={"reassoc", "contract"})
def _dot(left: Floats, right: Floats, size: int) -> float:
    total = 0.0
    for index in range(size):
        total += left[index] * right[index]
    return total


@kernel()
def _subtract_scaled(target: Floats, vector: Floats, scale: float, size: int) -> None:
    for index in range(size):
        target[index] -= scale * vector[index]
