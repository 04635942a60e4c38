"""Which values of `by` are common enough for a series of their own."""

import pandas as pd

from transforms.tables.weeks import mondays_of

# A value is common once, at the end of any week, it has had so many events and such a share of all so far.
# Later weeks cannot undo that, so a series does not come and go.
COMMON = ((3, 0.05), (10, 0.01), (500, 0.0))
MAX_COMMON = 100


def common_series(counts: pd.DataFrame, name: str) -> list[str]:
    """In the order in which they became common."""
    weekly = counts.groupby([mondays_of(counts["day"]), "indicator"])["rows_counted"].sum()
    so_far = weekly.groupby("indicator").cumsum().rename("events").reset_index()
    is_total = so_far["indicator"] == name
    totals = so_far[is_total].set_index("day")["events"]
    if is_total.all():
        return []
    so_far = so_far[~is_total]
    share = so_far["events"] / totals.reindex(so_far["day"]).to_numpy()
    common = pd.concat([(so_far["events"] >= events) & (share >= least) for events, least in COMMON], axis=1)
    # In a handful of rows, no value has yet had the chance to be seen three times.
    in_a_handful = so_far["events"] >= COMMON[0][1] * totals.iloc[-1]
    found = so_far[common.any(axis=1) | in_a_handful].sort_values(["day", "events"], ascending=[True, False])
    return found["indicator"].unique().tolist()[:MAX_COMMON]
