"""Whether a `Session` holds anything that neither a study file nor the sample would bring back."""

import weakref
from dataclasses import dataclass, fields
from functools import cache

from engine import Session
from engine.intake.edits import Edits
from engine.workspace import SAMPLE_LIST_NAMES


@dataclass(frozen=True, kw_only=True)
class Revision:
    """The state of a session at one moment. Tables are immutable, so a weak reference identifies each."""

    tables: tuple[weakref.ref[object], ...]
    settings: str

    def matches(self, other: Revision) -> bool:
        if self.settings != other.settings or len(self.tables) != len(other.tables):
            return False
        return all(first() is second() for first, second in zip(self.tables, other.tables, strict=True))


_saved_revisions: weakref.WeakKeyDictionary[Session, Revision] = weakref.WeakKeyDictionary()


def read_revision(session: Session) -> Revision:
    from engine.study.contents import Settings

    settings = [getattr(session, field.name) for field in fields(Settings)]
    settings += [
        session.chosen_questions if session.has_survey else (),
        session.methods,
        session.edited_rules.edits.copy(),
        hash(session.weather),
    ]
    return Revision(tables=tuple(map(weakref.ref, _list_user_tables(session))), settings=repr(settings))


def mark_saved(session: Session, revision: Revision) -> None:
    _saved_revisions[session] = revision


def has_data(session: Session) -> bool:
    has_main_table = session.has_survey or session.has_readings or session.has_log
    return has_main_table or session.has_temperature or bool(session.tables or session.weather or session.choices)


def has_unsaved_work(session: Session) -> bool:
    if not has_data(session):
        return False
    saved_revision = _saved_revisions.get(session) or _read_empty_revision()
    return not read_revision(session).matches(saved_revision)


@cache
def _read_empty_revision() -> Revision:
    return read_revision(Session())


def _list_user_tables(session: Session) -> list[object]:
    """Return the session's tables, without those of the sample that are unedited."""
    tables: list[object] = []
    if session.loaded and not (session.has_sample and session.loaded.edits == Edits()):
        tables.append(session.loaded)
    if session.has_own_readings:
        tables.append(session.readings)
    if session.has_own_log:
        tables.append(session.log)
    if session.has_temperature:
        tables.append(session.temperature)
    tables += [table for table in session.tables.copy().values() if table.name not in SAMPLE_LIST_NAMES.values()]
    return tables
