"""Warnings on counts that are kept, but do not fit their series. Crises are real, so none is refused."""

import numpy as np
import pandas as pd

from transforms.counts.rules import Rule, Validator, enforce
from transforms.vocabulary import WEEK

USUAL_WEEKS = 52
FEWEST_WEEKS = 5
FAR_ABOVE = 30  # times the upper quartile
FAR_BELOW = 100  # times the lower quartile
LEAST_USUAL = 3  # a few dozen events in a series of zeros and ones are no slip of the pen

SIZE_RULES = (
    Rule("far_above_usual", "room_above", 0, None, "{value:,.0f}, where {low:,.0f} to {high:,.0f} is usual"),
    Rule("far_below_usual", "room_below", 0, None, "{value:,.0f}, where {low:,.0f} to {high:,.0f} is usual"),
    Rule("huge_change", "room_to_rise", 0, None, "{change_pct:+,.0f}% on the week before"),
)
RULES = (
    *SIZE_RULES,
    Rule(
        "change_mismatch",
        "last_week_margin",
        0,
        None,
        "{change_pct:+g}% is printed, but the count went from {last_value:,.0f} to {value:,.0f}",
    ),
)


def warnings_of(counts: pd.DataFrame, validator: Validator) -> pd.DataFrame:
    series = pd.factorize(counts.indicator)[0]
    order = np.lexsort((counts.week_start, series))
    rows = counts[["week_start", "value", "change_pct"]]
    rows = rows.assign(series=series, precision=counts.precision.fillna(1.0)).iloc[order]
    low, high = _usual_range(rows)
    measured = counts.assign(
        low=low,
        high=high,
        room_above=FAR_ABOVE * high.clip(lower=LEAST_USUAL) - rows.value,
        room_below=(FAR_BELOW * rows.value - low).where(rows.value > 0),
        room_to_rise=(100 * FAR_ABOVE - rows.change_pct).where(rows.value.isna()),
        **_against_last_week(rows),
    )
    return enforce(measured, RULES, validator)[1]


def _usual_range(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """The quartiles of the series' last 52 counts. Its first few are set against those that follow."""
    known = rows.dropna(subset="value")
    extremes = known.value.where(known.value > 0, 1).groupby(known.series)
    # Most series never span enough for either check, and quartiles are the slow part.
    known = known[extremes.transform("max") > FAR_ABOVE * extremes.transform("min")]
    windows = known.value.groupby(known.series).rolling(USUAL_WEEKS, min_periods=FEWEST_WEEKS)
    low, high = (
        windows.quantile(share, interpolation=side).groupby(level=0).bfill().droplevel(0).reindex(rows.index)
        for share, side in ((0.25, "higher"), (0.75, "lower"))
    )
    return low, high


def _against_last_week(rows: pd.DataFrame) -> dict[str, pd.Series]:
    """How far the printed change is inside the range that the two counts allow, in percentage points."""
    before = rows.shift()
    follows = (before.series == rows.series) & (rows.week_start - before.week_start == WEEK)
    last = before.value.where(follows & (before.value > 0))
    least = (rows.value - rows.precision / 2) / (last + before.precision / 2)
    most = (rows.value + rows.precision / 2) / (last - before.precision / 2)
    printed = 1 + rows.change_pct / 100
    # Changes are printed to a whole percent, or from 100% up as a multiple such as 1.2倍.
    rounding = np.where(rows.change_pct >= 100, 0.05, 0.005)
    margin = 100 * (np.minimum(printed - least, most - printed) + rounding)
    return {"last_value": last, "last_week_margin": margin}
