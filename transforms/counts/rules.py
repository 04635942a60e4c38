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
    Rule(
        "below_sub_count",
        "sub_count_margin",
        ABOVE_ZERO,
        "value",
        "the total is {value:,.0f}, but {sub_counts}",
    ),
    Rule("parts_do_not_sum", "parts_margin", 0, "value", "the total is {value:,.0f}, but {sub_counts}"),
    Rule("negative_count", "value", 0, "value", "{value:,g} is below zero"),
    Rule("changes_disagree", "change_margin", ABOVE_ZERO, "change_pct", "{change_evidence}"),
    Rule("impossible_change", "change_pct", -100, "change_pct", "{change_pct:+g}% is more than all"),
)

# Given rows and rules, the positions of the rows that fail each rule.
Validator = Callable[[pd.DataFrame, Sequence[Rule]], dict[Rule, list[int]]]


def compare_directly(rows: pd.DataFrame, rules: Sequence[Rule]) -> dict[Rule, list[int]]:
    """The `Validator` for one report, where loading Great Expectations would be most of the wait."""
    return {rule: (rows[rule.column] < rule.least).to_numpy().nonzero()[0].tolist() for rule in rules}


def enforce(
    rows: pd.DataFrame, rules: Sequence[Rule], validator: Validator
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The rows with each refused figure null, with its `reason` and `detail`, and the failed checks."""
    kept, checks = rows.reset_index(drop=True), []
    for rule, positions in validator(rows, rules).items():
        if not positions:
            continue
        failed = rows.iloc[positions].set_axis(positions)
        observed = pd.Series([rule.observed.format_map(row) for row in failed.to_dict("records")], positions)
        severity = "refused" if rule.voids else "warning"
        checks.append(failed.assign(check_name=rule.code, severity=severity, observed=observed))
        if rule.voids:
            kept.loc[positions, rule.voids] = float("nan")
        if rule.voids == "value":
            kept.loc[positions, "reason"] = kept.reason[positions].fillna(rule.code)
            kept.loc[positions, "detail"] = kept.detail[positions].fillna(observed)
    return kept, together(*checks)


def together(*checks: pd.DataFrame) -> pd.DataFrame:
    found = [frame.reindex(columns=CHECK_COLUMNS) for frame in checks if len(frame)]
    return pd.concat(found, ignore_index=True) if found else pd.DataFrame(columns=CHECK_COLUMNS)
