"""Forecasts in the forecast hubs' long format, and their scores."""

from warehouse.schema.declare import RUN_ID, table, view

FORECAST_KEY = "model_id, reference_date, target, horizon, output_type, output_type_id"

FORECAST_VERSIONS = table(
    "forecast_versions",
    "Every forecast, including those issued again after their inputs were revised. Rows are only added.",
    model_id=("VARCHAR NOT NULL", "The model."),
    reference_date=("DATE NOT NULL", "The Sunday that ends the last week known to the forecast."),
    target=("VARCHAR NOT NULL", "`sa` for the index, or an indicator."),
    horizon=("INTEGER NOT NULL", "Weeks ahead, 1 to 4."),
    target_end_date=("DATE NOT NULL", "The Sunday that ends the week forecast."),
    output_type=("VARCHAR NOT NULL", "`median`, `quantile`, or `pmf` for the chance of a level."),
    output_type_id=("VARCHAR", "The quantile's probability or the level's name; null for a median."),
    value=("DOUBLE NOT NULL", "The forecast, in `unit`; for `pmf` a probability."),
    unit=("VARCHAR NOT NULL", "`index`, `count`, or `chained` where the last level came from percentages."),
    kind=("VARCHAR NOT NULL", "`live` if it was issued before its week was over, otherwise `backtest`."),
    revision=("INTEGER", "1 as first issued, and up from there."),
    issued_at=("TIMESTAMP NOT NULL", "When it was made, in UTC."),
    run_id=RUN_ID,
)

FORECASTS = view(
    "forecasts",
    "Each forecast as it was first issued. Rows are only added.",
    "SELECT * EXCLUDE (revision) FROM forecast_versions WHERE revision = 1",
    FORECAST_VERSIONS,
)

SCORED_FORECASTS = view(
    "scored_forecasts",
    "The forecasts behind `metrics`: live ones as first issued, backtests as last run.",
    f"""
    SELECT * FROM forecast_versions
    QUALIFY revision = CASE kind WHEN 'live' THEN 1
                       ELSE max(revision) OVER (PARTITION BY {FORECAST_KEY}, kind) END
    """,
    FORECAST_VERSIONS,
)

METRICS = table(
    "metrics",
    "Scores, always with naive's beside them. Scores from a sample home are no evidence of accuracy.",
    model_id=("VARCHAR NOT NULL", "The model."),
    protocol=("VARCHAR NOT NULL", "`live`, `backtest`, or `paper...` for the results of `reproduce`."),
    target=("VARCHAR NOT NULL", "`sa`, `sa_paper` or an indicator."),
    horizon=("INTEGER NOT NULL", "Weeks ahead."),
    metric=("VARCHAR NOT NULL", "The score's name, such as `wis`, `mae`, `r2` or `coverage_80`."),
    value=("DOUBLE", "The score; null where it is undefined."),
    weeks=("INTEGER NOT NULL", "The number of weeks scored."),
)

RELATIONS = (FORECAST_VERSIONS, METRICS, FORECASTS, SCORED_FORECASTS)
