"""Commands that name the sources, and bring their counts in."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import HomeOption, SiteOption
from flows.runtime import clock
from flows.runtime.home import Home
from transforms.vocabulary import FIRST_YEAR, LAST_PAPER_YEAR

commands = typer.Typer()

OnlyOption = Annotated[
    list[str] | None,
    typer.Option("--source", metavar="NAME", help="Look at this source alone; repeat for several."),
]


@commands.command()
def init(home: HomeOption = None) -> None:
    """Write sitcast.toml in the home, with the open feeds and examples to edit."""
    from flows.stages.first_file import write_first_file

    print(f"Wrote {write_first_file(Home(home))}. Edit it if you like. Next: `sitcast run`.")


@commands.command()
def run(
    site: SiteOption = None,
    home: HomeOption = None,
    only_when_due: Annotated[
        bool, typer.Option("--only-when-due", help="Leave each source alone unless it is due.")
    ] = False,
    only: OnlyOption = None,
) -> None:
    """Run the weekly flow: fetch from every source, check, index, forecast, alert and publish."""
    from flows.runtime.prefect_server import prefect_server
    from flows.views.run import print_run

    with prefect_server(place := _checked(home)):
        from flows.weekly import weekly

        if not only_when_due:  # they would load later; now Prefect's server is starting on another core
            import_module("transforms.counts.suite")
            import_module("models.forecasters.default.forecaster")

        print_run(weekly(place.folder, site, only_when_due, only=only))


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
    only: OnlyOption = None,
    home: HomeOption = None,
) -> None:
    """Fetch every source's past years, or take a folder of saved reports. Resumes where it stopped."""
    from flows.runtime.prefect_server import prefect_server
    from flows.views.run import print_run

    if folder and (site or first_year or last_year or only):
        raise typer.BadParameter(
            "--folder takes every report in the folder, and goes without --site, --source, --from and --to."
        )
    first = first_year or FIRST_YEAR
    last = last_year or (LAST_PAPER_YEAR if first <= LAST_PAPER_YEAR else clock.china_today().year)
    if first > last:
        raise typer.BadParameter(f"--from {first} is after --to {last}.")
    with prefect_server(place := _checked(home)):
        from flows.backfill import backfill

        print_run(backfill(place.folder, site, first, last, folder, forecast, only), by_year=True)


@commands.command()
def reread(home: HomeOption = None) -> None:
    """Read every archived report again, offline, and apply corrections.csv."""
    from flows.views.run import print_run

    place = Home(home)
    place.require_counts(or_reports=True)
    from flows.forecast import forecast

    print_run(forecast(place.folder, reread=True), by_year=True)


def _checked(home: Path | None) -> Home:
    """A mistake in sitcast.toml is told before a server is started."""
    from transforms.config.file import read_config

    read_config((place := Home(home)).settings_file)
    return place
