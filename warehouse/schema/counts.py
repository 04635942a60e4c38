"""The judged counts, with every earlier version of them."""

from warehouse.schema.declare import INDICATOR, RUN_ID, WEEK_START, table, view
from warehouse.schema.sources import ADDRESS, MATCHED_TEXT, PAGE, SHA256

COUNT_VERSIONS = table(
    "count_versions",
    "Every version of every count. Rows are only added; `counts_as_of(moment)` gives any earlier state.",
    week_start=WEEK_START,
    indicator=INDICATOR,
    value=("DOUBLE", "The count. Null where unknown; 0 only where 0 was reported."),
    change_pct=("DOUBLE", "The published change on the week before, in signed percent."),
    status=(
        "VARCHAR NOT NULL",
        "`reported`, `imported`, `corrected`, `change_only`, `refused` or `missing`; "
        "in `count_versions` also `withdrawn`, for a count whose source no longer gives it.",
    ),
    reason=("VARCHAR", "Why `value` is null, as a code; for a correction, its author's reason."),
    address=ADDRESS,
    sha256=SHA256,
    page=PAGE,
    matched_text=MATCHED_TEXT,
    version=("INTEGER NOT NULL", "1 for the first version of this week and indicator, and up from there."),
    recorded_at=("TIMESTAMP NOT NULL", "When this version was stored, in UTC."),
    run_id=RUN_ID,
)

CHAINS = table(
    "chains",
    "Levels worked out from published percentages. They are never counts.",
    week_start=WEEK_START,
    indicator=INDICATOR,
    chained_level=("DOUBLE NOT NULL", "The level that the percentages imply, where there is no count."),
    chain_base=("VARCHAR NOT NULL", "`count` if the chain runs from a count, `arbitrary` if from 100."),
    chain_start=("DATE NOT NULL", "The chain's first week."),
)

CHECKS = table(
    "checks",
    "Every failed check, with the values that it saw.",
    week_start=("DATE", WEEK_START[1]),
    indicator=("VARCHAR", "The indicator; null for a check on a whole report."),
    check_name=("VARCHAR NOT NULL", "The check, as a reason code."),
    severity=("VARCHAR NOT NULL", "`refused` if the figure was kept out, `warning` if it was kept."),
    observed=("VARCHAR NOT NULL", "The values that failed it."),
    address=ADDRESS,
    sha256=SHA256,
)

AS_OF_MACRO = """
CREATE OR REPLACE MACRO counts_as_of(moment) AS TABLE
SELECT * FROM count_versions
WHERE recorded_at <= CAST(moment AS TIMESTAMP)
QUALIFY version = max(version) OVER (PARTITION BY week_start, indicator) AND status <> 'withdrawn'
"""

COUNTS = view(
    "counts",
    "The newest version of each count, with its source. A week without a report has no rows.",
    """
    SELECT c.*, chained_level, chain_base
    FROM counts_as_of('infinity') c LEFT JOIN chains USING (week_start, indicator)
    ORDER BY week_start, indicator
    """,
    COUNT_VERSIONS,
    CHAINS,
)

RELATIONS = (COUNT_VERSIONS, CHAINS, CHECKS, COUNTS)
MACROS = (AS_OF_MACRO,)
