"""Homes from what people type or list: field names in their usual spellings, and metric or US units."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from engine.intake import vocabulary
from engine.intake.answers import typed_number
from engine.intake.decimals import NumberReader
from engine.intake.kinds import is_blank
from engine.intake.numbers import DecimalMark
from engine.intake.table import Table
from engine.intake.vocabulary import times_a_year, words
from engine.poverty.home.inputs import ABOUT, Home, decile_income, to_metric
from engine.problems import Finding, InputError, counted, in_row, listing, quoted

MOST_HOMES = 50_000
COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_US = re.compile(r"\b((sq|square|cu|cubic) ?)?(ft|feet)( [23])?$|\b(deg )?f$|\b((per|a) )?therm$|\bbtu\b.*")
_METRIC = re.compile(r"\b((sq|square) ?)?(m|metres|meters)( [23])?$|\b(deg|degrees|(deg )?c|k|((per|a) )?kwh|w m 2 k)$")
_PERIOD = re.compile(r"\b((per|a) )?(annual|yearly|year|monthly|month|weekly|week|clp|usd|gbp|eur)\b")
_EXTRA = {"decile": "(income )?decile", "bedrooms": "(number of )?(bedrooms|beds)( needed)?|bedroom need"}
_SYNONYMS = {
    "apartment": "flat",
    "semi": "semi-detached",
    "terrace": "terraced",
    "electric": "electric heaters",
    "gas": "gas boiler",
    "wood": "wood stove",
    "oil": "oil or kerosene",
    "kerosene": "oil or kerosene",
}
_TIMES_A_YEAR = {"income": 12, "subsidy": 12, "appliances_kwh": 1}
_CHEAPEST_IN_PESOS = 5
_NEVER_BLANK = ("income", "price", "decile", "people", "bedrooms")


@dataclass(frozen=True, eq=False)
class HomeList:
    """Each row's fields in metric units, with `bedrooms` if the file has them."""

    ids: list[str] | list[int]
    file_rows: list[int]
    fields: list[dict[str, Any]]
    findings: tuple[Finding, ...]

    def homes(self, base: Mapping[str, Any], with_money: bool = True) -> list[Home]:
        homes = []
        for row, own in zip(self.file_rows, self.fields, strict=True):
            with in_row(row):
                # A row's own decile comes before an income that is given for all.
                shared = {name: one for name, one in base.items() if name != "income" or "decile" not in own}
                homes.append(home_with(shared | own))
                if with_money:
                    check_currency(shared | own)
        return homes


def home_with(fields: Mapping[str, Any]) -> Home:
    """An income comes before a decile. A volume with no floor area sets that too, and a position alone means a flat."""
    own = {name: value for name, value in fields.items() if name in ABOUT}
    if "decile" in fields:
        own.setdefault("income", decile_income(fields["decile"]))
    if "position" in own:
        own.setdefault("kind", "flat")
    if "volume_m3" in own and "floor_area_m2" not in own:
        area = own.get("ground_m2", 0) + own.get("roof_m2", 0) + own.get("shared_floor_m2", 0)
        known = {"ground_m2", "roof_m2", "shared_floor_m2"} <= own.keys()
        own["floor_area_m2"] = (
            area / 2 * own.get("storeys", 1) if known else own["volume_m3"] / own.get("ceiling_m", Home.ceiling_m)
        )
    return replace(Home(), **own)


def check_currency(given: Mapping[str, Any]) -> None:
    """The default income and price, and a decile's income, are in pesos, and cannot stand beside another currency."""
    if "decile" in given and "income" not in given:
        if min(given.get("price", Home.price), given.get("fuel_price") or Home.price) < _CHEAPEST_IN_PESOS:
            raise InputError("bad-home", "A decile's income is in Chilean pesos, so the price must be too.")
    elif given.keys() & {"income", "price", "fuel_price"} and (
        lacks := [one for one in ("income", "price") if one not in given]
    ):
        raise InputError("bad-home", f"Give {listing(lacks)} too, so that all money is in one currency.")


def typed_fields(texts: Mapping[str, str], us: bool = False) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, text in texts.items():
        if (field := _field_named(name)) is None:
            raise InputError("bad-home", f"A home has no field {quoted(name)}; it has {listing([*ABOUT], 60)}.")
        fields |= _read(field, name, text, typed_number(text), us)
    return fields


