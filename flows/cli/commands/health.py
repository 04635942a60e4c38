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
    """Say how fresh the data is. Exits 0 if current, 1 if failed, 3 if overdue, 4 if empty."""
    from flows.views.status import describe_status

    place = Home(home)
    if place.store.newest:
        with place.store.reading() as database:
            found = database.row(f"FROM status_on(DATE '{clock.china_today()}')")
            text = describe_status(database, found, place)
    else:
        found, text = {"state": "empty"}, f"State: empty. {place.advice_when_empty}"
    print(json.dumps(found, default=str, ensure_ascii=False) if as_json else text)
    raise typer.Exit(STATUS_CODES[found["state"]])


@commands.command()
def doctor(
    site: SiteOption = None,
    bundle: Annotated[
        Path | None,
        typer.Option(callback=writable_file, metavar="FILE.zip", help="[default: doctor.zip in the home]"),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Check the set-up and the site. Names the stage that no longer fits, and saves a bug-report bundle."""
    from flows.stages.diagnose import check_up

    raise typer.Exit(0 if check_up(Home(home), site, bundle) else 1)
