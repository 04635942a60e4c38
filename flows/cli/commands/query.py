"""An analyst's commands. `sql` loads nothing heavier than DuckDB."""

import sys
from pathlib import Path
from typing import Annotated, Literal

import typer

from flows.cli.options import HomeOption
from flows.runtime.home import Home
from warehouse import SIMULATED_NOTICE
from warehouse.queries.home import is_simulated

commands = typer.Typer()


@commands.command()
def sql(
    query: Annotated[str, typer.Argument(metavar="QUERY")],
    form: Annotated[Literal["table", "csv", "json"], typer.Option("--format")] = "table",
    home: HomeOption = None,
) -> None:
    """Run a read-only query on the warehouse."""
    from warehouse.export.query import print_query

    with Home(home).store.reading() as database:
        if is_simulated(database):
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
    from warehouse.export.tables import FORMATS, USUAL_TABLES, export

    ending = out.suffix.lower().lstrip(".")
    if form and ending in FORMATS and form != ending:
        raise typer.BadParameter(f"--format {form} does not go with a file that ends in .{ending}.")
    with Home(home).store.reading() as database:
        paths = export(
            database, tables or list(USUAL_TABLES), out, form or (ending if ending in FORMATS else "csv")
        )
        if is_simulated(database):
            print(SIMULATED_NOTICE)
    print(*(f"Wrote {path}" for path in paths), sep="\n")
