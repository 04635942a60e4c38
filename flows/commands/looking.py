"""Commands that only look. `status` and `sql` load nothing heavier than DuckDB."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from flows import clock
from flows.commands.options import HomeOption, JsonOption, SiteOption, writable_file
from flows.home import Home
from warehouse import SIMULATED_NOTICE

commands = typer.Typer()

STATUS_CODES = {"current": 0, "failed": 1, "overdue": 3, "empty": 4}


@commands.command()
def status(as_json: JsonOption = False, home: HomeOption = None) -> None:
    """Say how fresh the data is. Exits 0 if current, 1 if failed, 3 if overdue, 4 if empty."""
    from flows.freshness import describe_status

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
def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY")],
    form: Annotated[Literal["table", "csv", "json"], typer.Option("--format")] = "table",
    home: HomeOption = None,
) -> None:
    """Run a read-only query on the warehouse."""
    from warehouse.query import print_query

    with Home(home).store.reading() as database:
        if database.value("SELECT origin = 'sample' FROM home"):
            print(SIMULATED_NOTICE, file=sys.stdout if form == "table" else sys.stderr, flush=True)
        print_query(database, query, form)


@commands.command()
def export(
    tables: Annotated[
        list[str] | None, typer.Argument(metavar="[TABLE]...", help="[default: the main ones]")
    ] = None,
    form: Annotated[
        Literal["csv", "parquet", "xlsx"] | None,
        typer.Option("--format", help="[default: by --out's ending, or csv]"),
    ] = None,
    out: Annotated[Path, typer.Option(metavar="PATH", help="A folder, or one file.")] = Path(
        "sitcast-export"
    ),
    home: HomeOption = None,
) -> None:
    """Write tables and views as CSV, Parquet or xlsx. forecasts_nixtla is Nixtla's wide format."""
    from warehouse.export import FORMATS, USUAL_TABLES, export

    ending = out.suffix.lower().lstrip(".")
    if form and ending in FORMATS and form != ending:
        raise typer.BadParameter(f"--format {form} does not go with a file that ends in .{ending}.")
    with Home(home).store.reading() as database:
        paths = export(
            database, tables or list(USUAL_TABLES), out, form or (ending if ending in FORMATS else "csv")
        )
        if database.value("SELECT simulated FROM status"):
            print(SIMULATED_NOTICE)
    print(*(f"Wrote {path}" for path in paths), sep="\n")


@commands.command()
def report(
    out: Annotated[
        Path | None,
        typer.Option(callback=writable_file, metavar="FILE.html", help="[default: report.html in the home]"),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Build the HTML page again. Every run does so too."""
    from flows.reporting import write_home_report

    place = Home(home)
    write_home_report(place, out or place.report)
    print(f"Wrote {out or place.report}")


@commands.command()
def parse(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, metavar="FILE")],
    as_json: JsonOption = False,
    home: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Read one report (PDF, HTML or text) and show its evidence. Stores nothing."""
    from flows.parsing import parse_file, print_parsed

    parsed = parse_file(file)
    if as_json:
        print(json.dumps(parsed, default=str, ensure_ascii=False, indent=1))
    else:
        print_parsed(parsed)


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
    from flows.checkup import check_up

    raise typer.Exit(0 if check_up(Home(home), site, bundle) else 1)
