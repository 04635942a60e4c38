"""Values for weeks that give only a percentage. The index ignores scale, so they serve as counts do."""

import numpy as np
import pandas as pd

from transforms.vocabulary import WEEK

ARBITRARY_BASE = 100.0


def chain_percentages(counts: pd.DataFrame) -> pd.DataFrame:
    """The rows of percentage-only weeks, with `chained_level`, `chain_base` and `chain_start`.

    A chain runs on from the week before. Where that has no value above zero, nothing is guessed, and a new
    chain starts from an arbitrary base. A refused count is never made up from its percentage.
    """
    is_link = counts.value.isna() & counts.change_pct.notna() & (counts.status != "refused")
    counts = counts.assign(is_link=is_link)[counts.indicator.isin(counts.indicator[is_link].unique())]
    counts = counts.sort_values(["indicator", "week_start"])
    before = counts.shift()
    follows = (before.indicator == counts.indicator) & (counts.week_start - before.week_start == WEEK)
    from_count = follows & (before.value > 0)
    from_link = follows & counts.is_link.shift(fill_value=False) & (before.change_pct > -100)
    links = counts.assign(
        chain=(~from_link).cumsum(),
        base=before.value.where(from_count, ARBITRARY_BASE),
        chain_base=np.where(from_count, "count", "arbitrary"),
        factor=1 + counts.change_pct / 100,
    )[counts.is_link]
    chains = links.groupby("chain")
    return links[["week_start", "indicator"]].assign(
        chained_level=chains.base.transform("first") * chains.factor.cumprod(),
        chain_base=chains.chain_base.transform("first"),
        chain_start=chains.week_start.transform("first"),
    )
