"""Why each question was left out of a list: it is irrelevant, or the kept ones already tell what it tells."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from engine.learners.blas import one_blas_thread
from engine.learners.least_squares import Regression
from engine.selection.chi_square import independence_tests
from engine.selection.encoding import LOGIT_BINS, quantile_bins, uncorrelated_dummies
from engine.selection.households import Households
from engine.selection.information import mic_map, profile_mic

_ALPHA, _ADDS = 0.05, 0.01
# A question is redundant once this share of its link with the profile is accounted for.
_MOSTLY = 0.6
_COLUMNS = ["question", "reason", "redundant_with", "why", "mic_with_profile", "mic_with_that", "p_value"]


def profile_regression(households: Households) -> Regression:
    """Least squares from binned answers to the profiles. One question's sum of squares is its chi-square."""
    blocks = [uncorrelated_dummies(quantile_bins(question, LOGIT_BINS)(question)) for question in households.questions]
    return Regression(blocks, uncorrelated_dummies(households.labels))


@one_blas_thread()
def dropped_reasons(households: Households, kept: Collection[str]) -> pd.DataFrame:
    """Return a row for each question that is not kept, from the strongest link with the profile to the weakest.

    Wang and others (2018, section 4.1.2) name the kept question with the highest MIC. Two questions can be
    alike and still tell different things about the profile, so the one named here is the one that accounts for most
    of the dropped question's link with it. Their MIC is given too.
    """
    names, questions, model = households.names, households.questions, profile_regression(households)
    inside = [at for at, name in enumerate(names) if name in kept]
    dropped = [at for at, name in enumerate(names) if name not in kept]

    def links() -> list[float]:
        """Each dropped question's sum of squares, beyond what chance would give it."""
        noise = model.unexplained / max(1, model.spare_freedom)
        return [squares - freedom * noise for squares, freedom in map(model.effect, dropped)]

    alone, beside = links(), np.empty((len(inside), len(dropped)))
    for row, at in enumerate(inside):
        model.move(at)
        beside[row] = links()
        model.move(at)
    for at in inside:
        model.move(at)
    together, rows = links(), []
    p_alone = independence_tests(households).set_index("question")["p_value"]

    for column, at in enumerate(dropped):
        p_value, adds = p_alone[names[at]], model.f_test(at)[1] <= _ADDS
        limit, other = (1 - _MOSTLY) * alone[column], None
        if p_value <= _ALPHA and inside and min(beside[:, column].min(), together[column]) <= limit:
            reason, other = "redundant", inside[beside[:, column].argmin()]
            why = (
                f"{questions[other].title} accounts for most of its link with the outcome."
                if beside[:, column].min() <= limit
                else f"The kept questions together account for most of its link, above all {questions[other].title}."
            )
        elif adds:
            reason, why = "informative", "It would add something of its own to the kept questions."
        elif p_value <= _ALPHA:
            reason, why = "weak", "Its link is slight, and may be chance."
        else:
            reason, why = "irrelevant", "Its link is no stronger than chance would give."
        shared = np.nan if other is None else mic_map([questions[at], questions[other]]).iloc[0, 1]
        partner = None if other is None else names[other]
        rows.append((names[at], reason, partner, why, profile_mic(questions[at], households), shared, p_value))
    return pd.DataFrame(rows, columns=_COLUMNS).sort_values("p_value", kind="stable", ignore_index=True)
