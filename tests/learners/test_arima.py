import numpy as np
import pytest
from scipy.signal import lfilter
from statsmodels.tsa.arima.model import ARIMA

from engine.learners.arima import arima_forecasts, fit_arimas


@pytest.mark.parametrize(
    ("order", "ar", "ma"),
    [((1, 0, 1), [0.8], [-0.3]), ((2, 0, 1), [0.5, 0.3], [0.4]), ((0, 1, 1), [], [-0.6]), ((1, 1, 1), [0.4], [-0.8])],
)
@pytest.mark.filterwarnings("ignore")
def test_coefficients_and_forecasts_are_statsmodels_even_with_gaps(order, ar, ma):
    rng = np.random.default_rng(0)
    series = lfilter([1, *ma], [1, *np.negative(ar)], rng.normal(size=2000))
    series = 50 + (series.cumsum() if order[1] else series)
    series[rng.integers(10, 1900, 10)] = np.nan
    theirs, (ds, models) = ARIMA(series, order=order).fit(), fit_arimas(series[None], np.array([order]))
    assert [*models[0, 1 : 1 + len(ar)], models[0, 3]] == pytest.approx([*theirs.arparams, *theirs.maparams], abs=0.04)
    assert arima_forecasts(series[None], ds, models, np.array([0]), np.array([2000]), 10)[0] == pytest.approx(
        theirs.forecast(10), abs=0.1
    )


def test_a_random_walk_is_differenced_and_noise_is_not():
    noise = np.random.default_rng(1).normal(size=(20, 400))
    assert (fit_arimas(noise.cumsum(axis=1))[0].mean(), fit_arimas(noise)[0].mean()) == pytest.approx((1, 0), abs=0.2)
