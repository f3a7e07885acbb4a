"""What to forecast."""

from dataclasses import dataclass
from datetime import date

from engine.problems import InputError, listing, quoted

BLEND = "blend"
TITLES = {
    BLEND: "The blend",
    "hybrid": "ARIMA with SVR (the hybrid)",
    "arima": "ARIMA",
    "svr": "SVR",
    "tree": "Tree",
    "forest": "Forest",
    "arima-forest": "ARIMA with a forest",
    "level": "Recent level",
    "pooled": "Pooled level",
    "naive": "Repeat the last season",
}
# Each period's usual and longest horizon.
HORIZONS = {"day": (28, 366), "month": (12, 36)}


@dataclass(frozen=True)
class ForecastSettings:
    """The `period` is day or month, by default as the readings allow. Readings from the `origin` on are not used."""

    horizon: int | None = None
    period: str | None = None
    origin: date | None = None
    model: str = BLEND

    def __post_init__(self) -> None:
        for what, value, allowed in (("period", self.period or "day", [*HORIZONS]), ("model", self.model, [*TITLES])):
            if value not in allowed:
                raise InputError("unknown-setting", f"The {what} is {listing(allowed, 12, 'or')}, not {quoted(value)}.")
        if self.horizon is not None and self.horizon < 1:
            raise InputError("unknown-setting", "The horizon is at least 1.")
