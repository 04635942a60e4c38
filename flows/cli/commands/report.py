"""The command that builds the page."""

from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import HomeOption, writable_file
from flows.runtime.home import Home

commands = typer.Typer()


@commands.command()
def report(
    out: Annotated[
        Path | None,
        typer.Option(callback=writable_file, metavar="FILE.html", help="[default: report.html in the home]"),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Build the HTML page again. Every run does so too."""
    from flows.stages.report import write_home_report

    place = Home(home)
    write_home_report(place, out or place.report)
    print(f"Wrote {out or place.report}")
