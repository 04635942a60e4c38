"""Who grades each group of each row, the rule or a BPNN, and which readings drove the result."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from transforms.assessment.groups import CAUTION, DANGER, GROUPS, READINGS, SCORES, Group
from transforms.assessment.matrix import grade, on_users_steps
from transforms.assessment.rule import rule_scores

RANGE_MARGIN = 0.1  # one new reading in 35 passes the extremes of 70 by chance, so only a clear step is named
FAR_MARGIN = 0.5  # past this a BPNN no longer follows a reading
DRIVING_SHARE = 0.5  # of the largest effect in its group


class Bpnn(NamedTuple):
    """A group's trained network."""

    readings: pd.DataFrame  # what it learnt from: some of the group's columns
    scores: pd.Series
    predict: Callable[[NDArray[np.float64]], NDArray[np.float64]]

    def beyond(self, rows: pd.DataFrame, margin: float) -> pd.DataFrame:
        low, high = self.readings.min(), self.readings.max()
        own, room = rows[self.readings.columns], margin * (high - low)
        return own.lt(low - room) | own.gt(high + room)


class _Graded(NamedTuple):
    scores: pd.Series
    by_rule: pd.Series
    alarmed: pd.Series  # the rule finds a reading dangerous, and no BPNN answers for it
    blame: pd.DataFrame  # [row, reading]: the danger that each one brought, if it drove the grade


def grade_rows(rows: pd.DataFrame, dangers: pd.DataFrame, bpnns: Mapping[str, Bpnn]) -> pd.DataFrame:
    """Scores, grades, `value` and `level`, with their reasons. `dangers` is the rule's view of `rows`."""
    groups = {
        group.name: _by_bpnn(group, rows, dangers, bpnns[group.name])
        if group.name in bpnns
        else _by_rule(group, dangers)
        for group in GROUPS
    }
    scores = pd.DataFrame({name: each.scores for name, each in groups.items()})
    graded = grade(scores, pd.concat([each.alarmed for each in groups.values()], axis=1).any(axis=1))
    for name, each in groups.items():
        graded[f"{name}_by"] = (
            each.by_rule.map({True: "rule", False: "bpnn"}).astype(str).where(each.scores.notna())
        )
    beyond = pd.concat([rows[[]], *(bpnn.beyond(rows, RANGE_MARGIN) for bpnn in bpnns.values())], axis=1)
    expected = [name for name in READINGS if rows[name].notna().any() or name in beyond]
    lists = {
        "drivers": _worst_first(pd.concat([each.blame for each in groups.values()], axis=1)),
        "unknown_groups": _listed(scores[SCORES].isna()),
        "missing_readings": _listed(rows[expected].isna()),
        "beyond_range": _listed(beyond),
    }
    titles = {
        "missing_readings": "missing",
        "beyond_range": "beyond the trained range",
        "unknown_groups": "unknown",
    }
    missing, distant, unknown = (
        (f"{title}: " + lists[name] + "; ").fillna("") for name, title in titles.items()
    )
    return graded.assign(**lists, note=(missing + distant + unknown).str.rstrip("; ").replace("", np.nan))


def readings_named(lists: pd.Series) -> tuple[str, ...]:
    """Those that any row lists, in a column such as `drivers`."""
    named = {name for listed in lists.dropna().unique() for name in listed.split(", ")}
    return tuple(name for name in READINGS if name in named)


def _by_rule(group: Group, dangers: pd.DataFrame) -> _Graded:
    own = dangers[list(group.readings)]
    everywhere = pd.Series(True, own.index)
    return _Graded(rule_scores(group, own), everywhere, own.ge(DANGER).any(axis=1), own.where(own >= CAUTION))


def _by_bpnn(group: Group, rows: pd.DataFrame, dangers: pd.DataFrame, bpnn: Bpnn) -> _Graded:
    """The rule may worsen the grade where the BPNN is blind: for a reading unlike any that it learnt from,
    and in a row with an empty cell, for which the BPNN is given the last known figure."""
    own, learnt = rows[list(group.readings)], bpnn.readings.columns
    inputs = own[learnt].ffill().loc[own.notna().any(axis=1)].reindex(own.index)
    scores = pd.Series(on_users_steps(bpnn.predict(inputs.to_numpy(float)), bpnn.scores), own.index)
    blind = bpnn.beyond(rows, FAR_MARGIN).reindex(columns=own.columns, fill_value=True)
    blind.loc[own[learnt].isna().any(axis=1)] = True
    rule = _by_rule(group, dangers[own.columns].where(blind))
    is_worse = group.danger_grades(rule.scores) > group.danger_grades(scores)
    by_rule = scores.isna() | (rule.scores.notna() & is_worse)
    blame = np.fmax(rule.blame, _blame(group, inputs, scores[~by_rule], bpnn).reindex_like(own))
    return _Graded(scores.mask(by_rule, rule.scores), by_rule, rule.alarmed, blame)


def _blame(group: Group, inputs: pd.DataFrame, scores: pd.Series, bpnn: Bpnn) -> pd.DataFrame:
    """By how much the danger falls when one reading at a time is put as on the user's calmest days."""
    scored_danger = group.danger_of(bpnn.scores)
    calm = bpnn.readings[scored_danger <= np.quantile(scored_danger, 1 / 3)].median()
    scores = scores[group.danger_grades(scores) >= CAUTION]
    rows = inputs.loc[scores.index]

    def danger(**changed: float) -> NDArray[np.float64]:
        return group.danger_of(bpnn.predict(rows.assign(**changed).to_numpy(float)))

    as_they_are = danger()
    effects = pd.DataFrame({name: as_they_are - danger(**{name: calm[name]}) for name in rows}, rows.index)
    shares = effects.where(effects > 0).div(effects.max(axis=1), axis=0)
    return shares.where(shares >= DRIVING_SHARE).mul(as_they_are, axis=0)


def _worst_first(blame: pd.DataFrame) -> pd.Series:
    driven = blame.dropna(how="all")
    names = driven.columns.to_numpy()[np.argsort(-driven.to_numpy(float), axis=1, kind="stable")]
    texts = [", ".join(row[:count]) for row, count in zip(names, driven.count(axis=1), strict=True)]
    return pd.Series(texts, driven.index, dtype=str).reindex(blame.index)


def _listed(flags: pd.DataFrame) -> pd.Series:
    """The names of each row's true columns."""
    bits = 1 << np.arange(flags.shape[1])
    codes = pd.Series(flags.to_numpy(bool) @ bits, flags.index)
    return codes.map(
        {code: ", ".join(flags.columns[code & bits > 0]) or None for code in codes.unique()}
    ).astype(str)
