"""The report's section on the contact list."""

from engine.export.report.content import Gathered, Section
from engine.export.report.small_cells import format_households, has_small_cell
from engine.service.results import required
from engine.service.settings import PURPOSES

# The columns whose values the list's headline counts.
_COUNTED_COLUMNS = ("reported", "direction")


def build_contacts_section(title: str, analyses: Gathered, suppress: bool) -> Section:
    contacts = required(analyses.contacts)
    purpose = analyses.settings["contact_settings"]["purpose"]
    method = f"Households are ranked for {purpose}. {PURPOSES[purpose]}."
    if len(contacts.control):
        method += " A control group is held back at random from the same ranks."
    finding = contacts.headline.replace("Contact these", "The list has", 1)
    counts = [len(contacts.table)]
    for name in _COUNTED_COLUMNS:
        if name in contacts.table:
            counts += contacts.table[name].value_counts().tolist()
    omissions = []
    if suppress and has_small_cell(counts):
        finding = f"The list has {format_households(len(contacts.table))}."
        omissions.append("What they have in common is withheld, as it would reveal a small group.")
    return Section(
        title=title,
        finding=finding,
        method=method,
        omissions=omissions,
        notes=contacts.findings,
        rows=lambda: {"Contact list": contacts.both},
    )
