"""From CNCERT's reports to one count per week and indicator, or the reason for none."""

import numpy as np
import pandas as pd

from transforms.counts.claims import claims_of
from transforms.counts.judged import KEY, Judgement, unjudged, with_status
from transforms.counts.placing import place_reports
from transforms.counts.rules import ABOVE_ZERO, CLAIM_RULES, Rule, Validator, enforce, together

SOURCE_NAME = "cncert"
RANK = ["is_listed", "listed_on", "arrived_at"]

RIVAL_RULES = (
    Rule(
        "reports_disagree",
        "rival_margin",
        ABOVE_ZERO,
        "value",
        "reports saved together give {least_rival:,.0f} and {most_rival:,.0f}",
    ),
    Rule(
        "rival_changes_disagree",
        "rival_change_margin",
        0,
        "change_pct",
        "reports saved together give {least_change:+g}% and {most_change:+g}%",
    ),
)


def judge_reports(reports: pd.DataFrame, facts: pd.DataFrame, validator: Validator) -> Judgement:
    placed, report_checks = place_reports(reports)
    # The site outranks saved files, which have no order among themselves but the run that brought them.
    is_listed = placed.listed_year.notna()
    placed = placed.assign(
        is_listed=is_listed, arrived_at=placed.fetched_at.where(is_listed, placed.stored_at)
    ).sort_values([*RANK, "address"], na_position="first", kind="stable")
    claims = placed[["week_start", "address", "sha256", *RANK]].merge(
        claims_of(facts, placed.sha256), on="sha256"
    )
    claims, claim_checks = enforce(unjudged(claims), CLAIM_RULES, validator)
    counts, rival_checks = _newest_claims(claims, validator)
    absent = pd.Series("not_printed", counts.index, dtype="str").mask(counts.is_unread, "label_not_read")
    counts = with_status(counts.assign(source_name=SOURCE_NAME), "reported", absent)
    ratings = placed.dropna(subset="rating").groupby("week_start").rating.last()
    return Judgement(
        counts.reset_index(drop=True), together(report_checks, claim_checks, rival_checks), ratings
    )


def _newest_claims(claims: pd.DataFrame, validator: Validator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Of several reports of one week, the newest that speaks of a count gives it."""
    says = np.select([claims.value.notna() | claims.reason.notna(), claims.change_pct.notna()], [2, 1], 0)
    rank = claims.groupby(RANK, dropna=False, sort=False).ngroup()
    claims = claims.assign(standing=says * len(claims) + rank)
    rivals = claims[claims.standing == claims.groupby(KEY).standing.transform("max")]
    weekly = rivals.groupby(KEY)
    margin = weekly.ceiling.transform("min") - weekly.floor.transform("max")
    rivals = rivals.assign(
        # One report that contradicts itself does not unseat another that is sound.
        rival_margin=margin.where(weekly.value.transform("count") > 1),
        least_rival=weekly.value.transform("min"),
        most_rival=weekly.value.transform("max"),
        least_change=weekly.change_pct.transform("min"),
        most_change=weekly.change_pct.transform("max"),
        rival_change_margin=lambda rows: rows.least_change - rows.most_change,
    )
    rivals, checks = enforce(rivals, RIVAL_RULES, validator)
    best = rivals.assign(unknown=rivals.value.isna()).sort_values(
        [*KEY, "unknown", "precision"], kind="stable"
    )
    return best.drop_duplicates(KEY), checks
