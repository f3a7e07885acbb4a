"""Problems as data: findings that say what was done, and the one error that a user can mend."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """A stable code, a sentence and its evidence. `row` counts as a spreadsheet does, from the top of the file."""

    code: str
    message: str
    columns: tuple[str, ...] = ()
    row: int | None = None
    value: str | None = None
    warning: bool = False


def deduplicate_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Keep one finding for each message, in order of first occurrence. It is a warning if any duplicate is."""
    by_message = dict[str, Finding]()
    for finding in findings:
        if finding.warning or finding.message not in by_message:
            by_message[finding.message] = finding
    return list(by_message.values())


def select_warnings(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.warning]


class InputError(Exception):
    """Something about the input or the settings that the user can put right. Its text is one sentence.

    Where it asks a question, `choices` are the possible answers.
    """

    def __init__(self, code: str, message: str, choices: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.code, self.choices = code, tuple(choices)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # So that a cluster's worker can send one back.
        return InputError, (self.code, str(self), self.choices)


def listing(names: Sequence[str], most: int = 6, last: str = "and") -> str:
    """Return "a, b and c", cut to `most` names."""
    if len(names) > most:
        return f"{', '.join(names[:most])} {last} {len(names) - most:,} more"
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(value: str) -> str:
    """Return a cell's text in quotes, short enough for a sentence."""
    return f'"{value if len(value) <= 40 else value[:39] + "…"}"'


def amount(value: float, digits: int = 3) -> str:
    """Return 12,300 for 12,345.6, and 0.0123 for 0.012345."""
    return f"{float(f'{value:.{digits}g}') + 0.0:,.15g}"


def as_read(value: float) -> str:
    """Return a household's own figure as its bill would have it: 11,451, where an estimate would be 11,500."""
    return f"{value:,.0f}" if abs(value) >= 100 else amount(value)


@contextmanager
def in_row(row: int) -> Iterator[None]:
    """Say which row of a file any error is about."""
    try:
        yield
    except InputError as error:
        raise InputError(error.code, f"Row {row:,}: {error}") from None
