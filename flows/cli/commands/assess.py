"""The command that assesses one's own network."""

from pathlib import Path
from typing import Annotated, Any

import typer

from flows.cli.options import EncodingOption, HomeOption, writable_file
from flows.events import Event
from flows.runtime.home import Home

commands = typer.Typer()


def _file_option(metavar: str, text: str, envvar: str | None = None) -> Any:
    return typer.Option(exists=True, dir_okay=False, metavar=metavar, help=text, envvar=envvar)


def _csv_file(path: Path | None) -> Path | None:
    if path and path.suffix.lower() in (".xlsx", ".xls", ".duckdb", ".parquet"):
        raise typer.BadParameter("it is written as CSV, so name it FILE.csv.")
    return writable_file(path)


def _is_same(one: Path, other: Path) -> bool:
    return one.samefile(other) if one.exists() and other.exists() else one.resolve() == other.resolve()


@commands.command()
def assess(
    readings: Annotated[
        Path | None,
        typer.Argument(
            exists=True, dir_okay=False, metavar="[READINGS]", help="`time`, and any of the sixteen readings."
        ),
    ] = None,
    limits: Annotated[
        Path | None, _file_option("FILE.toml", "Your limits, as alarms = [200, 500]. The home keeps them.")
    ] = None,
    scores: Annotated[
        Path | None, _file_option("SCORED", "Readings with your scores, to learn from. The home keeps them.")
    ] = None,
    inventory: Annotated[
        Path | None, _file_option("FILE", "Hosts, for vulnerability_level, topology and operating_system.")
    ] = None,
    os_scores: Annotated[
        Path | None, _file_option("FILE.toml", "Your points for each operating system.", "SITCAST_OS_SCORES")
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(callback=_csv_file, metavar="FILE.csv", help="Write a row per reading here."),
    ] = None,
    starter: Annotated[
        Path | None,
        typer.Option(
            callback=_csv_file,
            metavar="FILE.csv",
            help="Write the rows most worth scoring here. [default: to-score.csv in the home]",
        ),
    ] = None,
    encoding: EncodingOption = None,
    home: HomeOption = None,
) -> None:
    """Grade readings of your own network, and predict its next danger level."""
    if not (readings or scores or limits):
        raise typer.BadParameter("name a file of readings, or give --scores or --limits.")
    read = [file for file in (readings, limits, inventory, os_scores) if file]
    for option, target, others in (("--out", out, [*read, scores, starter]), ("--starter", starter, read)):
        if target and any(_is_same(target, other) for other in others if other):
            raise typer.BadParameter(f"{option} would overwrite one of the other files.")
    place = Home(home)
    from flows.assess import assess
    from flows.stages.assess.intake import Files
    from flows.views.assessment_tables import print_assessment

    done = assess(Files(readings, scores, limits, inventory, os_scores, encoding), out, starter, place.folder)
    print_assessment(done.run.events_of(Event), done.assessed, done.new_rows)
    if out:
        print(f"\nWrote {out}")
