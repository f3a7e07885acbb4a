"""A survey: typed columns with their roles, one row a household."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property

import numpy as np
import pandas as pd

from engine.arrays import Flags, Floats, Ints
from engine.intake.column import QUESTION_ROLES, Column, Kind, Role
from engine.intake.ids import Ids
from engine.intake.kinds import MAX_CATEGORIES
from engine.intake.numbers import number_label
from engine.intake.roles import Roles
from engine.intake.summary import NO_TARGET, ask_for_target
from engine.intake.targets import MAX_PROFILES, Target, monthly_kwh
from engine.intake.weights import Weights
from engine.problems import Finding, InputError, counted, listing

FEWEST_HOUSEHOLDS = 30


@dataclass(frozen=True, eq=False)
class Survey:
    name: str
    columns: Mapping[str, Column]
    roles: Roles
    special_codes: Mapping[str, tuple[float, ...]]
    file_rows: Ints
    findings: tuple[Finding, ...]
    weights: Weights | None = None

    @property
    def rows(self) -> int:
        return len(self.file_rows)

    @cached_property
    def digest(self) -> str:
        """Changes with any column's content or role."""
        content = [(column.digest, self.roles.of[name]) for name, column in self.columns.items()]
        return hashlib.sha256(repr(content).encode() + self.file_rows.tobytes()).hexdigest()

    @cached_property
    def ids(self) -> pd.Series:
        """Each household's id, or else its row in the file."""
        return next((column.head(self.rows) for column in self.having(Role.ID)), pd.Series(self.file_rows))

    @cached_property
    def names(self) -> pd.Series:
        """The ids, with a household's row in the file where its id is blank."""
        return self.ids.fillna(pd.Series(self.file_rows).map("in row {}".format)) if self.ids.hasnans else self.ids

    @cached_property
    def id_index(self) -> Ids:
        return Ids(self.names)

    def rows_of(self, household: object) -> Ints:
        return self.id_index.find(
            household, f"has the {self.ids.name}" if self.having(Role.ID) else "is in the file's row"
        )

    def in_any_row(self, flags: Flags) -> Flags:
        """Carry a flag to every row with the same id."""
        ids = self.having(Role.ID)
        return flags | np.isin(ids[0].codes, ids[0].codes[flags & (ids[0].codes >= 0)]) if ids else flags

    @cached_property
    def months_estimated(self) -> Ints:
        """How many of each household's consumption columns are blank."""
        return sum((np.isnan(one.values) for one in self.having(Role.CONSUMPTION)), np.zeros(self.rows, int))

    @property
    def target(self) -> list[str]:
        """The names of the columns that the questions are to explain, once that is settled."""
        columns = [] if self.choices else self.having(Role.PROFILE) or self.having(Role.CONSUMPTION)
        return [column.name for column in columns]

    @property
    def headline(self) -> str:
        size = f"{counted(self.rows, 'household')} and {counted(len(self.questions), 'question')}"
        explained = listing(self.target, 3)
        return f"{self.name} has {size}{explained and ' to explain '}{explained}."

    @property
    def choices(self) -> tuple[Target, ...]:
        """The possible targets, while there are several and none is chosen."""
        return self.roles.choices

    def title(self, name: str) -> str:
        """A column's label, or else the name as it was given."""
        return self.columns[name].title if name in self.columns else name

    @cached_property
    def has_labels(self) -> bool:
        return any(column.described for column in self.columns.values())

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return a table with each question's label beside its name, if there are labels."""
        if not self.has_labels or "question" not in table or "label" in table:
            return table
        table = table.copy()
        table.insert(list(table).index("question") + 1, "label", table["question"].map(self.title))
        return table

    def role(self, name: str) -> Role:
        return self.roles.of[name].role

    def having(self, *roles: Role) -> list[Column]:
        """Columns in alphabetical order, so that no result can depend on their order in the file."""
        names = sorted((name for name in self.columns if self.role(name) in roles), key=str.casefold)
        return [self.columns[name] for name in names]

    @property
    def questions(self) -> list[Column]:
        return self.having(*QUESTION_ROLES)

    def able_to_be(self, role: Role) -> list[str]:
        """The columns whose values would do as consumption, or as a profile."""
        return [name for name, column in self.columns.items() if misfit(column, role) is None]

    @cached_property
    def kwh(self) -> Floats | None:
        """Households by consumption columns, or None where the survey has no consumption."""
        columns = self.having(Role.CONSUMPTION)
        return monthly_kwh(columns) if columns and not self.choices else None

    @cached_property
    def has_enough_kwh(self) -> bool:
        """Whether consumption varies, and is known for enough households to learn from."""
        known = np.empty(0) if self.kwh is None else self.kwh.sum(axis=1)[~np.isnan(self.kwh).any(axis=1)]
        return len(known) >= FEWEST_HOUSEHOLDS and bool(known.min() < known.max())

    def check_usable(self) -> None:
        """Refuse a survey from which no profiles could be made, whichever target were chosen."""
        if self.rows < FEWEST_HOUSEHOLDS:
            raise InputError(
                "too-few-rows",
                f"The file has {counted(self.rows, 'household')}, and at least {FEWEST_HOUSEHOLDS} are needed.",
            )
        if self.choices or self.having(Role.PROFILE):
            return
        if self.kwh is None:
            raise InputError("no-target", NO_TARGET)
        totals = self.kwh.sum(axis=1)
        known, names = totals[~np.isnan(totals)], listing([one.name for one in self.having(Role.CONSUMPTION)], 3)
        if len(known) < FEWEST_HOUSEHOLDS:
            raise InputError(
                "too-few-rows",
                f"{names} has {counted(len(known), 'value')}, and at least {FEWEST_HOUSEHOLDS} are needed.",
            )
        if known.min() == known.max():
            raise InputError(
                "constant-target",
                f"{names} is the same for every household, and profiles need consumption that varies.",
            )

    def check_target_chosen(self) -> None:
        if self.choices:
            raise InputError("choose-target", ask_for_target(self.roles))

    def weighted_mean(self, name: str) -> tuple[float, float] | None:
        """A number's mean in the population and its standard error, if the survey has weights."""
        column = self.columns[name]
        if not self.weights or column.kind is not Kind.NUMBER or self.role(name) in (Role.WEIGHT, Role.REPLICATE):
            return None
        figures = self.weights.mean(column.values)
        return None if np.isnan(figures).any() else figures

    def mean_sentence(self, name: str) -> str:
        if (figures := self.weighted_mean(name)) and self.weights:
            mean = f"The mean weighted by {self.weights.name} is {figures[0]:,.6g}"
            return f"{mean}, with a standard error of {float(f'{figures[1]:.3g}'):,g}. {self.weights.errors}"
        return f"The mean is {self.columns[name].mean:,.6g}." if self.columns[name].kind is Kind.NUMBER else ""

    def questionnaire(self, names: Sequence[str]) -> pd.DataFrame:
        """These questions, each with its kind and its answers."""

        def answers(column: Column) -> str:
            span = [f"{column.label(0)} to {column.label(len(column.scale) - 1)}"] if column.kind is Kind.NUMBER else []
            return "; ".join([*span, *column.texts])

        rows = [(name, str(self.columns[name].kind), answers(self.columns[name])) for name in names]
        return self.labelled(pd.DataFrame(rows, columns=["question", "kind", "answers"]))

    def search(self, text: str) -> list[str]:
        """The columns whose name, label, kind or role holds every word.

        With a *, as in "BTU*", it is a name's pattern.
        """
        if "*" in text:
            return [name for name in self.columns if fnmatchcase(name.casefold(), text.strip().casefold())]
        about = {
            name: f"{name} {one.described} {one.kind} {self.role(name)}".casefold()
            for name, one in self.columns.items()
        }
        return [name for name in about if all(word in about[name] for word in text.casefold().split())]

    def preview(self, households: int = 100, names: Sequence[str] | None = None) -> pd.DataFrame:
        return pd.concat([self.columns[name].head(households) for name in names or self.columns], axis=1)

    def overview(self) -> pd.DataFrame:
        """One row a column. The distributions are weighted, and the shares missing are not."""
        return self._overview.copy()

    @cached_property
    def _overview(self) -> pd.DataFrame:
        weights = self.weights.main if self.weights else None
        return pd.DataFrame(
            {
                "column": name,
                **({"label": column.described} if self.has_labels else {}),
                "kind": str(column.kind),
                "role": str(self.role(name)),
                "why": self.roles.of[name].reason,
                "missing_share": column.missing / self.rows,
                "distribution": [] if column.kind is Kind.TEXT else column.distribution(weights=weights).tolist(),
                "not_applicable": " ".join(map(number_label, self.special_codes[name])),
            }
            for name, column in self.columns.items()
        )


def misfit(column: Column, role: Role | None) -> str | None:
    """Return why a column cannot have a role, if it cannot."""
    if role in (Role.CONSUMPTION, Role.WEIGHT, Role.REPLICATE) and column.kind is not Kind.NUMBER:
        return f"{column.name} must be of the kind number to serve as {role}."
    if role is Role.PROFILE and not 2 <= column.level_count <= MAX_PROFILES:
        values = counted(column.level_count, "different value")
        return f"{column.name} has {values}, and a profile needs 2 to {MAX_PROFILES}."
    if role in QUESTION_ROLES and not len(column.scale) and column.level_count > MAX_CATEGORIES:
        values = counted(column.level_count, "different answer")
        return f"{column.name} has {values}, and a question may have up to {MAX_CATEGORIES}."
    return None
