"""How fresh the data is."""

from warehouse.schema.declare import view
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
       origin, is_simulated() AS simulated, index_name, first_week, last_week, weeks,
       today - (last_week + 6) AS days_since_last_week, next_issue_by,
       (SELECT max(reference_date) FROM forecast_versions) AS forecast_reference_date,
       last_command, last_run_at, last_outcome, last_message
FROM home, known, collected, expected
"""

IS_SIMULATED = "is_simulated() AS simulated"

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


RELATIONS = (STATUS,)
MACROS = (TODAY_MACRO, STATUS_MACRO)
