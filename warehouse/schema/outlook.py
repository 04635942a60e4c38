"""Views of what is coming, and of how earlier forecasts fared."""

from transforms.vocabulary import LEVELS
from warehouse.schema.declare import view
from warehouse.schema.forecasts import FORECAST_VERSIONS, METRICS
from warehouse.schema.status import IS_SIMULATED, STATUS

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


RELATIONS = (LATEST_FORECAST, LEVEL_OUTLOOK, FORECAST_OUTCOMES, TRACK_RECORD)
