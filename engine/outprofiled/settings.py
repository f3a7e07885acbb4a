"""How many households to flag, and the profile rules that explain the flags."""

from dataclasses import dataclass

from engine.problems import InputError


@dataclass(frozen=True)
class Rule:
    """In this profile, these answers to this question are atypical: `Rule("High", "people", "up to 3")`."""

    profile: str
    question: str
    answers: str


@dataclass(frozen=True)
class FlagSettings:
    """A `count` overrides the `share`. With no `rules` given, they are derived from the survey."""

    share: float = 0.03
    count: int | None = None
    rules: tuple[Rule, ...] | None = None

    def __post_init__(self) -> None:
        if not 0 < self.share <= 1:
            raise InputError("unknown-setting", "The share to flag is above 0 and at most 1, such as 0.03 for 3%.")
        if self.count is not None and self.count < 1:
            raise InputError("unknown-setting", "The number of households to flag is at least 1.")

    def wanted(self, scored: int) -> int:
        return self.count or max(1, round(self.share * scored))
