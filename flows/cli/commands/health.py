"""Commands that say whether all is well. `status` loads nothing heavier than DuckDB."""

import json
from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import HomeOption, JsonOption, SiteOption, writable_file
from flows.runtime import clock
from flows.runtime.home import Home

commands = typer.Typer()


STATUS_CODES = {"current": 0, "failed": 1, "overdue": 3, "empty": 4}


@commands.command()
def status(as_json: JsonOption = False, home: HomeOption = None) -> None:
    """Say how fresh each source is. Exits 0 if current, 1 if failed, 3 if overdue, 4 if empty."""
    from flows.views.status import describe_status, empty_status
    from warehouse.queries.sources import home_status, source_statuses

    place, today = Home(home), clock.china_today()
    if place.store.newest:
        with place.store.reading() as database:
            found = home_status(database, today) | {"sources": source_statuses(database, today)}
            text = describe_status(database, found, place)
    else:
        found, text = {"state": "empty"}, f"State: empty. {empty_status(place)}"
    print(json.dumps(found, default=str, ensure_ascii=False) if as_json else text)
    raise typer.Exit(STATUS_CODES[str(found["state"])])


@commands.command()
def doctor(
    site: SiteOption = None,
    bundle: Annotated[
        Path | None,
        typer.Option(callback=writable_file, metavar="FILE.zip", help="[default: doctor.zip in the home]"),
    ] = None,
    send_test: Annotated[
        bool, typer.Option("--send-test", help="Send a trial alert to each channel.")
    ] = False,
    home: HomeOption = None,
) -> None:
    """Check the set-up and every source. Names the step that fails, and saves a bug-report bundle."""
    from flows.stages.alert import send_trial
    from flows.stages.diagnose import diagnose
    from flows.views import describe
    from flows.views.terminal import say

    place, is_well = Home(home), True
    for event in diagnose(place, site, bundle):
        say(describe(event), "red" if event.is_failure else None)
        is_well &= not event.is_failure
    for offer in send_trial(place) if send_test else ():
        say(describe(offer), "red" if offer.refusal else None)
        is_well &= not offer.refusal
    raise typer.Exit(0 if is_well else 1)
