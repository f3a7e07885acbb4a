"""The selectors and the model tree as scikit-learn estimators, for pipelines and searches."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from engine.arrays import Flags
from engine.intake.column import Kind, Role
from engine.intake.kinds import MAX_CATEGORIES
from engine.intake.targets import MAX_PROFILES
from engine.learners.m5p import M5P
from engine.profiles.classes import ProfileSettings
from engine.selection.registry import with_settings
from engine.session import Session

__all__ = ["M5P", "QuestionSelector"]


class QuestionSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the columns that one of the dashboard's methods chooses. They may hold words and blanks.

    A numeric column is taken as a number, and any other as answers. `y` is classes, or an amount that is cut into
    `classes` equal groups. `settings` are the method's own, such as `{"top": 5}`.
    """

    def __init__(
        self, method: str = "rfe", settings: dict[str, float] | None = None, classes: int = 3, random_state: int = 0
    ) -> None:
        self.method, self.settings, self.classes, self.random_state = method, settings, classes, random_state

    def fit(self, X: Any, y: Any) -> Self:
        validate_data(self, X, y, skip_check_array=True)
        check_consistent_length(X, y)
        table, outcome = pd.DataFrame(X).infer_objects(), pd.Series(np.asarray(y).ravel())
        # Plain names, so that nothing is set aside for what it is called.
        names = [f"x{place:05d}" for place in range(table.shape[1])]
        table = table.set_axis(names, axis=1).reset_index(drop=True)
        numbers = [name for name in names if table[name].dtype.kind in "fiu" and table[name].notna().any()]
        usable = [name for name in names if name in numbers or 1 < table[name].nunique(dropna=False) <= MAX_CATEGORIES]
        is_amount = outcome.dtype.kind in "fiu" and outcome.nunique() > MAX_PROFILES
        session = Session(self.random_state)
        texts = {name: "str" for name in usable if name not in numbers}
        session.load(
            table[usable].astype(texts).assign(y=outcome, id=range(len(table))).to_parquet(),
            roles=dict.fromkeys(usable, Role.FEATURE) | {"y": Role.CONSUMPTION if is_amount else Role.PROFILE},
            kinds=dict.fromkeys(numbers, Kind.NUMBER),
            require_usable=False,
        )
        session.edit(codes=dict.fromkeys([*numbers, "y"], ()))
        session.profile_settings = ProfileSettings("equal", self.classes)
        settings = {f"{self.method}.{name}": str(value) for name, value in (self.settings or {}).items()}
        selected = session.select(with_settings([self.method], settings)[0]).selected
        self.support_: Flags = np.isin(names, selected)
        return self

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = tags.target_tags.required = (
            True
        )
        return tags
