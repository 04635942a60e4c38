"""The command that reads one report."""

import json
from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import JsonOption

commands = typer.Typer()


@commands.command()
def parse(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, metavar="FILE")],
    as_json: JsonOption = False,
    home: Annotated[Path | None, typer.Option(hidden=True)] = None,
) -> None:
    """Read one report (PDF, HTML or text) and show its evidence. Stores nothing."""
    from flows.stages.parse import parse_file
    from flows.views.parse import print_parsed

    parsed = parse_file(file)
    if as_json:
        print(json.dumps(parsed, default=str, ensure_ascii=False, indent=1))
    else:
        print_parsed(parsed)
