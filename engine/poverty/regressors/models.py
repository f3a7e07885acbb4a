"""The regressors, with the settings that the paper found best and the ranges that it swept."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor

from engine.learners.m5p import M5P

# The network is stopped after a set number of steps on purpose.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn.neural_network")


@dataclass(frozen=True)
class Regressor:
    """`published` is the paper's R², MAE, RMSE and seconds. `most_rows` caps what a slow model learns from."""

    title: str
    make: Callable[[], Any]
    scaled: bool = False
    sweep: Mapping[str, Sequence[float]] = field(default_factory=dict)
    published: tuple[float, ...] = ()
    most_rows: int = 200_000

    def build(self, seed: int, settings: Mapping[str, float] | None = None) -> Any:
        """Blanks are filled, and scales set, from the rows that it learns from."""
        model = self.make()
        model.set_params(**{"random_state": seed} if "random_state" in model.get_params() else {}, **settings or {})
        steps = make_pipeline(SimpleImputer(keep_empty_features=True), *[StandardScaler()] * self.scaled, model)
        return (
            TransformedTargetRegressor(steps, transformer=StandardScaler(), check_inverse=False)
            if self.scaled
            else steps
        )


REGRESSORS = {
    "mlp": Regressor(
        "MLP",
        lambda: MLPRegressor(
            hidden_layer_sizes=14, activation="logistic", solver="lbfgs", alpha=0.1, max_iter=400, tol=1e-7
        ),
        scaled=True,
        sweep={"hidden_layer_sizes": (1, 2, 4, 6, 8, 10, 12, 14, 16)},
        published=(0.999, 0.008, 0.010, 391),
        most_rows=50_000,
    ),
    "knn": Regressor(
        "k-NN",
        lambda: KNeighborsRegressor(2, p=4),
        scaled=True,
        sweep={"n_neighbors": (1, 2, 3, 5, 10, 15, 25), "p": (1, 2, 3, 4)},
        published=(0.917, 0.082, 0.110, 653),
        most_rows=50_000,
    ),
    "cart": Regressor(
        "CART",
        lambda: DecisionTreeRegressor(max_depth=12, min_samples_leaf=2),
        sweep={"max_depth": (2, 4, 6, 8, 10, 12), "min_samples_leaf": (2, 10, 30)},
        published=(0.993, 0.027, 0.034, 11),
    ),
    "forest": Regressor(
        "Random forest",
        lambda: RandomForestRegressor(153, max_depth=12, min_samples_leaf=2),
        sweep={"n_estimators": (1, 10, 25, 50, 100, 150, 200)},
        published=(0.996, 0.022, 0.028, 95),
        most_rows=50_000,
    ),
    "m5p": Regressor("M5P", M5P, published=(0.998, 0.014, 0.018, 26)),
    "svr": Regressor(
        "SVR",
        lambda: SVR(C=2.1, gamma=0.15, epsilon=0.03),
        scaled=True,
        sweep={"C": (0.1, 1.1, 2.1, 4), "gamma": (0.05, 0.1, 0.15, 0.2)},
        published=(0.998, 0.011, 0.017, 67_771),
        most_rows=8_000,
    ),
    "linear": Regressor("Linear regression", LinearRegression, scaled=True),
    "xgboost": Regressor("XGBoost", lambda: XGBRegressor(n_estimators=300, learning_rate=0.1, n_jobs=1)),
}
