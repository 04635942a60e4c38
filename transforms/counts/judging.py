"""From everything that the sources say to one count per week and indicator, or the reason for none."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from transforms.counts.claims import claims_of
from transforms.counts.placing import place_reports
from transforms.counts.rules import (
    ABOVE_ZERO,
    CHECK_COLUMNS,
    CLAIM_RULES,
    WEEK_TO_WEEK_RULES,
    Rule,
    Validator,
    enforce,
)
from transforms.vocabulary import WEEK

KEY = ["week_start", "indicator"]
SOURCE = ["address", "sha256", "page", "matched_text"]
COUNT_COLUMNS = [*KEY, "value", "change_pct", "status", "reason", *SOURCE]
RANK = ["is_listed", "listed_on", "arrived_at"]

RIVAL_RULES = (
    Rule(
        "reports_disagree", "rival_margin", ABOVE_ZERO, "value", "{value:,.0f}, unlike a report saved with it"
    ),
    Rule(
        "rival_changes_disagree", "rival_change_margin", 0, "change_pct", "{change_pct:+g}%, unlike another"
    ),
)


@dataclass(frozen=True)
class Judgement:
    counts: pd.DataFrame
    checks: pd.DataFrame
    ratings: pd.Series  # by week_start


def judge_reports(reports: pd.DataFrame, facts: pd.DataFrame, validator: Validator) -> Judgement:
    placed, report_checks = place_reports(reports)
    # The site outranks saved files, which have no order among themselves but the run that brought them.
    is_listed = placed.listed_year.notna()
    placed = placed.assign(
        is_listed=is_listed, arrived_at=placed.fetched_at.where(is_listed, placed.stored_at)
    )
    placed = placed.sort_values([*RANK, "address"], na_position="first", kind="stable")
    replaced = placed.duplicated(["week_start", "address"], keep="last") & placed.is_listed
    placed = placed[~replaced]
    claims = placed[["week_start", "address", "sha256", *RANK]].merge(
        claims_of(facts, placed.sha256), on="sha256"
    )
    claims, claim_checks = enforce(claims.assign(reason=None), CLAIM_RULES, validator)
    counts, rival_checks = _newest_claims(claims, validator)
    counts, warnings = enforce(_against_last_week(counts), WEEK_TO_WEEK_RULES, validator)
    ratings = placed.dropna(subset="rating").groupby("week_start").rating.last()
    checks = _together(report_checks, claim_checks, rival_checks, warnings)
    return Judgement(_with_status(counts, "reported", "not_printed"), checks, ratings)


def judge_imported(cells: pd.DataFrame, ratings: pd.DataFrame, validator: Validator) -> Judgement:
    rules = [rule for rule in CLAIM_RULES if rule.column in cells]
    counts, checks = enforce(cells.assign(reason=None), rules, validator)
    counts, warnings = enforce(
        _against_last_week(counts.assign(precision=1.0)), WEEK_TO_WEEK_RULES, validator
    )
    by_week = ratings.set_index("week_start").rating
    return Judgement(_with_status(counts, "imported", "empty_cell"), _together(checks, warnings), by_week)


def apply_corrections(counts: pd.DataFrame, corrections: pd.DataFrame) -> pd.DataFrame:
    """A line sets a count, a percentage or both; one that gives neither makes both unknown."""
    old = counts.set_index(KEY).reindex(pd.MultiIndex.from_frame(corrections[KEY])).reset_index()
    lines = corrections.reset_index(drop=True)
    gives_any = lines.value.notna() | lines.change_pct.notna()
    corrected = lines.assign(
        value=lines.value.fillna(old.value.where(gives_any)),
        change_pct=lines.change_pct.fillna(old.change_pct.where(gives_any)),
        status="corrected",
    )
    # A count that only gains its percentage still comes from its report.
    from_report = lines.value.isna() & corrected.value.notna()
    corrected[SOURCE] = corrected[SOURCE].astype(object).mask(from_report, old[SOURCE].astype(object))
    both = pd.concat([counts, corrected[COUNT_COLUMNS]], ignore_index=True)
    return both.drop_duplicates(KEY, keep="last").sort_values(KEY, ignore_index=True)


def _newest_claims(claims: pd.DataFrame, validator: Validator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of several reports of one week, the newest that speaks of a count gives it."""
    says = np.select([claims.value.notna() | claims.reason.notna(), claims.change_pct.notna()], [2, 1], 0)
    rank = claims.groupby(RANK, dropna=False, sort=False).ngroup()
    claims = claims.assign(standing=says * len(claims) + rank)
    rivals = claims[claims.standing == claims.groupby(KEY).standing.transform("max")]
    weekly = rivals.groupby(KEY)
    rivals = rivals.assign(
        rival_margin=weekly.ceiling.transform("min") - weekly.floor.transform("max"),
        rival_change_margin=weekly.change_pct.transform("min") - weekly.change_pct.transform("max"),
    )
    # One report that contradicts itself does not unseat another that is sound.
    rivals["rival_margin"] = rivals.rival_margin.where(weekly.value.transform("count") > 1)
    rivals, checks = enforce(rivals, RIVAL_RULES, validator)
    best = rivals.assign(unknown=rivals.value.isna()).sort_values(
        [*KEY, "unknown", "precision"], kind="stable"
    )
    return best.drop_duplicates(KEY), checks


def _against_last_week(counts: pd.DataFrame) -> pd.DataFrame:
    """How far the printed change is inside the range that the two counts allow, in percentage points."""
    before = counts[KEY].assign(
        week_start=counts.week_start + WEEK,
        last_value=counts.value,
        last_step=counts.precision,
    )
    both = counts.merge(before, how="left", on=KEY)
    last = both.last_value.where(both.last_value > 0)
    least = (both.value - both.precision / 2) / (last + both.last_step / 2)
    most = (both.value + both.precision / 2) / (last - both.last_step / 2)
    printed = 1 + both.change_pct / 100
    # Changes are printed to a whole percent, or from 100% up as a multiple such as 1.2倍.
    rounding = np.where(both.change_pct >= 100, 0.05, 0.005)
    return both.assign(last_week_margin=100 * (np.minimum(printed - least, most - printed) + rounding))


def _with_status(counts: pd.DataFrame, counted: str, absent: str) -> pd.DataFrame:
    cases = [counts.value.notna(), counts.reason.notna(), counts.change_pct.notna()]
    status = np.select(cases, [counted, "refused", "change_only"], "missing")
    reasons = pd.Series(np.where(counts.change_pct.notna(), "percentage_only", absent), index=counts.index)
    reason = counts.reason.fillna(reasons).where(counts.value.isna()).astype("str")
    return counts.assign(status=status, reason=reason)[COUNT_COLUMNS].sort_values(KEY, ignore_index=True)


def _together(*checks: pd.DataFrame) -> pd.DataFrame:
    found = [frame for frame in checks if len(frame)]
    return pd.concat(found, ignore_index=True) if found else pd.DataFrame(columns=CHECK_COLUMNS)
