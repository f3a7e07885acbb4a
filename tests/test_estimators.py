import numpy as np
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from engine import M5P, QuestionSelector
from engine.selection.registry import SELECTORS
from tests.support import DRIVERS, planted

HOMES = planted()
ANSWERS, KWH = HOMES.drop(columns="kwh"), HOMES["kwh"]


@pytest.mark.parametrize("method", SELECTORS)
def test_every_selector_keeps_the_strongest_planted_questions(method):
    kept = clone(QuestionSelector(method)).fit(ANSWERS, KWH).get_feature_names_out()
    assert {"rooms", "heating"} <= set(kept) != set(ANSWERS)


def test_a_selector_and_m5p_work_in_one_cross_validated_pipeline():
    words = make_column_transformer(
        (OneHotEncoder(sparse_output=False), make_column_selector(dtype_exclude="number")), remainder="passthrough"
    )
    pipeline = make_pipeline(QuestionSelector("mic").set_output(transform="pandas"), words, M5P())
    straight = cross_val_score(make_pipeline(words, LinearRegression()), ANSWERS, KWH, cv=3).mean()
    # A straight line misses the planted U-shape, and the planted noise leaves an R2 of about 0.92.
    assert straight + 0.1 < cross_val_score(pipeline, ANSWERS, KWH, cv=3).mean() < 0.93
    assert set(pipeline.fit(ANSWERS, KWH)[0].get_feature_names_out()) >= DRIVERS


def test_settings_can_be_searched_on_a_plain_array():
    inputs = np.random.default_rng(0).normal(size=(400, 6))
    grid = {"questionselector__settings": [{"top": 1}, {"top": 2}]}
    search = GridSearchCV(make_pipeline(QuestionSelector("pearson"), M5P()), grid, cv=2).fit(
        inputs, inputs[:, 1] - inputs[:, 4]
    )
    assert search.best_estimator_[0].get_support(indices=True).tolist() == [1, 4]


def test_a_columns_name_never_sets_it_aside_and_classes_may_be_words():
    answers = ANSWERS.rename(columns={"rooms": "kwh bill", "heating": "sex"}).mask(
        ANSWERS.index.to_series() % 40 == 0, axis=0
    )
    selector = QuestionSelector("chi2").fit(answers, np.where(KWH.median() < KWH, "more", "less"))
    assert {"kwh bill", "sex"} <= set(selector.get_feature_names_out())
