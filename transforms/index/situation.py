"""The security-situation index: `sa` as it was knowable each week, and the paper's `sa_paper`."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from transforms.index.basket import basket_weights, has_peak, still_published
from transforms.index.peaks import PEAK_WEEKS, Floats, share_of, trailing_peaks
from transforms.index.weekly import Flags, WeeklyLevels
from transforms.vocabulary import LEVELS, issue_of, level_number

FEWEST_TO_RANK = 20  # among fewer weeks, "the top 5%" is less than one week


@dataclass(frozen=True)
class Index:
    situation: pd.DataFrame  # a row per week
    contributions: pd.DataFrame  # a row per week and member
    basket: pd.DataFrame  # scaled weights, indicators by weeks


def compute_index(weekly: WeeklyLevels, weights: Mapping[str, float]) -> Index:
    weekly, full = weekly.select(list(weights)), np.array(list(weights.values()))
    levels, restarts = weekly.comparable()
    known = weekly.settled()
    members = still_published(known, weekly.reported) & has_peak(levels, restarts, known)
    basket, coverage = basket_weights(members, full)
    peaks = np.array([trailing_peaks(*series) for series in zip(levels, restarts, strict=True)])
    shares = np.where(known & members, share_of(levels, peaks), np.nan)

    sa, low, high = _weighted(shares, basket)
    in_basket = basket > 0
    changed = np.r_[False, (in_basket[:, 1:] != in_basket[:, :-1]).any(axis=0)]
    has_begun = np.r_[False, np.maximum.accumulate(in_basket.any(axis=0))[:-1]]
    years, issues = zip(*(issue_of(week.date()) for week in weekly.weeks), strict=True)
    sa_paper, paper_coverage = _paper_index(weekly, full, np.array(years))
    reasons = np.select([~weekly.reported, np.isnan(low)], ["no_report", "low_coverage"], "member_unknown")
    situation = pd.DataFrame(
        {
            "week_start": weekly.weeks,
            "year": years,
            "issue": issues,
            "sa": sa,
            "sa_low": low,
            "sa_high": high,
            "sa_paper": sa_paper,
            "percentile": _percentiles(shares, restarts, basket, sa),
            "level": pd.array(
                np.where(level_of(low) == level_of(high), level_of(low), np.array(None)), "str"
            ),
            "coverage": coverage,
            "is_break": changed & has_begun,
            "reason": pd.Series(reasons, dtype="str").where(np.isnan(sa)),
            "paper_coverage": paper_coverage,
        }
    )
    weeks, rows = np.nonzero(in_basket.T)
    parts = {"weight": basket[rows, weeks], "share": shares[rows, weeks]}
    contributions = pd.DataFrame(
        {"week_start": weekly.weeks[weeks], "indicator": np.array(weekly.names)[rows], **parts}
    ).assign(contribution=parts["weight"] * parts["share"])
    return Index(
        situation, contributions, pd.DataFrame(basket, index=list(weekly.names), columns=weekly.weeks)
    )


def level_of(values: ArrayLike) -> NDArray[np.object_]:
    """Each value's level; None where the value is unknown."""
    known = np.asarray(values, dtype=float)
    return np.where(np.isnan(known), np.array(None), np.array(LEVELS, dtype=object)[level_number(known)])


def _weighted(shares: Floats, basket: Floats) -> tuple[Floats, Floats, Floats]:
    """The index with its bounds: an unknown member's share is somewhere from 0 to 1."""
    low = np.where(basket.any(axis=0), np.nansum(basket * shares, axis=0), np.nan).clip(max=1)
    unknown_weight = (basket * np.isnan(shares)).sum(axis=0)
    return np.where(unknown_weight > 0, np.nan, low), low, (low + unknown_weight).clip(max=1)


def _paper_index(weekly: WeeklyLevels, weights: Floats, years: np.ndarray) -> tuple[Floats, Floats]:
    """With the whole year's peak in hand, a series need not settle before it counts."""
    peaks = [
        pd.Series(levels).groupby([years, scales]).transform("max").to_numpy()
        for levels, scales in zip(weekly.levels, weekly.scales, strict=True)
    ]
    basket, coverage = basket_weights(still_published(~np.isnan(weekly.levels), weekly.reported), weights)
    return _weighted(share_of(weekly.levels, np.array(peaks)), basket)[0], coverage


def _percentiles(shares: Floats, restarts: Flags, basket: Floats, sa: Floats) -> Floats:
    """Each week's mid-rank in its past year. That year is weighed again with the week's own basket, so a
    change of basket cannot pass for a change in the situation; nor can a new chain, whose young peak is low,
    be set against the old one."""
    scale_began = np.maximum.accumulate(restarts * np.arange(len(sa)), axis=1)
    ranks = np.full(len(sa), np.nan)
    for week in np.flatnonzero(~np.isnan(sa)):
        rows = basket[:, week] > 0
        first = max(scale_began[rows, week].max(), week - PEAK_WEEKS + 1)
        year = np.round(basket[rows, week] @ shares[rows, first : week + 1], 12)
        year = year[~np.isnan(year)]
        if len(year) >= FEWEST_TO_RANK:
            ranks[week] = 50 * (np.mean(year < year[-1]) + np.mean(year <= year[-1]))
    return ranks
