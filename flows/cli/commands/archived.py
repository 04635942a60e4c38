"""The command that gives an archived file back."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import HomeOption, writable_file

commands = typer.Typer()


@commands.command()
def archived(
    sha256: Annotated[str, typer.Argument(metavar="SHA256", help="A count's sha256, or its first digits.")],
    out: Annotated[
        Path | None,
        typer.Option("--out", metavar="FILE", callback=writable_file, help="[default: standard output]"),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Write out the exact bytes of an archived report, feed or export."""
    from flows.runtime.home import Home
    from scrapers.archive import Archive
    from warehouse.files import replacing

    blobs = Archive(Home(home).archive).blobs
    sha256 = blobs.completed(sha256)
    if out:
        with replacing(out) as partial, partial.open("wb") as file:
            blobs.copy(sha256, file)
    elif sys.stdout.isatty():
        raise typer.BadParameter("name a file with --out, or use a pipe. Its bytes may not suit a terminal.")
    else:
        blobs.copy(sha256, sys.stdout.buffer)
