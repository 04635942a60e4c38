"""The command that assesses one's own network."""

from pathlib import Path
from typing import Annotated, Any

import typer

from flows.cli.options import EncodingOption, HomeOption, writable_file
from flows.runtime.home import Home

commands = typer.Typer()


def _file_option(metavar: str, text: str, envvar: str | None = None) -> Any:
    return typer.Option(exists=True, dir_okay=False, metavar=metavar, help=text, envvar=envvar)


@commands.command()
def assess(
    readings: Annotated[Path, typer.Argument(exists=True, dir_okay=False, metavar="READINGS")],
    scores: Annotated[
        Path | None,
        _file_option("SCORED", "Readings with your scores, to train on. Needed only the first time."),
    ] = None,
    inventory: Annotated[
        Path | None, _file_option("FILE", "Hosts, for vulnerability_level, topology and operating_system.")
    ] = None,
    os_scores: Annotated[
        Path | None, _file_option("FILE.toml", "Your points for each operating system.", "SITCAST_OS_SCORES")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(callback=writable_file, metavar="FILE.csv", help="Write a row per reading here."),
    ] = None,
    encoding: EncodingOption = None,
    home: HomeOption = None,
) -> None:
    """Grade readings of your own network, and predict its next danger level."""

    if (
        out
        and out.exists()
        and any(out.samefile(file) for file in (readings, scores, inventory, os_scores) if file)
    ):
        raise typer.BadParameter("--out would overwrite one of the files that are read.")
    if out and out.suffix.lower() in (".xlsx", ".xls", ".duckdb", ".parquet"):
        raise typer.BadParameter("--out is written as CSV, so name it FILE.csv.")
    place = Home(home)
    from flows.assess import assess
    from flows.views.assess import print_assessment

    done = assess(readings, scores, inventory, os_scores, out, encoding, place.folder)
    print_assessment(done.rows, done.confusions, done.run.findings, done.simulated, out)
