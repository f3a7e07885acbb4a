"""The analyses of simulated homes, with their climates and cases kept in a session's cache."""

from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from engine.batch import Progress, silent
from engine.cache import Cache
from engine.intake.files.containers import open_file
from engine.intake.labels import in_words
from engine.intake.numbers import DecimalMark
from engine.intake.table import Source, Table, read_source
from engine.intake.weather import read_epw
from engine.poverty.home.allocation import Allocation, allocate
from engine.poverty.home.climate import Climate, built_in, climate_of
from engine.poverty.home.index import FuelPoverty, assess, assess_all
from engine.poverty.home.inputs import Home
from engine.poverty.home.reading import read_list
from engine.poverty.regressors.cases import paper_cases
from engine.poverty.regressors.examples import Examples, simulated_examples, table_examples
from engine.problems import Finding

if TYPE_CHECKING:
    from engine.poverty.regressors.comparison import ModelTree
    from engine.poverty.regressors.shortcut import Shortcut

type Place = str | PathLike[str] | bytes | Climate
DEFAULT_PLACE = "Concepcion"


@dataclass(frozen=True, eq=False)
class Homes:
    """A `place` is a built-in climate's name, or an EPW file as a path or as bytes.

    `base` holds fields for every row.
    """

    cache: Cache
    seed: int

    def climate(self, place: Place = DEFAULT_PLACE) -> Climate:
        if isinstance(place, Climate):
            return place
        if isinstance(place, str) and not Path(place).suffix and not Path(place).is_file():
            return built_in(place)
        data = place if isinstance(place, bytes) else open_file(place).content()
        return self.cache.get(("climate", data), lambda: climate_of(read_epw(data)))

    def assess(self, home: Home, place: Place = DEFAULT_PLACE) -> FuelPoverty:
        return assess(home, self.climate(place))

    def assess_list(
        self,
        dwellings: Source,
        base: Mapping[str, Any] | None = None,
        place: Place = DEFAULT_PLACE,
        us: bool = False,
        decimal: DecimalMark | None = None,
        progress: Progress = silent,
    ) -> tuple[pd.DataFrame, tuple[Finding, ...]]:
        listed = read_list(in_words(read_source(dwellings)), us, decimal)
        homes = listed.homes(base or {})
        figures = (one.figures for one in assess_all(homes, self.climate(place), listed.file_rows, progress))
        return pd.DataFrame({"id": listed.ids}).join(pd.DataFrame(figures)), listed.findings

    def allocate(
        self,
        families: Source,
        dwellings: Source,
        base: Mapping[str, Any] | None = None,
        place: Place = DEFAULT_PLACE,
        us: bool = False,
        decimal: DecimalMark | None = None,
        progress: Progress = silent,
    ) -> Allocation:
        queue, vacant = (read_list(in_words(read_source(one)), us, decimal) for one in (families, dwellings))
        climate = self.climate(place)
        key = ("allocation", repr((vars(queue), vars(vacant), base)), climate.weather.digest)
        return self.cache.get(key, lambda: allocate(queue, vacant, base or {}, climate, progress))

    def cases(self, place: Place = DEFAULT_PLACE) -> pd.DataFrame:
        climate = self.climate(place)
        return self.cache.get(("cases", climate.weather.digest), lambda: paper_cases(climate))

    def examples(self, place: Place = DEFAULT_PLACE) -> Examples:
        key = ("examples", self.climate(place).weather.digest)
        return self.cache.get(key, lambda: simulated_examples(self.cases(place)))

    def own_examples(
        self, table: Table, target: str, group: str | None, by: str | None, ignore: tuple[str, ...]
    ) -> Examples:
        key = ("own examples", table, target, group, by, ignore)
        return self.cache.get(key, lambda: table_examples(table, target, group, by, ignore))

    def model_tree(self, examples: Examples) -> ModelTree:
        from engine.poverty.regressors.comparison import model_tree

        return self.cache.get(("model tree", examples.digest, self.seed), lambda: model_tree(examples, self.seed))

    def shortcut(self, home: Home, place: Place = DEFAULT_PLACE) -> Shortcut:
        """The index by M5P, learnt from the paper's cases in this climate."""
        from engine.poverty.regressors.shortcut import shortcut

        return shortcut(self.model_tree(self.examples(place)), home, self.climate(place))
