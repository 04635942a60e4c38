"""Commands that bring counts in."""

from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import EncodingOption, HomeOption, IndexOption, SiteOption
from flows.runtime import clock
from flows.runtime.home import Home
from transforms.vocabulary import FIRST_YEAR, LAST_PAPER_YEAR

commands = typer.Typer()


@commands.command()
def run(
    site: SiteOption = None,
    home: HomeOption = None,
    only_when_due: Annotated[
        bool, typer.Option("--only-when-due", help="Leave the site alone unless an issue is due.")
    ] = False,
) -> None:
    """Run the weekly flow: fetch what is missing, check, index, forecast and publish."""
    from flows.runtime.prefect_server import prefect_server
    from flows.views.run import print_run

    place = Home(home)
    with prefect_server(place):
        from flows.weekly import weekly

        print_run(weekly(place.folder, site, only_when_due))


@commands.command()
def backfill(
    first_year: Annotated[
        int | None,
        typer.Option("--from", min=2000, max=2999, metavar="YEAR", help=f"[default: {FIRST_YEAR}]"),
    ] = None,
    last_year: Annotated[
        int | None,
        typer.Option(
            "--to",
            min=2000,
            max=2999,
            metavar="YEAR",
            help=f"[default: {LAST_PAPER_YEAR}; after it, this year]",
        ),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            metavar="DIR",
            help="Take all saved reports (PDF, HTML, text) from here instead.",
        ),
    ] = None,
    forecast: Annotated[bool, typer.Option(help="Train and forecast afterwards.")] = True,
    site: SiteOption = None,
    home: HomeOption = None,
) -> None:
    """Fetch past years, or take a folder of saved reports. Resumes where it stopped."""
    from flows.runtime.prefect_server import prefect_server
    from flows.views.run import print_run

    if folder and (site or first_year or last_year):
        raise typer.BadParameter(
            "--folder takes every report in the folder, and goes without --site, --from and --to."
        )
    first = first_year or FIRST_YEAR
    last = last_year or (LAST_PAPER_YEAR if first <= LAST_PAPER_YEAR else clock.china_today().year)
    if first > last:
        raise typer.BadParameter(f"--from {first} is after --to {last}.")
    place = Home(home)
    with prefect_server(place):
        from flows.backfill import backfill

        print_run(backfill(place.folder, site, first, last, folder, forecast), by_year=True)


@commands.command("import")
def import_(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, metavar="FILE")],
    index: IndexOption = None,
    encoding: EncodingOption = None,
    home: HomeOption = None,
) -> None:
    """Load counts from a CSV or xlsx file, wide or long, and update the index."""
    from flows.views.run import print_run

    place = Home(home)
    from flows.importing import import_counts

    print_run(import_counts(file, place.folder, index, encoding), by_year=True)


@commands.command()
def reread(home: HomeOption = None) -> None:
    """Read every archived report again, offline, and apply corrections.csv."""
    from flows.views.run import print_run

    place = Home(home)
    place.require_counts(or_reports=True)
    from flows.forecast import forecast

    print_run(forecast(place.folder, reread=True), by_year=True)
