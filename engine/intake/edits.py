"""The user's corrections to what was detected."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from engine.intake.codebook import Codebook
from engine.intake.column import SINGLE_ROLES, Column, Kind, Role
from engine.intake.replicates import ReplicateFile
from engine.intake.weights import Replication
from engine.problems import InputError, listing, quoted


@dataclass(frozen=True)
class Edits:
    roles: Mapping[str, Role] = field(default_factory=dict)
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    codes: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    orders: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    codebook: Codebook = field(default_factory=dict)
    replicates: ReplicateFile | None = None
    replication: Replication = field(default_factory=Replication)

    def updated(
        self,
        names: Sequence[str],
        roles: Mapping[str, str] | None = None,
        kinds: Mapping[str, str] | None = None,
        codes: Mapping[str, Iterable[float | str]] | None = None,
        orders: Mapping[str, Iterable[str]] | None = None,
    ) -> Edits:
        """Add corrections. Columns are named in any letter case; a role that only one can hold moves to the latest."""
        new_roles = {find_column(name, names): _parse(Role, role) for name, role in (roles or {}).items()}
        taken = [role for role in new_roles.values() if role in SINGLE_ROLES]
        if repeated := next((role for role in taken if taken.count(role) > 1), None):
            raise InputError("role-taken", f"Only one column can have the role {repeated}.")
        new_kinds = {find_column(name, names): _parse(Kind, kind) for name, kind in (kinds or {}).items()}
        return replace(
            self,
            roles={name: role for name, role in self.roles.items() if role not in taken} | new_roles,
            kinds={**self.kinds, **new_kinds},
            codes={
                **self.codes,
                **{find_column(name, names): _numbers(values) for name, values in (codes or {}).items()},
            },
            orders={name: order for name, order in self.orders.items() if name not in new_kinds}
            | {find_column(name, names): tuple(order) for name, order in (orders or {}).items()},
        )

    def only(self, names: Sequence[str]) -> Edits:
        def kept[Value](edits: Mapping[str, Value]) -> dict[str, Value]:
            return {name: value for name, value in edits.items() if name in names}

        return replace(
            self, roles=kept(self.roles), kinds=kept(self.kinds), codes=kept(self.codes), orders=kept(self.orders)
        )

    def with_codebook(self, codebook: Codebook, columns: Mapping[str, Column]) -> Edits:
        """An order that was given in labels is kept as the file's codes, which outlast any codebook."""
        codes = {name: {label: code for code, label in columns[name].coded_as} for name in self.orders}
        orders = {name: tuple(codes[name].get(one, one) for one in order) for name, order in self.orders.items()}
        return replace(self, codebook=codebook, orders=orders)

    def list_contents(self) -> list[str]:
        """Name each kind of correction that is present, for a sentence to the user."""
        contents = {
            "the column edits": self.roles or self.kinds or self.codes or self.orders,
            "the codebook": self.codebook,
            "the replicate weights": self.replicates is not None or self.replication != Replication(),
        }
        return [name for name, is_present in contents.items() if is_present]

    def without_target(self) -> Edits:
        kept = {name: role for name, role in self.roles.items() if role not in (Role.CONSUMPTION, Role.PROFILE)}
        return replace(self, roles=kept)


def find_column(name: str, names: Sequence[str], what: str = "column") -> str:
    for known in names:
        if known.casefold() == name.strip().casefold():
            return known
    raise InputError("unknown-column", f"There is no {what} {quoted(name)}; there are {listing(names, 12)}.")


def _parse[Choice: StrEnum](choices: type[Choice], value: str) -> Choice:
    try:
        return choices(value)
    except ValueError:
        options = listing(list(choices), most=20, last="or")
        raise InputError(
            "unknown-setting", f"A {choices.__name__.lower()} is {options}, not {quoted(value)}."
        ) from None


def _numbers(values: Iterable[float | str]) -> tuple[float, ...]:
    try:
        return tuple(sorted({float(value) for value in values}))
    except ValueError:
        raise InputError("bad-codes", "Not-applicable codes must be numbers, such as -2 or 999.") from None
