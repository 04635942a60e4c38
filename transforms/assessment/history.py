"""The readings, scores and limits in force, and where a new file's rows stand among them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from transforms.assessment.groups import READINGS
from transforms.assessment.readings import KEY, ReadingsFile, with_a_reading
from transforms.assessment.rule import Limits, RuleReadings, judge_by_rule
from transforms.vocabulary import LEVELS


@dataclass(frozen=True)
class History:
    """All real or all simulated. Both sets of rows are in order of time, and numbered from 0."""

    readings: pd.DataFrame
    scored: pd.DataFrame
    limits: dict[str, Limits]
    simulated: bool

    def by_rule(self) -> tuple[RuleReadings, RuleReadings]:
        """The rule's view of the readings, and of the scored rows. Each set is the other's past too."""
        same = ["time", "number", *READINGS]
        positions = self.readings[same].drop_duplicates(keep="last").reset_index(names="position")
        found = self.scored[same].merge(positions, how="left", on=same)["position"]
        others = self.scored[found.isna()].rename(lambda row: -1 - row)
        rows = pd.concat([others[same], self.readings[same]])
        if rows["time"].notna().all():
            rows = rows.sort_values("time", kind="stable")
        judged = judge_by_rule(rows, self.limits)
        of_scored = found.fillna(-1 - self.scored.index.to_series()).astype(int)
        return (
            RuleReadings(*(frame.loc[self.readings.index] for frame in judged)),
            RuleReadings(*(frame.loc[of_scored].set_axis(self.scored.index) for frame in judged)),
        )


def in_order(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sort_values([*KEY, "line"], ignore_index=True)


def numbering_of(file: ReadingsFile, held: pd.DataFrame) -> int:
    """Which run of row numbers a numbered file belongs to: one of those `held`, or the next.

    A file that starts again from the first number with other readings is new, and replaces nothing.
    """
    new = with_a_reading(file.rows).drop_duplicates("number").set_index("number")[list(file.columns)]
    runs = {int(number): rows.set_index("number") for number, rows in held.groupby("numbering")}
    for numbering, old in reversed(runs.items()):
        shared = new.index.intersection(old.index)
        ours, theirs = new.loc[shared], old.loc[shared, new.columns]
        agrees = ((ours == theirs) | ours.isna() | theirs.isna()).all(axis=1) & (ours == theirs).any(axis=1)
        is_newest, reaches_its_end = numbering == max(runs), new.index.max() >= old.index.max()
        is_repeat = len(shared) == len(new) and agrees.all()
        is_mended = is_newest and reaches_its_end and len(shared) and np.mean(agrees) > 0.5
        if is_repeat or is_mended:
            return numbering
    newest = max(runs, default=0)
    goes_on = newest and new.index.min() > runs[newest].index.min()
    return newest if goes_on else newest + 1


def replaced_readings(before: pd.DataFrame, after: pd.DataFrame) -> int:
    """How many rows have another figure than they had."""
    both = before.merge(after, on=KEY, suffixes=("", "_now"))
    old, new = both[READINGS].to_numpy(float), both[[f"{name}_now" for name in READINGS]].to_numpy(float)
    return int(((old != new) & ~np.isnan(old)).any(axis=1).sum())


def worst_rise(assessed: pd.DataFrame, before: pd.DataFrame) -> tuple[int, str] | None:
    """The worst row, and the level that it rose from, among those since the one row that was newest `before`.

    With no such row, the past is history and only the newest is news. A first level rises from `mild`.
    """
    levels = assessed["level"].dropna()
    was_newest = assessed[KEY].reset_index().merge(before, on=KEY)
    if len(was_newest):
        news, start = levels.loc[was_newest["index"].item() :], was_newest["level"].item()
    else:
        news, start = levels[-1:], levels.iloc[-2] if len(levels) > 1 else "mild"
    numbers = np.array([LEVELS.index(level) for level in (start, *news)])
    if not len(rises := np.flatnonzero(np.diff(numbers) > 0)):
        return None
    worst = max(rises, key=lambda position: (numbers[position + 1], position))
    return news.index[worst], LEVELS[numbers[worst]]
