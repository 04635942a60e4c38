"""Forecasts as they were issued, the forecast hubs' long format of them, and their scores."""

from transforms.vocabulary import BANDS, LEVELS
from warehouse.schema.declare import RUN_ID, View, table, view

FORECAST_KEY = "model_id, reference_date, target, is_total, horizon"
CHANCES = [f"chance_{level}" for level in LEVELS]

_FORECAST = {
    "model_id": ("VARCHAR NOT NULL", "The model."),
    "reference_date": ("DATE NOT NULL", "The Sunday that ends the target's last week known to the forecast."),
    "target": ("VARCHAR NOT NULL", "A series, `sa` for the main index, or `sa:NAME` for another."),
    "is_total": ("BOOLEAN NOT NULL", "True for the sum of all weeks up to the horizon."),
    "horizon": ("INTEGER NOT NULL", "Weeks ahead, 1 to 13; for a total, the number of weeks summed."),
    "target_end_date": ("DATE NOT NULL", "The Sunday that ends the week forecast, or the last week summed."),
    "median": ("DOUBLE", "The middle forecast."),
    **{
        band: ("DOUBLE", f"The {quantile} quantile: an end of the {band[-2:]}% band.")
        for band, quantile in BANDS.items()
        if band != "median"
    },
    **{f"chance_{level}": ("DOUBLE", f"For an index, the chance of `{level}`.") for level in LEVELS},
    "unit": ("VARCHAR NOT NULL", "`index`, `count`, or `chained` if the last level came from percentages."),
    "index_basis": ("VARCHAR", "For an index, a digest of its weights. It counts only while they are these."),
    "kind": ("VARCHAR NOT NULL", "`live` if it was issued before its week was over, otherwise `backtest`."),
    "issued_at": ("TIMESTAMP NOT NULL", "When it was made, in UTC."),
    "run_id": RUN_ID,
}

ISSUED_FORECASTS = table(
    "issued_forecasts",
    "Every forecast ever made, those issued again after a revision and those withdrawn too. None is deleted.",
    **_FORECAST,
    revision=("INTEGER", "1 as first issued, and up from there."),
    withdrawn=(
        "VARCHAR",
        "Null while it stands. Else what became of a count that it rested on: `undone`, "
        "`correction_removed`, `count_withdrawn` or `report_replaced`.",
    ),
    is_scored=("BOOLEAN", "Of those that stand, true for the first live one and the last backtest."),
)

OUTLOOK = table(
    "outlook", "The forecasts of the last run that forecast. No backtest changes it.", **_FORECAST
)

METRICS = table(
    "metrics",
    "Scores, always with naive's beside them. Scores from a sample home are no evidence of accuracy.",
    model_id=_FORECAST["model_id"],
    protocol=(
        "VARCHAR NOT NULL",
        "`live` or `backtest`, then `-total` for totals or `-shared` for the weeks that every model "
        "forecast; or `paper...` for the results of `reproduce`.",
    ),
    target=("VARCHAR NOT NULL", "A series, an index as in `forecasts`, or `sa_paper`."),
    horizon=_FORECAST["horizon"],
    metric=("VARCHAR NOT NULL", "The score's name, such as `wis`, `mae`, `r2` or `coverage_80`."),
    value=("DOUBLE", "The score; null where it is undefined."),
    weeks=("INTEGER NOT NULL", "The number of weeks scored."),
)

HAS_TODAYS_WEIGHTS = (
    "(index_basis IS NULL OR target || index_basis IN (SELECT target || index_basis(target) FROM indices))"
)
IN_FORCE = f"is_scored AND {HAS_TODAYS_WEIGHTS}"

# The hubs' format has no room for two forecasts of one thing. A publisher's revision is no mistake of ours.
_FIRST_ISSUED = f"""
    AND coalesce(withdrawn, 'report_replaced') = 'report_replaced' AND {HAS_TODAYS_WEIGHTS}
    QUALIFY rowid = min(rowid) OVER (PARTITION BY {FORECAST_KEY})
"""
_HUB_ROWS = {
    "output_type": ["'median'", *["'quantile'"] * len(BANDS), *["'pmf'"] * len(LEVELS)],
    "output_type_id": ["NULL", *(f"'{name}'" for name in (*BANDS.values(), *LEVELS))],
    "value": ["median", *BANDS, *CHANCES],
}


def _hub_view(name: str, comment: str, rows: str, *, with_revision: bool = True) -> View:
    long = ", ".join(f"unnest([{', '.join(cells)}]) AS {column}" for column, cells in _HUB_ROWS.items())
    return view(
        name,
        comment,
        f"""
        SELECT * FROM (
            SELECT model_id, reference_date, target, horizon, target_end_date, {long},
                   unit, kind, {"revision," * with_revision} issued_at, run_id
            FROM (SELECT * FROM issued_forecasts WHERE {rows})
        ) WHERE value IS NOT NULL
        """,
        ISSUED_FORECASTS,
        output_type="`median`, `quantile`, or `pmf` for the chance of a level.",
        output_type_id="The quantile's probability or the level's name; null for a median.",
        value="The forecast, in `unit`; for `pmf` a probability.",
    )


RELATIONS = (
    ISSUED_FORECASTS,
    OUTLOOK,
    METRICS,
    _hub_view(
        "forecast_versions", "Every weekly row of `issued_forecasts`, in the hubs' format.", "NOT is_total"
    ),
    _hub_view(
        "forecasts",
        "Each weekly forecast as it was first issued, unless it rested on something that was taken back.",
        f"NOT is_total {_FIRST_ISSUED}",
        with_revision=False,
    ),
    _hub_view(
        "forecast_totals",
        "As `forecasts`, for the totals of the next 4 and 13 weeks.",
        f"is_total {_FIRST_ISSUED}",
        with_revision=False,
    ),
    _hub_view(
        "scored_forecasts",
        "The weekly forecasts behind `metrics`: live ones as first issued, backtests as last run.",
        f"NOT is_total AND {IN_FORCE}",
    ),
)
