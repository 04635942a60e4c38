"""A history with its results."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from transforms.assessment.history import History
from transforms.assessment.readings import times_as_text
from transforms.assessment.rule import RuleReadings


class Verdict(NamedTuple):
    """One row in brief. The last two are names joined by commas."""

    time: str
    level: str | None
    drivers: str | None
    unknown_groups: str | None


@dataclass(frozen=True)
class Assessed:
    history: History
    rows: pd.DataFrame  # the history's readings with their results, in order of time
    rule: RuleReadings
    ruled_groups: list[str]  # those with readings, whose BPNN has not taken over
    confusions: pd.DataFrame

    def verdict(self, row: int = -1) -> Verdict:
        own = self.rows.iloc[[row]]
        time = "reading " * int(own["time"].isna().item()) + times_as_text(own).item()
        return Verdict(time, *(own.iloc[0].dropna().get(name) for name in Verdict._fields[1:]))
