"""Run by statsforecast's own interpreter: `python autoarima.py IN.npy HORIZON OUT.npy`, with one row a home."""

import sys
import time

import numpy as np
from statsforecast.models import AutoARIMA

if __name__ == "__main__":
    series, horizon = np.load(sys.argv[1]), int(sys.argv[2])
    AutoARIMA(season_length=7).forecast(np.arange(60.0) % 9, horizon)
    start, forecasts = time.perf_counter(), []
    for one in series:
        known = np.flatnonzero(~np.isnan(one))
        filled = np.interp(np.arange(known[0], len(one)), known, one[known])
        result = AutoARIMA(season_length=7).forecast(filled, horizon, level=[80])
        forecasts.append([result["mean"], result["lo-80"], result["hi-80"]])
    np.save(sys.argv[3], forecasts)
    print(time.perf_counter() - start)
