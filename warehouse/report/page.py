"""Fills the report's templates from the views that analysts query themselves."""

import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from jinja2 import Environment, PackageLoader, StrictUndefined

from transforms.vocabulary import RATINGS
from warehouse import SIMULATED_NOTICE
from warehouse.database import Database
from warehouse.files import replacing
from warehouse.report.charts import Chart, Point
from warehouse.report.wording import describe_week, label_of

WEEKS_BEFORE_FORECAST = 26
WEEKS_OF_OUTCOMES = 52

Row = dict[str, Any]
KeptCopy = Callable[[str, str], str]  # a local source's address and SHA-256 -> the relative path of its copy


def write_report(database: Database, target: Path, today: date, kept_copy: KeptCopy) -> None:
    page = _environment(kept_copy).get_template("page.html").stream(_contents(database, today))
    with replacing(target) as partial:
        page.dump(str(partial), encoding="utf-8")


def _contents(database: Database, today: date) -> Row:
    # The first model is `default`, unless it was left out of the weekly run or has too little to go on.
    model = database.value(
        "SELECT model_id FROM latest_forecast ORDER BY model_id <> 'default', model_id = 'naive'"
    )
    history = database.rows("FROM indicator_history ORDER BY indicator, week_start")
    by_indicator = {name: list(weeks) for name, weeks in groupby(history, key=itemgetter("indicator"))}
    ranked = database.rows("SELECT indicator FROM index_weights ORDER BY rowid")
    latest = database.row("FROM latest_week")
    return {
        "today": today,
        "notice": SIMULATED_NOTICE,
        "status": database.row("FROM status_on(?)", today),
        "latest": latest,
        "headline": describe_week(latest) if latest else "",
        "model": model,
        "weeks": database.rows("FROM situation ORDER BY week_start"),
        "weeks_before_forecast": WEEKS_BEFORE_FORECAST,
        "forecast": _forecast(database, model),
        "moved": database.rows("FROM what_moved WHERE week_start = (SELECT max(week_start) FROM situation)"),
        "indicators": {row["indicator"]: by_indicator.get(row["indicator"], []) for row in ranked},
        "record": database.rows("FROM track_record WHERE target = 'sa' AND model_id = ?", model),
        "rivals": database.rows("FROM track_record WHERE target = 'sa' AND horizon = 1"),
        "outcomes": _outcomes(database, model),
        "quality": database.rows("FROM data_quality"),
        "broken_chains": database.rows("FROM broken_chains LIMIT 5"),
        "assessment": database.row("FROM latest_assessment"),
    }


def _forecast(database: Database, model: str | None) -> list[Row]:
    return database.rows(
        """
        SELECT f.*, naive.median AS naive, o.chance_worse
        FROM latest_forecast f
        LEFT JOIN (FROM latest_forecast WHERE model_id = 'naive') naive USING (target, horizon)
        LEFT JOIN level_outlook o ON o.model_id = f.model_id AND o.horizon = f.horizon
        WHERE f.model_id = ? AND f.target = 'sa' ORDER BY f.horizon
        """,
        model,
    )


def _outcomes(database: Database, model: str | None) -> list[Row]:
    """One week ahead: what we said live or, where we said nothing, what a backtest says."""
    rows = database.rows(
        f"""
        FROM forecast_outcomes
        WHERE model_id = ? AND target = 'sa' AND horizon = 1 AND outcome IS NOT NULL AND NOT crosses_break
        QUALIFY kind = max(kind) OVER (PARTITION BY reference_date)
        ORDER BY reference_date DESC LIMIT {WEEKS_OF_OUTCOMES}
        """,
        model,
    )
    return rows[::-1]


def _environment(kept_copy: KeptCopy) -> Environment:
    environment = Environment(
        loader=PackageLoader("warehouse.report"),
        autoescape=True,
        undefined=StrictUndefined,
        lstrip_blocks=True,
    )
    environment.globals.update(Chart=Chart, days=timedelta, zip=zip, RATINGS=RATINGS)
    environment.filters.update(
        figure=lambda value, form=".3f": "–" if value is None else format(value, form),
        day=lambda day: f"{day.day} {day:%b %Y}",
        column=lambda rows, name: [row[name] for row in rows],
        label=label_of,
        index_points=_index_points,
        unknown_weeks=_unknown_weeks,
        source_link=lambda count: _source_link(count, kept_copy),
        file_name=lambda address: unquote(address).rpartition("/")[2],
    )
    return environment


def _index_points(weeks: list[Row]) -> Iterator[Point]:
    """The index is not joined up across a change of basket."""
    for week in weeks:
        if week["is_break"]:
            yield week["week_start"], None
        yield week["week_start"], week["sa"]


def _unknown_weeks(weeks: list[Row], *columns: str) -> list[tuple[date, bool]]:
    return [(week["week_start"], all(week[name] is None for name in columns)) for week in weeks]


def _source_link(count: Row, kept_copy: KeptCopy) -> str | None:
    """The page that a count came from. Of addresses, only http and https can become links."""
    address, page = count["address"] or "", f"#page={count['page']}" if count["page"] else ""
    if re.match(r"https?://", address):
        return quote(address, safe="%/:?=&") + page
    return quote(kept_copy(address, count["sha256"])) + page if count["sha256"] else None
