"""Build a survey from a table of text, under the user's edits and any codebook."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from engine.intake.codebook import Codebook, Entry
from engine.intake.column import QUESTION_ROLES, Column, Kind, Role, without_remark
from engine.intake.decimals import NumberReader
from engine.intake.edits import Edits
from engine.intake.files import limits
from engine.intake.kinds import Recipe, Typed, type_column
from engine.intake.numbers import DecimalMark
from engine.intake.replicates import ReplicateFile
from engine.intake.roles import Roles, assign_roles
from engine.intake.summary import describe
from engine.intake.survey import Survey, misfit
from engine.intake.table import Table, TextColumn
from engine.intake.times import DateOrder
from engine.intake.weights import Replication, Weights, stacked, survey_weights
from engine.problems import Finding, InputError, listing

_CODED_COLUMNS = 5


class SurveyBuilder:
    """Builds a table's survey under the user's edits, typing again only the columns that an edit touches."""

    def __init__(
        self, name: str, table: Table, decimal: DecimalMark | None = None, dates: DateOrder | None = None
    ) -> None:
        if len(table.file_rows) > limits.MOST_HOUSEHOLDS:
            raise limits.too_large(f"has {len(table.file_rows):,} households", f"{limits.MOST_HOUSEHOLDS:,}")
        self.name, self.table, self.decimal, self.dates = name, table, decimal, dates
        self._numbers = NumberReader(table, decimal)
        self._typed: dict[str, tuple[Recipe, Typed]] = {}
        self._is_coded = sum(map(self._has_negative_code, table.columns)) >= _CODED_COLUMNS

    @property
    def names(self) -> Sequence[str]:
        return self.table.names

    def _has_negative_code(self, raw: TextColumn) -> bool:
        """Whether a column holds a few whole numbers, with one or two such as -2 apart from the rest."""
        values = self._numbers.values(raw)[0] if len(raw.texts) <= 15 else np.empty(0)
        return bool(1 <= (values < -1).sum() <= 2 and -1 not in values and not np.nansum(values % 1))

    def with_column(self, column: TextColumn, findings: Sequence[Finding]) -> SurveyBuilder:
        """With one more column, in place of any of that name and of earlier findings of these kinds."""
        columns = (*(one for one in self.table.columns if one.name != column.name), column)
        kept = (one for one in self.table.findings if one.code not in {new.code for new in findings})
        return SurveyBuilder(
            self.name, replace(self.table, columns=columns, findings=(*kept, *findings)), self.decimal, self.dates
        )

    def cells(self, survey: Survey, names: Collection[str]) -> pd.DataFrame:
        """Some columns as typed, but with plain numbers as understood, whatever their decimal mark was."""

        def content(raw: TextColumn) -> pd.Series:
            column = survey.columns[raw.name]
            is_plain = column.kind is Kind.NUMBER and not column.texts
            return pd.Series(column.values).convert_dtypes() if is_plain else pd.Series(raw.cells())

        return pd.DataFrame({raw.name: content(raw) for raw in self.table.columns if raw.name in names})

    def build(self, edits: Edits) -> Survey:
        typed, codebook = {}, {**self.table.codebook}
        codebook |= {name: entry.over(codebook.get(name, Entry())) for name, entry in edits.codebook.items()}
        entries = _entries(self.names, codebook)
        for raw in self.table.columns:
            role = edits.roles.get(raw.name)
            kind = edits.kinds.get(raw.name) or _KIND_FOR_ROLE.get(role)
            codes = edits.codes.get(raw.name, () if role in (Role.WEIGHT, Role.REPLICATE) else None)
            recipe = Recipe(kind, codes, edits.orders.get(raw.name), entries[raw.name], self.dates, self._is_coded)
            if raw.name not in self._typed or self._typed[raw.name][0] != recipe:
                self._typed[raw.name] = recipe, type_column(raw, self._numbers, self.table.file_rows, recipe)
            typed[raw.name] = self._typed[raw.name][1]
            if reason := misfit(typed[raw.name].column, role):
                raise InputError("bad-role", reason)

        columns = [one.column for one in typed.values()]
        roles = assign_roles(columns, edits.roles)
        special = {name: one.special_codes for name, one in typed.items()}
        findings = [
            *describe(columns, roles, special, self.table.file_rows),
            *self.table.findings,
            *_about_codes(columns, roles, codebook, self._is_coded),
            *(finding for one in typed.values() for finding in one.findings),
        ]
        survey = Survey(
            self.name, {column.name: column for column in columns}, roles, special, self.table.file_rows, ()
        )
        weights, about_weights = _weights(survey, edits.replicates, edits.replication)
        findings = sorted([*findings, *about_weights], key=lambda finding: not finding.warning)
        return replace(survey, findings=tuple(findings), weights=weights)


def _entries(names: Sequence[str], codebook: Codebook) -> dict[str, Entry]:
    """A label gains its column's name where two would be shown the same."""
    entries = {name: codebook.get(name.casefold(), Entry()) for name in names}
    labels = {name: " ".join(entry.label.split()) for name, entry in entries.items()}
    uses = Counter(without_remark(label) or name for name, label in labels.items())
    return {
        name: replace(
            entries[name],
            label=f"{label.replace(';', ',')} ({name})" if label and uses[without_remark(label)] > 1 else label,
        )
        for name, label in labels.items()
    }


def _about_codes(columns: Sequence[Column], roles: Roles, codebook: Codebook, is_coded: bool) -> list[Finding]:
    unlisted = [one.name for one in columns if one.name.casefold() not in codebook]
    lacks = f"; it lacks {listing(unlisted, 4)}" * bool(unlisted)
    listed = f"The codebook describes {len(columns) - len(unlisted):,} of the {len(columns):,} columns{lacks}."
    coded = tuple(
        one.name
        for one in columns
        if roles.of[one.name].role in QUESTION_ROLES
        and one.kind is Kind.CATEGORY
        and one.level_count > 3
        and all(text.lstrip("-").isdigit() for text in one.texts)
    )
    bare = f"Read as codes with no order, which a codebook would put into words: {listing(coded)}."
    has_labels = any(one.described or one.coded_as for one in columns)
    return [Finding("codebook", listed)] * has_labels + [Finding("bare-codes", bare, coded)] * bool(is_coded and coded)


def _weights(
    survey: Survey, file: ReplicateFile | None, replication: Replication
) -> tuple[Weights | None, list[Finding]]:
    if not survey.having(Role.WEIGHT):
        return None, []
    ids = survey.having(Role.ID)
    replicates = file.matched_to(ids[0]) if file and ids else stacked(survey.having(Role.REPLICATE))
    return survey_weights(survey.having(Role.WEIGHT)[0], replicates, replication, survey.file_rows)


_KIND_FOR_ROLE: dict[Role | None, Kind] = {
    Role.ID: Kind.TEXT,
    Role.CONSUMPTION: Kind.NUMBER,
    Role.WEIGHT: Kind.NUMBER,
    Role.REPLICATE: Kind.NUMBER,
}
