"""How fresh the data is."""

from warehouse.schema.declare import view
from warehouse.schema.operations import HOME
from warehouse.schema.sources import SOURCES

# China keeps UTC+8 all year, so this needs no time-zone extension in the analyst's DuckDB.
TODAY_MACRO = """
CREATE OR REPLACE MACRO china_today() AS CAST(make_timestamp(epoch_us(now())) + INTERVAL 8 HOUR AS DATE)
"""

# The week after the last ends 13 days after the last one's Monday. The demo's site has an end.
SOURCE_STATUS_MACRO = """
CREATE OR REPLACE MACRO source_status_on(today) AS TABLE
WITH known AS (
    SELECT s.source_name, count(DISTINCT indicator) AS series,
           min(week_start) AS first_week, max(week_start) AS last_week
    FROM counts c JOIN series s USING (indicator)
    WHERE c.value IS NOT NULL OR c.change_pct IS NOT NULL GROUP BY ALL
), timed AS (
    SELECT sources.rowid AS place, sources.*, known.* EXCLUDE (source_name),
           CASE WHEN (SELECT arg_max(command, rowid) FROM runs WHERE command IN ('run', 'backfill', 'demo'))
                IS DISTINCT FROM 'demo' THEN last_week + 13 + grace_days END AS expected_by
    FROM sources LEFT JOIN known USING (source_name)
)
SELECT source_name, kind,
       CASE WHEN failure IS NOT NULL THEN 'failed' WHEN today > expected_by THEN 'overdue'
            WHEN last_week IS NULL AND kind <> 'readings' THEN 'empty' ELSE 'current' END AS state,
       coalesce(series, 0) AS series, first_week, last_week, today - (last_week + 6) AS days_since_last_week,
       expected_by, fetched_at, failure, address, credit, licence
FROM timed ORDER BY place
"""

# A failure stands until the same work is done again: an import does not mend a failed forecast.
STATUS_MACRO = """
CREATE OR REPLACE MACRO status_on(today) AS TABLE
WITH known AS (
    SELECT min(week_start) AS first_week, max(week_start) AS last_week, count(DISTINCT week_start) AS weeks
    FROM counts
), ended AS (
    SELECT rowid AS place, command, started_at, outcome, message,
           command IN ('run', 'backfill', 'demo', 'import', 'undo') AS collects,
           command IN ('run', 'backfill', 'demo', 'forecast', 'reread') AS issues
    FROM runs WHERE outcome <> 'running'
), standing AS (
    SELECT *, (outcome = 'failed', place) AS weight FROM ended
    WHERE place = (SELECT max(place) FROM ended WHERE collects)
       OR place = (SELECT max(place) FROM ended WHERE issues) AND outcome = 'failed'
), last_run AS (
    SELECT arg_max(command, weight) AS last_command, arg_max(started_at, weight) AS last_run_at,
           arg_max(outcome, weight) AS last_outcome, arg_max(message, weight) AS last_message
    FROM standing
), followed AS (
    SELECT bool_or(state = 'failed') AS any_failed, bool_or(state = 'overdue') AS any_overdue,
           bool_or(kind = 'readings') AS any_readings,
           min(expected_by) FILTER (kind = 'cncert') AS next_issue_by
    FROM source_status_on(today)
)
SELECT CASE WHEN last_outcome = 'failed' OR any_failed THEN 'failed'
            WHEN weeks = 0 AND any_readings IS NOT TRUE THEN 'empty'
            WHEN any_overdue THEN 'overdue' ELSE 'current' END AS state,
       origin, is_simulated() AS simulated, index_name, first_week, last_week, weeks,
       today - (last_week + 6) AS days_since_last_week, next_issue_by,
       (SELECT max(reference_date) FROM outlook) AS forecast_reference_date,
       last_command, last_run_at, last_outcome, last_message,
       (SELECT max(target_end_date) FROM outlook) < today AS forecast_stale
FROM home, known, last_run, followed
"""

IS_SIMULATED = "is_simulated() AS simulated"

STATUS = view(
    "status",
    "How fresh is the data? One row.",
    "SELECT * FROM status_on(china_today())",
    HOME,
    state="`current`, `overdue` (a source is), `failed` (a source, or the last run or forecast) or `empty`.",
    simulated="True if every figure in this file is simulated.",
    first_week="The Monday of the first week with figures.",
    last_week="The Monday of the last week with figures.",
    weeks="The number of weeks with figures.",
    days_since_last_week="Days since the last week ended, in China's time.",
    next_issue_by="The last day on which CNCERT's next issue is on time; null if the home awaits none.",
    forecast_reference_date="The Sunday from which the newest forecast starts.",
    last_command="The last command that collected or imported data, or a forecast that failed.",
    last_run_at="When it started, in UTC.",
    last_outcome="Its outcome.",
    last_message="What it found, or why it failed.",
    forecast_stale="True once every week that was forecast is over.",
)

SOURCE_STATUS = view(
    "source_status",
    "How fresh is each source? `source_status_on(day)` answers for another day.",
    "SELECT * FROM source_status_on(china_today())",
    SOURCES,
    state="`current`, `overdue` (after `expected_by`), `failed` (see `failure`) or `empty`.",
    series="How many series it gives.",
    first_week="The Monday of its first week with a figure.",
    last_week="The Monday of its last week with a figure.",
    days_since_last_week="Days since that week ended, in China's time.",
    expected_by="The last day on which the next week is on time; null if none is awaited.",
)

RELATIONS = (STATUS, SOURCE_STATUS)
MACROS = (TODAY_MACRO, SOURCE_STATUS_MACRO, STATUS_MACRO)
