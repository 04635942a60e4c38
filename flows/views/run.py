"""What the commands print when a flow has ended."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from flows.events import Event
from flows.events.alerts import Offered
from flows.events.index import CountsChanged
from flows.events.sources import SourceFailed
from flows.runtime.progress import note
from flows.views import describe
from flows.views.forecasts import print_forecast, print_record
from flows.views.index import change_lines
from flows.views.status import chain_advice, credit_of
from flows.views.terminal import counted, say, show_table
from warehouse import SIMULATED_NOTICE
from warehouse.database import Database
from warehouse.queries import summary
from warehouse.queries.home import is_simulated
from warehouse.queries.sources import origin_of
from warehouse.report.wording import describe_week

if TYPE_CHECKING:
    from flows.runtime.run import Run

MOST_REFUSALS_SHOWN = 10
YEARLY_HEADINGS = ("Year", "Weeks", "With a report", "Counts", "Only %", "Refused", "Missing", "Index weeks")


def print_run(run: Run, *, by_year: bool = False) -> None:
    with run.home.store.reading() as database:
        simulated = is_simulated(database)
        _print_findings(database, run, by_year=by_year)
        print_forecast(database, " (simulated)" * simulated)
        print_record(database, " (simulated: no evidence of accuracy)" * simulated)
        for place, source in enumerate(summary.credited_sources(database)):
            say("\n" * (not place) + f"Source:    {source['source_name']}{credit_of(source)}", "dim")
    _print_places(run)
    for failure in run.events_of(SourceFailed):
        if failure.detail:
            note(failure.detail)


def print_import(run: Run) -> None:
    """Without the forecasts, which are yet to follow."""
    with run.home.store.reading() as database:
        _print_findings(database, run, by_year=False)
    _print_places(run)


def print_trial(events: Sequence[Event]) -> None:
    say("A dry run, on a copy of the home that is thrown away.", "bold")
    for event in events:
        if isinstance(event, CountsChanged):
            say(
                f"This would add {counted(event.added, 'count')}, revise {event.revised:,} "
                f"and withdraw {event.withdrawn:,}."
            )
            for line in change_lines(event):
                say(line)
        else:
            say(describe(event))
    say("Nothing was stored.")


def words_of(events: Iterable[Event]) -> list[str]:
    """Without failures and refused messages, which are told on standard error."""
    told = (each for each in events if not (each.is_failure or (isinstance(each, Offered) and each.refusal)))
    return list(filter(None, map(describe, told)))


def _print_findings(database: Database, run: Run, *, by_year: bool) -> None:
    if is_simulated(database):
        say(SIMULATED_NOTICE, "bold yellow")
    for words in words_of(run.events):
        say(words)
    has_issues = origin_of(database) != "imported"
    if by_year and has_issues and (years := summary.yearly_quality(database)):
        show_table("By year", YEARLY_HEADINGS, ([str(cell) for cell in year.values()] for year in years))
    _print_refusals(summary.refusals(database, None if by_year else run.started_at))
    for line in chain_advice(database, run.home):
        say(line)
    if week := summary.latest_week(database):
        say(f"\nWeek of {week['week_start']}" + f" ({week['year']} no. {week['issue']})" * has_issues, "bold")
        say(describe_week(week))


def _print_refusals(refusals: Sequence[dict[str, str]]) -> None:
    if refusals:
        say("\nRefused, or not to be had", "bold")
    for refusal in refusals[:MOST_REFUSALS_SHOWN]:
        say("{place} {subject}: {check_name} ({observed})".format_map(refusal))
    if len(refusals) > MOST_REFUSALS_SHOWN:
        say(f"...and {len(refusals) - MOST_REFUSALS_SHOWN} more, in `checks` and `failed_downloads`.")


def _print_places(run: Run) -> None:
    say(f"\nReport:    {run.home.report}\nWarehouse: {run.home.store.published}")
