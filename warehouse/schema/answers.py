"""Views that each answer one of an analyst's questions."""

from warehouse.schema.counts import CHAINS, COUNTS
from warehouse.schema.declare import view
from warehouse.schema.forecasts import FORECAST_VERSIONS, METRICS
from warehouse.schema.index import CONTRIBUTIONS, SITUATION
from warehouse.schema.operations import HOME

# China keeps UTC+8 all year, so this needs no time-zone extension in the analyst's DuckDB.
TODAY_MACRO = """
CREATE OR REPLACE MACRO china_today() AS CAST(make_timestamp(epoch_us(now())) + INTERVAL 8 HOUR AS DATE)
"""

# An issue comes out 3 to 13 days after its week, which ends 13 days after the last week's Monday.
STATUS_MACRO = """
CREATE OR REPLACE MACRO status_on(today) AS TABLE
WITH known AS (
    SELECT min(week_start) AS first_week, max(week_start) AS last_week, count(DISTINCT week_start) AS weeks
    FROM counts_as_of('infinity')
), collected AS (
    SELECT arg_max(command, rowid) AS last_command, arg_max(started_at, rowid) AS last_run_at,
           arg_max(outcome, rowid) AS last_outcome, arg_max(message, rowid) AS last_message
    FROM runs WHERE command IN ('run', 'backfill', 'demo', 'import') AND outcome <> 'running'
), expected AS (
    SELECT CASE WHEN origin <> 'imported' AND last_command <> 'demo' THEN last_week + 26 END AS next_issue_by
    FROM home, known, collected
)
SELECT CASE WHEN last_outcome = 'failed' THEN 'failed' WHEN weeks = 0 THEN 'empty'
            WHEN today > next_issue_by THEN 'overdue' ELSE 'current' END AS state,
       origin, origin IS NOT DISTINCT FROM 'sample' AS simulated, index_name, first_week, last_week, weeks,
       today - (last_week + 6) AS days_since_last_week, next_issue_by,
       (SELECT max(reference_date) FROM forecast_versions) AS forecast_reference_date,
       last_command, last_run_at, last_outcome, last_message
FROM home, known, collected, expected
"""

IS_SIMULATED = "(SELECT origin IS NOT DISTINCT FROM 'sample' FROM home) AS simulated"

STATUS = view(
    "status",
    "How fresh is the data? One row.",
    "SELECT * FROM status_on(china_today())",
    HOME,
    state="`current`, `overdue` (the next issue is late), `failed` (the last collection was) or `empty`.",
    simulated="True if every figure in this file is simulated.",
    first_week="The Monday of the first week with a report.",
    last_week="The Monday of the last week with a report.",
    weeks="The number of weeks with a report.",
    days_since_last_week="Days since the last week ended, in China's time.",
    next_issue_by="The last day on which the next issue is on time; null for imports and the demo.",
    forecast_reference_date="The Sunday from which the newest forecast starts.",
    last_command="The last command that collected or imported data.",
    last_run_at="When it started, in UTC.",
    last_outcome="Its outcome.",
    last_message="What it found, or why it failed.",
)

LATEST_WEEK = view(
    "latest_week",
    "Where do we stand? The last week's percentile, CNCERT's rating, the index and its level.",
    f"""
    SELECT week_start, year, issue, percentile, official_rating, sa, level, sa_low, sa_high, coverage,
           is_break, reason, {IS_SIMULATED}
    FROM situation ORDER BY week_start DESC LIMIT 1
    """,
    SITUATION,
    STATUS,
)

WHAT_MOVED = view(
    "what_moved",
    "What moved the index? Each member's part, and its change on the week before.",
    """
    SELECT c.week_start, c.indicator, n.value, n.change_pct, c.share, c.contribution,
           CASE WHEN NOT s.is_break THEN c.contribution - b.contribution END AS moved
    FROM contributions c
    JOIN situation s ON s.week_start = c.week_start
    LEFT JOIN contributions b ON b.indicator = c.indicator AND b.week_start = c.week_start - 7
    LEFT JOIN counts n ON n.indicator = c.indicator AND n.week_start = c.week_start
    ORDER BY c.week_start DESC, abs(moved) DESC NULLS LAST, c.indicator
    """,
    CONTRIBUTIONS,
    COUNTS,
    moved="The change in `contribution` on the week before; null across a break or an unknown.",
)

BANDS = {"low_95": 0.025, "low_80": 0.1, "low_50": 0.25, "high_50": 0.75, "high_80": 0.9, "high_95": 0.975}
BAND_COLUMNS = "max(value) FILTER (output_type = 'median') AS median, " + ", ".join(
    f"max(value) FILTER (output_type_id = '{quantile}') AS {name}" for name, quantile in BANDS.items()
)
BAND_COMMENTS = {"median": "The middle forecast."} | {
    name: f"The {quantile} quantile: an end of the {name[-2:]}% band." for name, quantile in BANDS.items()
}
NEWEST_ROWS = """
    SELECT * FROM forecast_versions
    WHERE reference_date = (SELECT max(reference_date) FROM forecast_versions)
    QUALIFY rowid = max(rowid) OVER (PARTITION BY model_id, target, horizon, output_type, output_type_id)
"""

