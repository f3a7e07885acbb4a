"""How the selections change with the way that profiles are made."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from engine.problems import Finding, listing
from engine.selection.results import CONSENSUS, consensus_of


@dataclass(frozen=True, eq=False)
class AcrossProfiles:
    """Each finished method's questions under each way of making profiles: `selections[profiles][method]`."""

    selections: Mapping[str, Mapping[str, tuple[str, ...]]]
    findings: tuple[Finding, ...]
    titles: Mapping[str, str]

    @property
    def consensus(self) -> dict[str, tuple[str, ...]]:
        return {source: consensus_of(list(chosen.values())) for source, chosen in self.selections.items()}

    @property
    def headline(self) -> str:
        agreed = list(self.consensus.values())
        if len(agreed) < 2:
            return "This survey gives only one set of profiles, so there is nothing to compare."
        always = [name for name in agreed[0] if all(name in other for other in agreed)]
        sometimes = sorted({name for one in agreed for name in one} - set(always), key=str.casefold)
        always, sometimes = ([self.titles[name] for name in names] for names in (always, sometimes))
        depends = f" Only with some: {listing(sometimes, 8)}." if sometimes else ""
        sources = listing(list(self.selections))
        return f"In the consensus with each of {sources}: {listing(always, 12) or 'no question'}.{depends}"

    def votes(self) -> pd.DataFrame:
        """Questions by profiles: how many methods chose each. Questions that none chose are left out."""
        counts = {
            source: Counter(name for selected in chosen.values() for name in selected)
            for source, chosen in self.selections.items()
        }
        votes = pd.DataFrame(counts).fillna(0).astype(int).rename_axis("question")
        return votes.loc[votes.sum(axis=1).sort_values(ascending=False, kind="stable").index]

    def table(self) -> pd.DataFrame:
        rows = [
            (method, source, len(selected), ", ".join(selected))
            for source, chosen in self.selections.items()
            for method, selected in {**chosen, CONSENSUS: self.consensus[source]}.items()
        ]
        return pd.DataFrame(rows, columns=["method", "profiles", "questions", "selected"])
