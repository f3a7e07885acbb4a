"""What a codebook says of a column: its label, its answers' labels, and which codes stand for no value."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Entry:
    """`answers` pairs a code with its label.

    `span` is the range of an amount and `order` that of answers, if stated.
    """

    label: str = ""
    answers: tuple[tuple[str, str], ...] = ()
    missing: tuple[str, ...] = ()
    span: tuple[float, float] | None = None
    order: tuple[str, ...] = ()

    def over(self, other: Entry) -> Entry:
        """This entry, with whatever it leaves unsaid taken from another."""
        answers, missing = tuple((dict(other.answers) | dict(self.answers)).items()), (*other.missing, *self.missing)
        return Entry(self.label or other.label, answers, missing, self.span or other.span, self.order or other.order)


# Entries by their column's name, case-folded.
type Codebook = Mapping[str, Entry]
