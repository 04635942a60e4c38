"""The judged counts, with every earlier version of them."""

from warehouse.schema.declare import INDICATOR, RUN_ID, WEEK_START, table, view
from warehouse.schema.sources import ADDRESS, MATCHED_TEXT, PAGE, SHA256

ERA = ("INTEGER NOT NULL", "Goes up at each break. Values of different eras are not set against each other.")
_COUNT = {
    "week_start": WEEK_START,
    "indicator": INDICATOR,
    "value": ("DOUBLE", "The count. Null where unknown; 0 only where 0 was reported."),
    "change_pct": ("DOUBLE", "The published change on the week before, in signed percent."),
    "status": (
        "VARCHAR NOT NULL",
        "`reported`, `imported`, `corrected`, `change_only`, `refused` or `missing`; "
        "in `count_versions` also `withdrawn`, for a count whose source no longer gives it.",
    ),
    "reason": ("VARCHAR", "Why `value` is null, as a code; for a correction, its author's reason."),
    "address": ADDRESS,
    "sha256": SHA256,
    "page": PAGE,
    "matched_text": MATCHED_TEXT,
    "version": ("INTEGER NOT NULL", "1 for the first version of this week and indicator, and up from there."),
    "recorded_at": ("TIMESTAMP NOT NULL", "When this version was stored, in UTC."),
    "run_id": RUN_ID,
}

COUNT_VERSIONS = table(
    "count_versions",
    "Every version of every count, with the evidence that first gave it. Rows are only added; "
    "`counts_as_of(moment)` gives any earlier state.",
    **_COUNT,
)

COUNTS = table(
    "counts",
    "The count in force for each week and series, with its evidence. A week without a report has no rows.",
    **_COUNT,
    chained_level=("DOUBLE", "The level that the percentages imply, where there is no count."),
    chain_base=("VARCHAR", "`count` if the chain runs from a count, `arbitrary` if from 100."),
    chain_start=("DATE", "The chain's first week."),
    era=ERA,
    source_name=("VARCHAR", "The source that gives it; `corrections` for the corrections file."),
    detail=("VARCHAR", "For a refused count, the figures that contradict each other, in words."),
)

CHAINS = view(
    "chains",
    "Levels worked out from published percentages. They are never counts.",
    """
    SELECT week_start, indicator, chained_level, chain_base, chain_start
    FROM counts WHERE chained_level IS NOT NULL
    """,
    COUNTS,
)

WEEKS = table(
    "weeks",
    "Every week from the home's first count to its last.",
    week_start=WEEK_START,
    year=("INTEGER NOT NULL", "The year that the week's Sunday is in."),
    issue=("INTEGER NOT NULL", "The week's number in CNCERT's calendar, which is not the ISO week."),
    official_rating=("VARCHAR", "CNCERT's own rating, from best to worst: 优, 良, 中, 差, 危."),
)

CHECKS = table(
    "checks",
    "Every check that the claims in force fail, with the values that it saw.",
    week_start=("DATE", WEEK_START[1]),
    indicator=("VARCHAR", "The indicator; null for a check on a whole report."),
    check_name=("VARCHAR NOT NULL", "The check, as a reason code."),
    severity=("VARCHAR NOT NULL", "`refused` if the figure was kept out, `warning` if it was kept."),
    observed=("VARCHAR NOT NULL", "The values that failed it."),
    address=ADDRESS,
    sha256=SHA256,
)

DERIVATIONS = table(
    "derivations",
    "What each step last worked from. It is skipped until that changes.",
    step=("VARCHAR NOT NULL", "`claims`, `counts`, `indices` or `forecasts`."),
    digest=("VARCHAR NOT NULL", "A digest of the step's inputs and rules."),
)

AS_OF_MACRO = """
CREATE OR REPLACE MACRO counts_as_of(moment) AS TABLE
SELECT * FROM count_versions
WHERE recorded_at <= CAST(moment AS TIMESTAMP)
QUALIFY version = max(version) OVER (PARTITION BY week_start, indicator) AND status <> 'withdrawn'
"""

RELATIONS = (COUNTS, COUNT_VERSIONS, CHAINS, WEEKS, CHECKS, DERIVATIONS)
MACROS = (AS_OF_MACRO,)
