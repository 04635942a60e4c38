"""Forecasts and their record, as tables."""

from collections.abc import Callable
from itertools import groupby
from operator import itemgetter
from typing import Any

from flows.events.forecasts import Backtested, ForecastsWithdrawn, ModelTrained, NoForecast
from flows.views import wording
from flows.views.terminal import figure, say, show_table
from warehouse.database import Database
from warehouse.queries.outlook import index_weeks_ahead, main_index_errors, series_outlook

MOST_SERIES_SHOWN = 20
ERRORS = {
    "mae": ("MAE", ".4f"),
    "mse": ("MSE", ".5f"),
    "mape": ("MAPE %", ".1f"),
    "r2": ("R²", ".2f"),
    "r2_correlation": ("r²", ".2f"),
    "wis_skill": ("WIS skill", "+.0%"),
}


@wording.register
def _(event: ModelTrained) -> str:
    return f"Trained {event.model}."


@wording.register
def _(event: NoForecast) -> str:
    return f"No forecast from {event.model}: {event.shortage}"


@wording.register
def _(event: ForecastsWithdrawn) -> str:
    return f"Withdrew the forecasts, from {event.first_reference} on, that rested on counts since taken back."


@wording.register
def _(event: Backtested) -> str:
    return f"Backtested {', '.join(event.models)} from {event.first} to {event.last}."


def print_forecast(database: Database, label: str) -> None:
    for _, rows in groupby(sorted(index_weeks_ahead(database), key=_main_first), key=itemgetter("target")):
        _print_index(list(rows), label)
    if rows_of_series := series_outlook(database):
        _print_series(rows_of_series, label)


def print_record(database: Database, label: str) -> None:
    if rows := main_index_errors(database, list(ERRORS)):
        show_table(
            f"Errors on the index, one week ahead, on the same weeks{label}",
            ["Model", "Protocol", "Weeks", *(heading for heading, _ in ERRORS.values())],
            (
                [row["model_id"], row["kind"], str(row["weeks"])]
                + [figure(row[name], form) for name, (_, form) in ERRORS.items()]
                for row in rows
            ),
            labels=2,
        )


def _main_first(row: dict[str, Any]) -> tuple[Any, ...]:
    return (
        row["target"],
        row["model_id"] != "default",
        row["model_id"] != "naive",
        row["model_id"],
        row["horizon"],
    )


def _week(row: dict[str, Any]) -> str:
    return f"{row['target_end_date']}{' (past)' * row['stale']}"


def _count(value: float | None) -> str:
    return f"{value / 1e6:,.1f}M" if value and value >= 1e6 else figure(value, ",.0f")


def _band(low: float | None, high: float | None, written: Callable[[float | None], str] = _count) -> str:
    return "-" if low is None else f"{written(low)} to {written(high)}"


def _print_index(rows: list[dict[str, Any]], label: str) -> None:
    first, *others = dict.fromkeys(row["model_id"] for row in rows)
    medians = {(row["model_id"], row["horizon"]): row["median"] for row in rows}
    show_table(
        f"Index “{rows[0]['index_name']}”, forecast from the weeks to {rows[0]['reference_date']}{label}",
        ["Week ending", first, "80% band", *others],
        (
            [_week(row), figure(row["median"]), _band(row["low_80"], row["high_80"], figure)]
            + [figure(medians.get((model, row["horizon"]))) for model in others]
            for row in rows
            if row["model_id"] == first
        ),
    )


def _print_series(rows: list[dict[str, Any]], label: str) -> None:
    shown = rows[:MOST_SERIES_SHOWN]
    show_table(
        f"Series, forecast by {' or '.join(sorted({row['model_id'] for row in shown}))}{label}",
        ["Series", "Week ending", "Expected", "80% band", "naive", "13 weeks", "80% band", "Skill"],
        (
            [
                row["target"] + "*" * (row["unit"] == "chained"),
                _week(row),
                _count(row["median"]),
                _band(row["low_80"], row["high_80"]),
                _count(row["naive"]),
                _count(row["total"]),
                _band(row["total_low"], row["total_high"]),
                figure(row["wis_skill"], "+.0%"),
            ]
            for row in shown
        ),
        labels=2,
    )
    if len(rows) > len(shown):
        say(f"...and {len(rows) - len(shown):,} smaller ones, in `latest_forecast` and `latest_totals`.")
    say("13 weeks is the total after the last week known. Skill is the lead over naive, one week ahead.")
    if any(row["unit"] == "chained" for row in shown):
        say("* A level worked out from percentages, not a count.")
