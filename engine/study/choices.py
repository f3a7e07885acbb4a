"""The selectors and the edited rules of a session, as a study holds them, and back."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import asdict, replace

from engine.recommender.edited import EditedRules
from engine.recommender.settings import RuleEdits
from engine.selection.contract import Selector
from engine.study.contents import Edited


def stored_methods(methods: Iterable[Selector] | None) -> dict[str, dict[str, float]] | None:
    return None if methods is None else {one.name: asdict(one) for one in methods}


def restored_methods(methods: Mapping[str, Mapping[str, float]] | None) -> tuple[Selector, ...] | None:
    if methods is None:
        return None
    from engine.selection.registry import EVERYTHING

    return tuple(replace(EVERYTHING[name], **settings) for name, settings in methods.items())


def stored_edits(edited: EditedRules, keys: Mapping[str, Hashable]) -> tuple[Edited, ...]:
    """`keys` says what the log's and the survey's rules would now be learnt from."""
    in_use = {edited.learnt.get(key): name for name, key in keys.items()}
    return tuple(
        Edited(in_use.get(rules), rules, edits) for rules, edits in edited.edits.items() if edits != RuleEdits()
    )


def restored_edits(stored: Sequence[Edited], keys: Mapping[str, Hashable]) -> EditedRules:
    return EditedRules({keys[one.of]: one.rules for one in stored if one.of}, {one.rules: one.edits for one in stored})
