"""From all the claims in force to one count per week and series: a report outranks a table, and a
correction outranks both."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd

from transforms.counts.corrections import apply_corrections
from transforms.counts.judged import COUNT_COLUMNS, KEY, Judgement, is_among, unjudged, with_status
from transforms.counts.plausibility import warnings_of
from transforms.counts.reports import judge_reports
from transforms.counts.rules import CLAIM_RULES, Validator, enforce, together
from transforms.vocabulary import CNCERT_WEIGHTS, WEEK, monday_of

EARLIEST_ZONE = timedelta(hours=14)


@dataclass(frozen=True)
class Claims:
    """What the reports and the tables say, as the warehouse's tables of these names hold it."""

    reports: pd.DataFrame
    facts: pd.DataFrame
    imported_cells: pd.DataFrame
    imported_ratings: pd.DataFrame

    @property
    def series(self) -> set[str]:
        """Every series that they speak of."""
        printed = {*self.facts.indicator.unique(), *CNCERT_WEIGHTS} if len(self.facts) else set()
        return printed | set(self.imported_cells.indicator.unique())


def last_ended_week(now: datetime) -> date:
    """The Monday of the last week that is over somewhere on earth. `now` is in UTC."""
    return monday_of((now + EARLIEST_ZONE).date()) - WEEK


def judge(
    claims: Claims, corrections: pd.DataFrame | None, last_week: date, validator: Validator
) -> Judgement:
    judged = _judge_cells(claims.imported_cells, claims.imported_ratings, last_week, validator)
    if len(claims.reports):
        reported = judge_reports(claims.reports, claims.facts, validator)
        judged = _outranking(reported, judged)
    counts = judged.counts if corrections is None else apply_corrections(judged.counts, corrections)
    checks = together(judged.checks, warnings_of(counts, validator))
    return Judgement(counts.drop(columns="precision"), checks, judged.ratings)


def _judge_cells(
    cells: pd.DataFrame, ratings: pd.DataFrame, last_week: date, validator: Validator
) -> Judgement:
    is_early = cells.week_start > pd.Timestamp(last_week)
    early = cells[is_early & (cells.value.notna() | cells.change_pct.notna())].assign(
        check_name="week_in_future", severity="refused", observed="the week has not ended"
    )
    cells = cells[~is_early].astype({"reason": "str", "page": float})
    # Dated rows that are still empty at a table's end are not weeks known.
    filled = cells.week_start.where(cells.value.notna() | cells.change_pct.notna())
    cells = cells[cells.week_start <= filled.max()].reset_index(drop=True)
    rules = [rule for rule in CLAIM_RULES if rule.column in cells]
    counts, checks = enforce(unjudged(cells), rules, validator)
    counts = with_status(counts.assign(precision=1.0), "imported", cells.reason.fillna("empty_cell"))
    return Judgement(counts, together(early, checks), ratings.set_index("week_start").rating)


def _outranking(reported: Judgement, tabled: Judgement) -> Judgement:
    """A table gives what no report does: a count that is not printed, or else a percentage."""
    is_shared = is_among(tabled.counts, reported.counts)
    both = pd.concat([reported.counts, tabled.counts[is_shared]], ignore_index=True)
    says = np.select([both.value.notna() | (both.status == "refused"), both.change_pct.notna()], [0, 1], 2)
    printed_change = both.groupby(KEY).change_pct.transform("first")
    both = both.assign(says=says, change_pct=printed_change.where(both.status == "imported", both.change_pct))
    best = both.sort_values("says", kind="stable").drop_duplicates(KEY)[COUNT_COLUMNS]
    counts = pd.concat([best, tabled.counts[~is_shared]], ignore_index=True)
    ratings = pd.concat([reported.ratings, tabled.ratings]).groupby(level=0).first()
    return Judgement(counts, together(reported.checks, tabled.checks), ratings)
