"""The shape of judged counts, whatever their source."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

KEY = ["week_start", "indicator"]
EVIDENCE = ["source_name", "address", "sha256", "page", "matched_text"]
# `precision` is what the count's last printed digit is worth.
COUNT_COLUMNS = [*KEY, "value", "change_pct", "status", "reason", "detail", *EVIDENCE, "precision"]


@dataclass(frozen=True)
class Judgement:
    counts: pd.DataFrame  # a row per KEY
    checks: pd.DataFrame
    ratings: pd.Series  # by week_start


def with_status(counts: pd.DataFrame, counted: str, absent: pd.Series) -> pd.DataFrame:
    """`reason` comes in set where a count was refused. `absent` says why nothing at all is known."""
    has_value, is_refused, has_change = counts.value.notna(), counts.reason.notna(), counts.change_pct.notna()
    statuses = pd.array([counted, "refused", "change_only", "missing"], dtype="str")
    status = statuses.take(np.select([has_value, is_refused, has_change], [0, 1, 2], 3))
    reason = counts.reason.fillna(absent.mask(has_change, "percentage_only")).mask(has_value)
    return counts.assign(status=status, reason=reason)[COUNT_COLUMNS]


def unjudged(claims: pd.DataFrame) -> pd.DataFrame:
    nothing = pd.Series(index=claims.index, dtype="str")
    return claims.assign(reason=nothing, detail=nothing)


def is_among(rows: pd.DataFrame, others: pd.DataFrame) -> np.ndarray:
    """Which rows have the week and series of one of the others."""
    found = rows.indicator.isin(others.indicator.unique()).to_numpy(copy=True)
    keys, other_keys = (pd.MultiIndex.from_frame(each[KEY]) for each in (rows[found], others))
    found[found] = keys.isin(other_keys)
    return found
