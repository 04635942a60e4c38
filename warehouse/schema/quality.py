"""Views of what is known of each week, and what is not."""

from warehouse.schema.counts import CHAINS, COUNTS
from warehouse.schema.declare import view
from warehouse.schema.index import SITUATION

INDICATOR_HISTORY = view(
    "indicator_history",
    "How has each indicator gone? Every week of every indicator of the index, gaps included.",
    """
    SELECT s.week_start, s.year, s.issue, w.indicator, n.value, n.change_pct, n.chained_level, n.chain_base,
           coalesce(n.status, 'missing') AS status,
           CASE WHEN n.status IS NULL THEN 'no_report' ELSE n.reason END AS reason,
           c.weight IS NOT NULL AS in_basket, s.is_break, n.address, n.sha256, n.page, n.matched_text
    FROM situation s CROSS JOIN index_weights w
    LEFT JOIN counts n ON n.week_start = s.week_start AND n.indicator = w.indicator
    LEFT JOIN contributions c ON c.week_start = s.week_start AND c.indicator = w.indicator
    ORDER BY s.week_start, w.weight DESC, w.indicator
    """,
    COUNTS,
    SITUATION,
    in_basket="True if the indicator is a member of this week's basket.",
)

DATA_QUALITY = view(
    "data_quality",
    "How good is each week's data? The index's indicators, counted by what is known of them.",
    """
    SELECT week_start, year, issue, bool_or(reason IS DISTINCT FROM 'no_report') AS has_report,
           count(value) AS counted, count(*) FILTER (status = 'change_only') AS change_only,
           count(*) FILTER (status = 'refused') AS refused, count(*) FILTER (status = 'missing') AS missing,
           count(*) FILTER (status = 'corrected') AS corrected
    FROM indicator_history GROUP BY ALL ORDER BY week_start
    """,
    SITUATION,
    has_report="True if a report or an imported row covers the week.",
    counted="Indicators with a count.",
    change_only="Indicators with only a percentage.",
    refused="Indicators whose count failed a check.",
    missing="Indicators of which nothing is known.",
    corrected="Indicators set by the corrections file.",
)

YEARLY_QUALITY = view(
    "yearly_quality",
    "What was read, missing and refused in each year?",
    """
    SELECT year, count(*) AS weeks, count(*) FILTER (has_report) AS reports,
           CAST(sum(counted) AS BIGINT) AS counted, CAST(sum(change_only) AS BIGINT) AS change_only,
           CAST(sum(refused) AS BIGINT) AS refused, CAST(sum(missing) AS BIGINT) AS missing,
           (SELECT count(sa) FROM situation s WHERE s.year = q.year) AS indexed
    FROM data_quality q GROUP BY year ORDER BY year
    """,
    DATA_QUALITY,
    weeks="The year's weeks between the home's first and last.",
    reports="Weeks with a report.",
    indexed="Weeks with a value of `sa`.",
)

BROKEN_CHAINS = view(
    "broken_chains",
    "Which lines in the corrections file would mend a chain of percentages?",
    """
    WITH known AS (
        SELECT indicator, week_start, chain_base,
               lead(week_start) OVER w AS next_week, lead(chain_base) OVER w AS next_base
        FROM counts SEMI JOIN index_weights USING (indicator) WHERE coalesce(value, chained_level) IS NOT NULL
        WINDOW w AS (PARTITION BY indicator ORDER BY week_start)
    )
    SELECT indicator, week_start + 7 AS first_missing,
           coalesce(next_week - 7, (SELECT max(week_start) FROM counts)) AS last_missing
    FROM known
    WHERE first_missing <= last_missing
      AND (next_base = 'arbitrary'
           OR (next_week IS NULL AND chain_base IS NOT NULL AND last_missing < week_start + 28))
    ORDER BY last_missing DESC, indicator
    """,
    CHAINS,
    first_missing="The Monday of the first week that lacks a count or a percentage.",
    last_missing="The Monday of the last such week.",
)


RELATIONS = (INDICATOR_HISTORY, DATA_QUALITY, YEARLY_QUALITY, BROKEN_CHAINS)
