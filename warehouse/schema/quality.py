"""Views of what is known of each week, and what is not."""

from warehouse.schema.counts import CHAINS, COUNTS
from warehouse.schema.declare import view
from warehouse.schema.index import SITUATION

SERIES_HISTORY = view(
    "series_history",
    "How has each series gone? Every week from its first to its source's last, gaps included.",
    """
    WITH own AS (
        SELECT indicator, min(week_start) AS first_week, max(week_start) AS last_week,
               coalesce(arg_max(source_name, week_start) FILTER (status <> 'corrected'), '') AS source,
               bool_or(sha256 IN (SELECT sha256 FROM reports)) IS TRUE AS is_reported
        FROM counts GROUP BY indicator
    ), spans AS (
        SELECT indicator, weight, source, is_reported,
               least(first_week, CASE WHEN weight > 0 THEN index_began END) AS first_week,
               greatest(max(last_week) OVER (PARTITION BY source),
                        CASE WHEN weight > 0 THEN index_ended END) AS last_week
        FROM own FULL JOIN index_weights USING (indicator),
             (SELECT min(week_start) AS index_began, max(week_start) AS index_ended FROM situation)
    ), given AS (
        SELECT DISTINCT source, week_start FROM counts JOIN own USING (indicator)
    ), lost AS (
        SELECT week_start,
               CASE WHEN observed IS NULL THEN 'download_failed' ELSE 'report_refused' END AS reason,
               coalesce(observed, detail) AS detail
        FROM weeks
        LEFT JOIN (SELECT week_start, max(observed) AS observed FROM checks
                   WHERE indicator IS NULL AND severity = 'refused' GROUP BY ALL) USING (week_start)
        LEFT JOIN (SELECT year, issue, max(detail) AS detail FROM failed_downloads GROUP BY ALL) f
            USING (year, issue)
        WHERE coalesce(observed, f.detail) IS NOT NULL
    )
    SELECT w.week_start, w.year, w.issue, p.indicator, n.value, n.change_pct, n.chained_level, n.chain_base,
           coalesce(n.status, 'missing') AS status,
           CASE WHEN n.status IS NOT NULL THEN n.reason
                WHEN g.source IS NULL THEN coalesce(CASE WHEN is_reported THEN l.reason END, 'no_report')
                WHEN is_reported THEN 'not_printed' ELSE 'no_row' END AS reason,
           c.weight IS NOT NULL AS in_basket, coalesce(s.is_break, false) AS is_break,
           n.address, n.sha256, n.page, n.matched_text, coalesce(n.source_name, p.source) AS source_name,
           CASE WHEN g.source IS NULL AND is_reported THEN l.detail ELSE n.detail END AS detail
    FROM spans p JOIN weeks w ON w.week_start BETWEEN p.first_week AND p.last_week
    LEFT JOIN counts n ON n.week_start = w.week_start AND n.indicator = p.indicator
    LEFT JOIN given g ON g.week_start = w.week_start AND g.source = p.source
    LEFT JOIN lost l ON l.week_start = w.week_start
    LEFT JOIN situation s ON s.week_start = w.week_start
    LEFT JOIN contributions c ON c.week_start = w.week_start AND c.indicator = p.indicator
    ORDER BY w.week_start, p.weight DESC NULLS LAST, p.indicator
    """,
    COUNTS,
    SITUATION,
    in_basket="True if the series is in this week's basket of the main index.",
    is_break="The main index's basket changed in this week.",
    detail="Why a count or its report was refused, or could not be downloaded, in words.",
)

INDICATOR_HISTORY = view(
    "indicator_history",
    "`series_history` of the main index's series or, where there is no index, of all.",
    """
    SELECT series_history.* FROM series_history LEFT JOIN index_weights USING (indicator)
    WHERE weight IS NOT NULL OR NOT EXISTS (SELECT * FROM index_weights)
    ORDER BY week_start, weight DESC, indicator
    """,
    SERIES_HISTORY,
)

_HAS_REPORT = "coalesce(reason, '') NOT IN ('no_report', 'report_refused', 'download_failed')"
_TALLIES = """
    count(value) AS counted, count(*) FILTER (status = 'change_only') AS change_only,
    count(*) FILTER (status = 'refused') AS refused, count(*) FILTER (status = 'missing') AS missing,
    count(*) FILTER (status = 'corrected') AS corrected
"""

DATA_QUALITY = view(
    "data_quality",
    "How good is each week's data? The main index's series, or else all, by what is known of them.",
    f"""
    SELECT week_start, year, issue, bool_or({_HAS_REPORT}) AS has_report, {_TALLIES}
    FROM indicator_history GROUP BY ALL ORDER BY week_start
    """,
    SITUATION,
    has_report="True if a report or a table's row covers the week.",
    counted="How many have a count.",
    change_only="How many have only a percentage.",
    refused="How many failed a check.",
    missing="How many are unknown for another reason.",
    corrected="How many are set by the corrections file.",
)

SERIES_QUALITY = view(
    "series_quality",
    "How good is each series? Its weeks from each source in each year, by what is known of them.",
    f"""
    SELECT source_name, indicator, year, count(*) AS weeks, {_TALLIES}
    FROM series_history GROUP BY ALL ORDER BY indicator, year, source_name
    """,
    DATA_QUALITY,
    SERIES_HISTORY,
    weeks="The weeks between the series' first and its source's last.",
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
        FROM counts SEMI JOIN chains USING (indicator) WHERE coalesce(value, chained_level) IS NOT NULL
        WINDOW w AS (PARTITION BY indicator ORDER BY week_start)
    ), reach AS (
        SELECT indicator, max(last_week) AS last_report
        FROM (SELECT DISTINCT indicator, source_name FROM counts SEMI JOIN chains USING (indicator))
        JOIN (SELECT source_name, max(week_start) AS last_week FROM counts GROUP BY ALL) USING (source_name)
        GROUP BY ALL
    )
    SELECT indicator, week_start + 7 AS first_missing,
           coalesce(next_week - 7, last_report) AS last_missing
    FROM known
    JOIN reach USING (indicator)
    WHERE first_missing <= last_missing
      AND (next_base = 'arbitrary'
           OR (next_week IS NULL AND chain_base IS NOT NULL AND last_missing < week_start + 28))
    ORDER BY last_missing DESC, indicator
    """,
    CHAINS,
    first_missing="The Monday of the first week that lacks a count or a percentage.",
    last_missing="The Monday of the last such week.",
)

RELATIONS = (SERIES_HISTORY, INDICATOR_HISTORY, DATA_QUALITY, SERIES_QUALITY, YEARLY_QUALITY, BROKEN_CHAINS)