def read_list(table: Table, us: bool = False, decimal: DecimalMark | None = None) -> HomeList:
    """One row a dwelling or a family. A column whose name gives a unit is in that unit, whatever `us` says."""
    rows, numbers = table.file_rows.tolist(), NumberReader(table, decimal)
    if len(rows) > MOST_HOMES:
        raise InputError("too-large", f"The list has {len(rows):,} rows; the limit is {MOST_HOMES:,}.")
    named = {column.name: _field_named(column.name) for column in table.columns}
    others = [column for column in table.columns if named[column.name] is None]
    is_name = re.compile(rf"{vocabulary.ID.pattern}|^(name|dwelling|family|home|household|address|unit|ref\w*)$")
    label = max(
        (one for one in others if is_name.search(words(one.name))), key=lambda one: len(one.texts), default=None
    )
    if label and len(label.texts) < len(rows):
        again = label.texts[int(np.bincount(label.codes).argmax())].as_py()
        raise InputError(
            "repeated-ids", f"{label.name} has {quoted(again)} more than once, and each row needs its own."
        )
    if len(others) == len(named):
        raise InputError("bad-home", f"No column describes a home: name them as in {listing([*ABOUT], 4)}.")
    findings = [*table.findings, *_unknown(column.name for column in others if column is not label)]
    fields: list[dict[str, Any]] = [{} for _ in rows]
    for column in table.columns:
        if (field := named[column.name]) is None:
            continue
        if len(twins := [name for name, one in named.items() if one == field]) > 1:
            raise InputError("bad-home", f"{listing(twins)} both give {field}: keep one.")
        (values, guessed), blank, texts = numbers.values(column), is_blank(column.texts), column.texts.to_pylist()
        findings += [guessed] if guessed else []
        for row, own, code in zip(rows, fields, column.codes.tolist(), strict=True):
            if not blank[code] or field in _NEVER_BLANK:
                with in_row(row):
                    own |= _read(field, column.name, texts[code], values[code], us)
        if (count := int(blank[column.codes].sum())) and getattr(Home, field) is not None:
            message = f"{column.name} is blank in {counted(count, 'row')}, where the default is used."
            findings.append(Finding("default-used", message, (column.name,), warning=True))
    return HomeList(label.cells() if label else rows, rows, fields, tuple(findings))


def _unknown(names: Iterable[str]) -> list[Finding]:
    unknown = tuple(names)
    message = f"Did not use {listing(unknown)}: no field of a home has such a name."
    return [Finding("unknown-fields", message, unknown, warning=True)] if unknown else []


def _stem(name: str) -> str:
    plain = " ".join(_PERIOD.sub("", words(name)).split())
    return _METRIC.sub("", _US.sub("", plain)).strip() or plain


def _field_named(name: str) -> str | None:
    patterns = {field: f"{_stem(field)}|{_stem(about.label)}|{about.aliases or '$.'}" for field, about in ABOUT.items()}
    return next((field for field, pattern in (patterns | _EXTRA).items() if re.fullmatch(pattern, _stem(name))), None)


def _read(field: str, name: str, text: str, number: float, us: bool) -> dict[str, Any]:
    about, said = ABOUT.get(field), words(text)
    if about and about.choices:
        known = {words(choice): choice for choice in about.choices}
        if field == "position" and number >= 0:
            raise InputError("bad-home", f"{name} is ground, middle or top; a number does not say which is the top.")
        return {
            field: known.get(said.removesuffix(" floor").removesuffix(" glazing").removesuffix(" house"))
            or _SYNONYMS.get(said, text)
        }
    if field == "orientation_deg" and np.isnan(number):
        spellings = [(one.replace("-", ""), "".join(part[0] for part in one.split("-"))) for one in COMPASS]
        number = next((45 * at for at, names in enumerate(spellings) if said.replace(" ", "") in names), np.nan)
    if np.isnan(number):
        raise InputError("bad-home", f"{name} must be a number, not {quoted(text)}.")
    if field == "decile":
        decile_income(number)
    if field == "bedrooms" and (number % 1 or not 0 <= number <= 20):
        raise InputError("bad-home", f"{name} must be a whole number from 0 to 20, not {number:g}.")
    if field in _TIMES_A_YEAR and re.search("annual|year|quarter|month|week|daily", words(name)):
        number *= times_a_year(name) / _TIMES_A_YEAR[field]
    if (
        about
        and about.measure
        and (
            _US.search(words(name))
            or _US.search(said)
            or (us and not _METRIC.search(words(name)) and not _METRIC.search(said))
        )
    ):
        number = to_metric(number, about.measure)
    return {field: number / 100 if text.endswith("%") else float(number)}
