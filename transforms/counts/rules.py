"""The checks on counts, as data. Size alone never refuses a count: real ones jump by 350% in a week."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import pandas as pd

CHECK_COLUMNS = ["week_start", "indicator", "check_name", "severity", "observed", "address", "sha256"]


@dataclass(frozen=True)
class Rule:
    """A row passes if its `column` is at least `least`, or null."""

    code: str
    column: str
    least: float
    voids: Literal["value", "change_pct"] | None  # None for a warning
    observed: str  # a template over the failing row's columns


# A margin is how far two printed figures, given their rounding, are from contradicting each other. Bands that
# merely touch (4988 and 4989) are a contradiction, so the margin must be above zero.
ABOVE_ZERO = 1e-6

CLAIM_RULES = (
    Rule("counts_disagree", "count_margin", ABOVE_ZERO, "value", "{count_evidence}"),
    Rule("below_sub_count", "sub_count_margin", ABOVE_ZERO, "value", "{value:,.0f}, of which {sub_counts}"),
    Rule("parts_do_not_sum", "parts_margin", 0, "value", "{value:,.0f}, made up of {sub_counts}"),
    Rule("negative_count", "value", 0, "value", "{value:,g}"),
    Rule("changes_disagree", "change_margin", ABOVE_ZERO, "change_pct", "{change_evidence}"),
    Rule("impossible_change", "change_pct", -100, "change_pct", "{change_pct:+g}%"),
)

WEEK_TO_WEEK_RULES = (
    Rule(
        "change_mismatch",
        "last_week_margin",
        0,
        None,
        "{change_pct:+g}% is printed, but the count went from {last_value:,.0f} to {value:,.0f}",
    ),
)

# Given rows and rules, the positions of the rows that fail each rule.
Validator = Callable[[pd.DataFrame, Sequence[Rule]], dict[Rule, list[int]]]


def compare_directly(rows: pd.DataFrame, rules: Sequence[Rule]) -> dict[Rule, list[int]]:
    """The `Validator` for one report, where loading Great Expectations would be most of the wait."""
    return {rule: (rows[rule.column] < rule.least).to_numpy().nonzero()[0].tolist() for rule in rules}


def enforce(
    rows: pd.DataFrame, rules: Sequence[Rule], validator: Validator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows with each refused figure null and its `reason` set, and the failed checks."""
    kept, checks = rows.reset_index(drop=True), []
    for rule, positions in validator(rows, rules).items():
        checks += [
            row
            | {"check_name": rule.code, "severity": "refused" if rule.voids else "warning"}
            | {"observed": rule.observed.format_map(row)}
            for row in rows.iloc[positions].to_dict("records")
        ]
        if rule.voids:
            kept.loc[positions, rule.voids] = float("nan")
        if rule.voids == "value":
            kept.loc[positions, "reason"] = kept.loc[positions, "reason"].fillna(rule.code)
    return kept, pd.DataFrame(checks, columns=CHECK_COLUMNS)
