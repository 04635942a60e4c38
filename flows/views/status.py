"""What `status` says, without loading anything but DuckDB."""

from typing import Any

from flows.runtime.failures import printable
from flows.runtime.home import Home
from warehouse import SIMULATED_NOTICE
from warehouse.database import Database
from warehouse.report.wording import describe_week

MOST_CHAINS_SHOWN = 5


def describe_status(database: Database, status: dict[str, Any], home: Home) -> str:
    lines = [SIMULATED_NOTICE] if status["simulated"] else []
    no_schedule = " Imported figures are never overdue." * (status["origin"] == "imported")
    lines.append(f"State: {status['state']}.{no_schedule}")
    if status["weeks"]:
        lines.append(
            f"Data: {status['weeks']} weeks ({status['origin']}), from {status['first_week']} to the week of "
            f"{status['last_week']}, which ended {status['days_since_last_week']} days ago."
        )
    else:
        lines.append(home.advice_when_empty)
    if status["next_issue_by"]:
        lines.append(f"Next issue: expected by {status['next_issue_by']}.")
    if week := database.row("FROM situation ORDER BY week_start DESC LIMIT 1"):
        lines.append(f"Last week: {describe_week(week)}")
    if reference := status["forecast_reference_date"]:
        is_stale = status["days_since_last_week"] + (status["last_week"] - reference).days + 6 > 28
        lines.append(f"Forecast: the four weeks after {reference}{', all past (stale)' if is_stale else ''}.")
    if status["last_command"]:
        lines.append(
            "Last {last_command}: {last_run_at:%Y-%m-%d %H:%M} UTC, {last_outcome}.".format_map(status)
        )
        if status["last_outcome"] == "failed":
            lines.append(f"Cause: {status['last_message']}")
    lines += chain_advice(database, home)
    lines.append(f"Warehouse: {home.store.published}")
    return printable("\n".join(lines))


def chain_advice(database: Database, home: Home) -> list[str]:
    return [
        f"{gap['indicator']} has no count or percentage for the week of {gap['first_missing']}"
        + (f" to that of {gap['last_missing']}" if gap["last_missing"] != gap["first_missing"] else "")
        + f", which ends its chain. A line for each week in {home.corrections} would mend it."
        for gap in database.rows(f"FROM broken_chains LIMIT {MOST_CHAINS_SHOWN}")
    ]
