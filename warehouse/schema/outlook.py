"""Views of what is coming, and of how earlier forecasts fared."""

from transforms.vocabulary import LEVELS
from warehouse.schema.declare import View, view
from warehouse.schema.forecasts import HAS_TODAYS_WEIGHTS, IN_FORCE, ISSUED_FORECASTS, METRICS
from warehouse.schema.status import STATUS

BAND_COLUMNS = "median, low_95, low_80, low_50, high_50, high_80, high_95"
MAIN_FIRST = "target <> 'sa', target NOT LIKE 'sa:%', target, model_id <> 'default', model_id, horizon"


def _latest(name: str, comment: str, *, is_total: bool) -> View:
    return view(
        name,
        comment,
        f"""
        SELECT model_id, target, reference_date, horizon,
               {"reference_date + 1 AS first_week_start," * is_total}
               target_end_date, {BAND_COLUMNS}, unit, kind, issued_at,
               target_end_date < china_today() AS stale, is_simulated() AS simulated
        FROM outlook WHERE is_total = {is_total} AND {HAS_TODAYS_WEIGHTS} ORDER BY {MAIN_FIRST}
        """,
        ISSUED_FORECASTS,
        STATUS,
        first_week_start="The Monday of the first week summed.",
        stale="True once the week forecast is over.",
    )


_CHANCE_WORSE = " ".join(
    f"WHEN '{level}' THEN {' + '.join(['0', *(f'chance_{worse}' for worse in LEVELS[place + 1 :])])}"
    for place, level in enumerate(LEVELS)
)

INDEX_OUTLOOK = view(
    "index_outlook",
    "Will an index get worse? The chance of each level, and of one worse than the reference week's.",
    f"""
    SELECT model_id, reference_date, horizon, target_end_date, level AS current_level,
           {", ".join(f"chance_{name} AS {name}" for name in LEVELS)},
           CASE level {_CHANCE_WORSE} END AS chance_worse, target
    FROM (SELECT * FROM outlook WHERE chance_safe IS NOT NULL AND {HAS_TODAYS_WEIGHTS})
    JOIN (
        SELECT indices.target, week_start + 6 AS reference_date, level
        FROM index_values JOIN indices USING (index_name)
    ) USING (target, reference_date)
    ORDER BY {MAIN_FIRST}
    """,
    ISSUED_FORECASTS,
    current_level="The level of the reference week.",
    **{name: f"The chance that the level is `{name}`." for name in LEVELS},
    chance_worse="The chance of a level worse than `current_level`; null where that is unknown.",
)

FORECAST_OUTCOMES = view(
    "forecast_outcomes",
    "What did we say of each week, and what happened?",
    f"""
    WITH said AS (
        SELECT model_id, kind, target, reference_date, horizon, target_end_date, {BAND_COLUMNS}, unit
        FROM issued_forecasts WHERE NOT is_total AND {IN_FORCE}
    )
    SELECT said.* EXCLUDE (unit), came.outcome,
           came.era <> began.era AS crosses_break,
           CASE WHEN NOT crosses_break THEN came.outcome BETWEEN low_80 AND high_80 END AS within_80,
           CASE WHEN NOT crosses_break THEN came.outcome BETWEEN low_95 AND high_95 END AS within_95,
           said.unit
    FROM said
    ASOF LEFT JOIN outcomes began ON began.target = said.target AND began.week_start <= said.reference_date
    LEFT JOIN outcomes came ON came.target = said.target AND came.week_start = said.target_end_date - 6
    """,
    ISSUED_FORECASTS,
    outcome="What happened; null until it is known.",
    crosses_break="The index's members or the chain's scale changed in between, so it is not scored.",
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


def _record(name: str, comment: str, suffix: str = "") -> View:
    return view(
        name,
        comment,
        f"""
        SELECT split_part(protocol, '-', 1) AS protocol, target, model_id, horizon, max(weeks) AS weeks,
               {", ".join(f"max(value) FILTER (metric = '{name}') AS {name}" for name in RECORD_METRICS)},
               is_simulated() AS simulated
        FROM metrics WHERE protocol IN ('live{suffix}', 'backtest{suffix}') GROUP BY 1, 2, 3, 4
        ORDER BY 1 DESC, {MAIN_FIRST}
        """,
        METRICS,
        STATUS,
        protocol="`live` or `backtest`.",
        **RECORD_METRICS,
    )


RELATIONS = (
    _latest("latest_forecast", "What is coming? A row per model, target and week.", is_total=False),
    _latest("latest_totals", "How many in all? Each series' next 4 and 13 weeks, summed.", is_total=True),
    INDEX_OUTLOOK,
    view(
        "level_outlook",
        "`index_outlook` for the main index.",
        "SELECT * FROM index_outlook WHERE target = 'sa'",
        INDEX_OUTLOOK,
    ),
    FORECAST_OUTCOMES,
    _record("track_record", "Has the model earned our trust? Its scores beside naive's, live and backtest."),
    _record("totals_record", "`track_record` for totals.", "-total"),
    _record(
        "shared_record", "Which model is best? An index's next week, on weeks that all forecast.", "-shared"
    ),
)
