"""The report's section on the forecast."""

from dataclasses import replace
from functools import partial

import numpy as np

from engine.charts.forecast import outlook
from engine.export.report.content import Gathered, Section
from engine.export.report.small_cells import FEW_HOUSEHOLDS, MIN_CELL_SIZE, blank_rows, is_small
from engine.forecast.ranges import COVERAGE
from engine.forecast.results import Forecast
from engine.forecast.settings import TITLES
from engine.problems import listing
from engine.service.results import required


def build_forecast_section(title: str, analyses: Gathered, suppress: bool) -> Section:
    result = required(analyses.results.forecast)
    method = _describe_method(result)
    has_reading = ~np.isnan(result.panel.use)
    if suppress and has_reading.any(axis=1).sum() < MIN_CELL_SIZE:
        finding = f"The readings are of {FEW_HOUSEHOLDS}, so only a report with household rows shows the forecast."
        return Section(title=title, finding=finding, method=method, notes=result.findings)
    total = result.total()
    omissions = []
    is_small_period = is_small(has_reading.sum(axis=0))
    if suppress and is_small_period.any():
        total = replace(total, past=blank_rows(total.past, is_small_period, ["actual"]))
        omissions.append(f"The chart leaves out each past {result.period} with readings for {FEW_HOUSEHOLDS}.")
    return Section(
        title=title,
        finding=total.headline,
        method=method,
        sentences=(result.verdict,),
        omissions=omissions,
        charts={"Recent use and the forecast": partial(outlook, total, False)},
        tables={"Forecast": total.ahead},
        notes=result.findings,
        rows=lambda: {"Forecasts": result.table()},
    )


def _describe_method(result: Forecast) -> str:
    forecasters = [TITLES[name] for name in result.backtest.weights]
    noun = "forecaster is" if len(forecasters) == 1 else "forecasters, blended, are"
    backtest = "Accuracy comes from a backtest on past origins." if result.accuracy else "There was no backtest."
    return (
        f"Each household is forecast by the {result.period}. The {noun}: {listing(forecasters, len(forecasters))}. "
        f"{backtest} Ranges are {COVERAGE:.0%}, and the total is not weighted."
    )