LATEST_FORECAST = view(
    "latest_forecast",
    "What is coming? The newest forecast of each model, a row per target and week.",
    f"""
    SELECT model_id, target, reference_date, horizon, target_end_date, {BAND_COLUMNS},
           arg_max(unit, issued_at) AS unit, arg_max(kind, issued_at) AS kind, max(issued_at) AS issued_at,
           target_end_date < china_today() AS stale, {IS_SIMULATED}
    FROM ({NEWEST_ROWS}) GROUP BY model_id, target, reference_date, horizon, target_end_date
    ORDER BY target <> 'sa', target, model_id <> 'default', model_id, horizon
    """,
    FORECAST_VERSIONS,
    STATUS,
    **BAND_COMMENTS,
    stale="True once the week forecast is over.",
)

LEVELS = ("safe", "mild", "general", "moderate", "high")

LEVEL_OUTLOOK = view(
    "level_outlook",
    "Will it get worse? The chance of each level, and of one worse than the reference week's.",
    f"""
    SELECT model_id, reference_date, horizon, target_end_date, s.level AS current_level,
           {", ".join(f"max(value) FILTER (output_type_id = '{name}') AS {name}" for name in LEVELS)},
           sum(value * CAST(list_position({list(LEVELS)}, output_type_id)
                            > list_position({list(LEVELS)}, s.level) AS INTEGER)) AS chance_worse
    FROM ({NEWEST_ROWS}) JOIN situation s ON s.week_start = reference_date - 6
    WHERE output_type = 'pmf' GROUP BY model_id, reference_date, horizon, target_end_date, s.level
    ORDER BY model_id <> 'default', model_id, horizon
    """,
    FORECAST_VERSIONS,
    current_level="The level of the reference week.",
    **{name: f"The chance that the level is `{name}`." for name in LEVELS},
    chance_worse="The chance of a level worse than `current_level`; null where that is unknown.",
)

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

FORECAST_OUTCOMES = view(
    "forecast_outcomes",
    "What did we say, and what happened?",
    f"""
    WITH said AS (
        SELECT model_id, kind, target, reference_date, horizon, target_end_date, {BAND_COLUMNS}
        FROM scored_forecasts GROUP BY ALL
    ), eras AS (
        SELECT 'sa' AS target, week_start + 6 AS sunday, sa AS outcome,
               max(week_start) FILTER (is_break) OVER (ORDER BY week_start) AS era
        FROM situation
        UNION ALL
        SELECT indicator, week_start + 6, coalesce(value, chained_level),
               CASE WHEN chain_base = 'arbitrary' THEN chain_start END
        FROM counts_as_of('infinity') LEFT JOIN chains USING (week_start, indicator)
        WHERE coalesce(value, chained_level) IS NOT NULL
    )
    SELECT said.*, came.outcome,
           CASE WHEN came.sunday IS NOT NULL THEN came.era IS DISTINCT FROM began.era END AS crosses_break,
           CASE WHEN NOT crosses_break THEN came.outcome BETWEEN low_80 AND high_80 END AS within_80,
           CASE WHEN NOT crosses_break THEN came.outcome BETWEEN low_95 AND high_95 END AS within_95
    FROM said
    ASOF LEFT JOIN eras began ON began.target = said.target AND began.sunday <= said.reference_date
    LEFT JOIN eras came ON came.target = said.target AND came.sunday = said.target_end_date
    """,
    FORECAST_VERSIONS,
    **BAND_COMMENTS,
    outcome="What happened; null until it is known.",
    crosses_break="The basket or the chain's scale changed in between, so the forecast is not scored.",
    within_80="The outcome fell in the 80% band.",
    within_95="The outcome fell in the 95% band.",
)

RECORD_METRICS = {
    "mae": "The mean absolute error of the median.",
    "naive_mae": "Naive's, on the same weeks.",
    "wis": "The weighted interval score, on log(1 + count) for counts. Lower is better.",
    "wis_skill": "1 - `wis` / naive's. Above zero is better than naive.",
    "wis_p_value": "The two-sided Diebold-Mariano p-value of that difference.",
    "coverage_80": "The share of outcomes in the 80% band.",
    "coverage_95": "The share of outcomes in the 95% band.",
    "level_accuracy": "The share of weeks in which the likeliest level came.",
}

TRACK_RECORD = view(
    "track_record",
    "Has the model earned our trust? Its scores beside naive's, live and backtest apart.",
    f"""
    SELECT protocol, target, model_id, horizon, max(weeks) AS weeks,
           {", ".join(f"max(value) FILTER (metric = '{name}') AS {name}" for name in RECORD_METRICS)},
           {IS_SIMULATED}
    FROM metrics WHERE protocol IN ('live', 'backtest') GROUP BY protocol, target, model_id, horizon
    ORDER BY protocol DESC, target <> 'sa', target, model_id <> 'default', model_id, horizon
    """,
    METRICS,
    STATUS,
    **RECORD_METRICS,
)

RELATIONS = (
    STATUS,
    LATEST_WEEK,
    WHAT_MOVED,
    LATEST_FORECAST,
    LEVEL_OUTLOOK,
    INDICATOR_HISTORY,
    DATA_QUALITY,
    YEARLY_QUALITY,
    BROKEN_CHAINS,
    FORECAST_OUTCOMES,
    TRACK_RECORD,
)
