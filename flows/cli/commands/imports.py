"""Commands that take a file by hand, list what has come, take it back, and lead from a count to its rows."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

import typer

from flows.cli.options import EncodingOption, HomeOption, IndexOption
from flows.runtime.home import Home

commands = typer.Typer()

SourceOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="That source's deliveries, in place of the imports.")
]
_NO_KEYS = ("file", "name", "index", "dry_run", "home")


def _key(metavar: str, help_: str) -> Any:
    return typer.Option(metavar=metavar, help=help_)


@commands.command("import")
def import_(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, metavar="FILE")],
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Say what would change; store nothing.")] = False,
    index: IndexOption = None,
    rows: Annotated[
        str | None, _key("KIND", "What a row is: events, days or weeks. [default: weeks]")
    ] = None,
    name: Annotated[
        str | None, _key("SERIES", "The series of the events. [default: the file's name]")
    ] = None,
    time: Annotated[str | None, _key("COLUMN", "The column of dates.")] = None,
    id: Annotated[str | None, _key("COLUMN", "A repeated id counts once.")] = None,
    where: Annotated[
        list[str] | None, _key("COLUMN=VALUE", "Count only these rows; repeat for more.")
    ] = None,
    by: Annotated[str | None, _key("COLUMN", "Its common values each get a series.")] = None,
    values: Annotated[
        list[str] | None, _key("VALUE", "A value of --by that gets one; repeat for more.")
    ] = None,
    value: Annotated[str | None, _key("COLUMN", "The counts, or how many events a row stands for.")] = None,
    through: Annotated[str | None, _key("DATE", "The last day that the file covers whole.")] = None,
    timezone: Annotated[str | None, _key("ZONE", "Of the weeks, as in Asia/Shanghai.")] = None,
    times_in: Annotated[
        str | None, _key("ZONE", "Of times with no offset, if not that of the weeks.")
    ] = None,
    date_order: Annotated[str | None, _key("ORDER", "'day first' or 'month first'.")] = None,
    week_dates: Annotated[str | None, _key("END", "Whether a weekly row's date is its start or end.")] = None,
    records: Annotated[str | None, _key("KEY", "In JSON, where the list is, as in data.items.")] = None,
    sheet: Annotated[str | None, _key("NAME", "In a workbook, the sheet to read.")] = None,
    encoding: EncodingOption = None,
    home: HomeOption = None,
) -> None:
    """Load weekly or daily counts, or events, from a CSV, xlsx or JSON file."""
    from flows.views.run import print_import, print_trial

    place = Home(home)
    reading = _reading({key: given for key, given in context.params.items() if given and key not in _NO_KEYS})
    if dry_run:
        from flows.stages.imports import checked_import, try_import

        print_trial(try_import(place, checked_import(place, file, reading, name, index)))
    else:
        from flows.importing import import_counts

        print_import(import_counts(file, place.folder, index, reading, name))


@commands.command()
def imports(source: SourceOption = None, home: HomeOption = None) -> None:
    """List the imports so far, with the numbers that `undo` takes."""
    from flows.views.deliveries import print_deliveries
    from warehouse.queries.deliveries import deliveries_from

    deliveries = []
    if (place := Home(home)).store.newest:
        with place.store.reading() as database:
            deliveries = deliveries_from(database, source)
    print_deliveries(deliveries, source)


@commands.command()
def undo(
    number: Annotated[int | None, typer.Argument(min=1, metavar="[N]")] = None,
    source: SourceOption = None,
    home: HomeOption = None,
) -> None:
    """Take back the last import or the Nth, and all that followed from it."""
    from flows.undo import undo
    from flows.views.run import print_run

    print_run(undo(Home(home).folder, number, source))


@commands.command()
def trace(
    series: Annotated[str, typer.Argument(metavar="SERIES")],
    day: Annotated[datetime, typer.Argument(formats=["%Y-%m-%d"], metavar="DATE")],
    home: HomeOption = None,
) -> None:
    """Show where the count of that date's week came from: the archived file, and the rows counted."""
    from flows.stages.trace import trace_count
    from flows.views.deliveries import print_trace

    print_trace(trace_count(Home(home), series, day.date()))


def _reading(keys: dict[str, Any]) -> Any:
    from pydantic import ValidationError

    from transforms.config.file import explain
    from transforms.tables.keys import Reading

    where: dict[str, list[str]] = {}
    for condition in keys.pop("where", ()):
        column, equals, value = condition.partition("=")
        if not equals:
            raise typer.BadParameter(f"{condition!r} is not COLUMN=VALUE.", param_hint="--where")
        where.setdefault(column.strip(), []).append(value.strip())
    try:
        return Reading(**keys, where=where)
    except ValidationError as error:
        key, cause = explain(error)
        raise typer.BadParameter(cause, param_hint=f"--{key.replace('_', '-')}" if key else None) from None
