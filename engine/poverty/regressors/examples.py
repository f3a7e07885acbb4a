"""A table for the regressors to learn from: the simulated cases, or a user's own."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from engine.intake import vocabulary
from engine.intake.column import Column, Kind
from engine.intake.decimals import NumberReader
from engine.intake.edits import find_column
from engine.intake.kinds import Recipe, type_column
from engine.intake.leaks import Probe
from engine.intake.numbers import DecimalMark
from engine.intake.table import Table
from engine.poverty.regressors.cases import TARGET
from engine.problems import Finding, InputError, counted, listing

FEWEST_ROWS, MOST_INPUTS, MOST_PARTS = 30, 300, 12
_COPY = 0.95
_DERIVED = (vocabulary.ENERGY_AMOUNT, vocabulary.MONEY)


@dataclass(frozen=True, eq=False)
class Examples:
    """Rows of one of the `groups` are kept on one side of a split. Each of the `parts` also gets its own models."""

    inputs: pd.DataFrame
    target: pd.Series
    groups: pd.Series | None = None
    parts: pd.Series | None = None
    simulated: bool = False
    findings: tuple[Finding, ...] = ()

    @cached_property
    def digest(self) -> str:
        table = pd.concat([self.inputs, self.target, self.groups, self.parts], axis=1)
        return hashlib.sha256(
            repr(list(table)).encode() + pd.util.hash_pandas_object(table).to_numpy().tobytes()
        ).hexdigest()

    @cached_property
    def correlations(self) -> pd.DataFrame:
        """Pearson's, between the target and the fifteen inputs most linked with it."""
        varying = self.inputs.loc[:, self.inputs.nunique() > 1]
        strongest = varying.corrwith(self.target).abs().nlargest(15).index
        return varying.loc[:, varying.columns.isin(strongest)].join(self.target).corr()


def simulated_examples(cases: pd.DataFrame) -> Examples:
    inputs = cases.drop(columns=["dwelling", "decile", "fppri", TARGET]).astype(float)
    return Examples(inputs, cases[TARGET], cases["dwelling"], cases["decile"], simulated=True)


def table_examples(
    table: Table,
    target: str,
    group: str | None = None,
    by: str | None = None,
    ignore: Iterable[str] = (),
    decimal: DecimalMark | None = None,
) -> Examples:
    """Every other column is an input. One of numbers is taken as numbers, unless its name says that they are codes."""
    raws, numbers = {column.name: column for column in table.columns}, NumberReader(table, decimal)
    target, group, by = find_column(target, list(raws)), *(one and find_column(one, list(raws)) for one in (group, by))
    findings, columns = list(table.findings), {}
    for name in sorted(
        raws.keys() - {find_column(one, list(raws)) for one in ignore} - {group, by} | {target}, key=str.casefold
    ):
        typed = type_column(raws[name], numbers, table.file_rows, Recipe(Kind.NUMBER if name == target else None))
        coded = typed.column.kind is Kind.CATEGORY and not np.isnan(numbers.values(raws[name])[0]).any()
        if coded and not vocabulary.NOMINAL.search(vocabulary.words(name)):
            typed = type_column(raws[name], numbers, table.file_rows, Recipe(Kind.NUMBER))
        columns[name] = typed.column
        findings += typed.findings
    outcome = columns.pop(target).values
    known, probe, stem = ~np.isnan(outcome), Probe(outcome), set(vocabulary.words(target).split())
    if known.sum() < FEWEST_ROWS or np.ptp(outcome[known]) == 0:
        raise InputError("too-few-rows", f"{target} needs at least {FEWEST_ROWS} numbers that are not all the same.")
    if not known.all():
        findings.append(Finding("no-outcome", f"Left out {counted(int((~known).sum()), 'row')} with no {target}."))

    of_energy = any(one.search(vocabulary.words(target)) for one in (vocabulary.ENERGY_AMOUNT, vocabulary.CONSUMPTION))

    def is_usable(column: Column) -> bool:
        own = set(vocabulary.words(column.name).split())
        name = vocabulary.words(column.name)
        is_derived = of_energy and any(one.search(name) for one in _DERIVED) and not vocabulary.KWH_RATE.search(name)
        is_copy = is_derived or ((own <= stem or stem <= own) and probe.closeness(column) >= _COPY)
        return column.kind not in (Kind.TEXT, Kind.DATE) and column.level_count > 1 and not is_copy

    if aside := tuple(name for name, column in columns.items() if not is_usable(column)):
        findings.append(
            Finding("set-aside", f"Set aside {listing(aside)}: text, constant, or computed from {target}.", aside)
        )
    inputs = {
        name: values for column in columns.values() if column.name not in aside for name, values in _inputs(column)
    }
    if not 1 <= len(inputs) <= MOST_INPUTS:
        message = (
            f"The regressors take 1 to {MOST_INPUTS} inputs, counting each answer of a category; there are "
            f"{len(inputs)}."
        )
        raise InputError("bad-inputs", message)
    groups, parts = (pd.Series(raws[one].cells(), name=one)[known] if one else None for one in (group, by))
    if groups is not None and groups.nunique() < 4:
        raise InputError("bad-inputs", f"A split by {group} needs at least four different values in it.")
    if parts is not None and parts.nunique() > MOST_PARTS:
        raise InputError("bad-inputs", f"{by} has {parts.nunique():,} values, and a table can have {MOST_PARTS} parts.")
    return Examples(
        pd.DataFrame(inputs)[known], pd.Series(outcome, name=target)[known], groups, parts, False, tuple(findings)
    )


def _inputs(column: Column) -> list[tuple[str, object]]:
    steps = len(column.scale)
    answers = [
        (f"{column.name}={column.label(level)}", 1.0 * (column.codes == level))
        for level in range(steps, column.level_count)
    ]
    return [(column.name, column.values), *answers] if steps else [*answers[len(answers) == 2 :]]
