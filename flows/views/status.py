"""What `status` says, without loading anything but DuckDB."""

from collections.abc import Mapping
from typing import Any

from flows.runtime.failures import printable
from flows.runtime.home import Home
from warehouse import SIMULATED_NOTICE
from warehouse.database import Database
from warehouse.queries.summary import broken_chains, latest_week
from warehouse.report.wording import describe_week

MOST_CHAINS_SHOWN = 5


def describe_status(database: Database, status: dict[str, Any], home: Home) -> str:
    lines = [SIMULATED_NOTICE] if status["simulated"] else []
    lines.append(f"State: {status['state']}.")
    if status["weeks"]:
        lines.append(f"Data: {status['weeks']} weeks, from {status['first_week']}.")
    elif status["state"] == "empty":
        lines.append(empty_status(home))
    for source in status["sources"]:
        lines += _source_lines(source)
    if week := latest_week(database):
        lines.append(f"Week of {week['week_start']}: {describe_week(week)}")
    if reference := status["forecast_reference_date"]:
        lines.append(
            f"Forecast: from the weeks to {reference}{', all past (stale)' * status['forecast_stale']}."
        )
    if status["last_command"]:
        lines.append(
            "Last {last_command}: {last_run_at:%Y-%m-%d %H:%M} UTC, {last_outcome}.".format_map(status)
        )
        said = [source["failure"].rstrip(".") for source in status["sources"] if source["failure"]]
        if status["last_outcome"] == "failed":
            causes = status["last_message"].splitlines()
            lines += [f"Cause: {cause}" for cause in causes if not any(each in cause for each in said)]
    if any(source["failure"] for source in status["sources"]):
        lines.append("`sitcast doctor` tries each source, and says more.")
    lines += chain_advice(database, home)
    lines.append(f"Warehouse: {home.store.published}")
    return printable("\n".join(lines))


def empty_status(home: Home) -> str:
    if home.settings_file.exists():
        return f"{home.folder} holds no counts yet. `sitcast run` fetches them."
    return home.advice_when_empty


def credit_of(source: Mapping[str, Any]) -> str:
    terms = "; ".join(filter(None, [source["credit"], source["licence"]]))
    return f" ({terms})" if terms else ""


def chain_advice(database: Database, home: Home) -> list[str]:
    return [
        f"{gap['indicator']} has no count or percentage for the week of {gap['first_missing']}"
        + (f" to that of {gap['last_missing']}" if gap["last_missing"] != gap["first_missing"] else "")
        + f", which ends its chain. A line for each week in {home.corrections} would mend it."
        for gap in broken_chains(database, MOST_CHAINS_SHOWN)
    ]


def _source_lines(source: Mapping[str, Any]) -> list[str]:
    words = [f"  {source['source_name']}: {source['state']}."]
    if source["last_week"]:
        days = source["days_since_last_week"]
        ended = f", which ended {days} day{'s' * (days != 1)} ago" if days >= 0 else ""
        words.append(f"{source['series']:,} series, to the week of {source['last_week']}{ended}.")
    if source["expected_by"] and not source["failure"]:
        words.append(
            f"The next {'was' if source['state'] == 'overdue' else 'is'} due by {source['expected_by']}."
        )
    return [" ".join(words)] + [f"    {source['failure']}"] * bool(source["failure"])
