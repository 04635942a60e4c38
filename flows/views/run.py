"""What the commands print when a flow has ended."""

from __future__ import annotations

from typing import TYPE_CHECKING

from flows.views import describe
from flows.views.forecasts import print_forecast, print_record
from flows.views.status import chain_advice
from flows.views.terminal import say, show_table
from warehouse import SIMULATED_NOTICE
from warehouse.database import Database
from warehouse.report.wording import describe_week

if TYPE_CHECKING:
    from flows.runtime.run import Run

MOST_REFUSALS_SHOWN = 10
YEARLY_HEADINGS = ("Year", "Weeks", "With a report", "Counts", "Only %", "Refused", "Missing", "Index weeks")


def print_run(run: Run, *, by_year: bool = False) -> None:
    with run.home.store.reading() as database:
        is_simulated = database.value("SELECT simulated FROM status")
        if is_simulated:
            say(SIMULATED_NOTICE, "bold yellow")
        say("\n".join(map(describe, run.findings)))
        if by_year:
            _print_years(database)
        _print_refusals(database, run, everything=by_year)
        for line in chain_advice(database, run.home):
            say(line)
        if week := database.row("FROM latest_week"):
            say(f"\nWeek of {week['week_start']} ({week['year']} no. {week['issue']})", "bold")
            say(describe_week(week))
        print_forecast(database, " (simulated)" * is_simulated)
        print_record(database, " (simulated: no evidence of accuracy)" * is_simulated)
    say(f"\nReport:    {run.home.report}\nWarehouse: {run.home.store.published}")


def _print_years(database: Database) -> None:
    if years := database.rows("FROM yearly_quality"):
        show_table("By year", YEARLY_HEADINGS, ([str(cell) for cell in year.values()] for year in years))


def _print_refusals(database: Database, run: Run, *, everything: bool) -> None:
    """A weekly run tells only of the reports that it brought."""
    refusals = database.rows(
        """
        SELECT coalesce(CAST(week_start AS VARCHAR), address) AS place,
               coalesce(indicator, 'report') AS subject, check_name, observed
        FROM checks WHERE severity = 'refused'
            AND (? OR sha256 IN (SELECT sha256 FROM reports WHERE stored_at = ?))
        UNION ALL SELECT year || ' no. ' || issue, 'download', reason, detail FROM failed_downloads
        ORDER BY ALL
        """,
        everything,
        run.started_at,
    )
    if refusals:
        say("\nRefused, or not to be had", "bold")
    for refusal in refusals[:MOST_REFUSALS_SHOWN]:
        say("{place} {subject}: {check_name} ({observed})".format_map(refusal))
    if len(refusals) > MOST_REFUSALS_SHOWN:
        say(f"...and {len(refusals) - MOST_REFUSALS_SHOWN} more, in `checks` and `failed_downloads`.")
