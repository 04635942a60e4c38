"""The command that builds the page or the brief."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from flows.cli.options import HomeOption, writable_file
from flows.runtime.home import Home

commands = typer.Typer()


@commands.command()
def report(
    out: Annotated[
        Path | None,
        typer.Option(
            callback=writable_file,
            metavar="FILE",
            help="[default: report.html in the home; a brief is printed]",
        ),
    ] = None,
    form: Annotated[
        Literal["html", "md"] | None,
        typer.Option(
            "--format", help="The page, or a short brief in Markdown. [default: md for FILE.md, else html]"
        ),
    ] = None,
    lang: Annotated[
        Literal["en", "zh"], typer.Option(envvar="SITCAST_LANG", help="English or Chinese.")
    ] = "en",
    home: HomeOption = None,
) -> None:
    """Build the page again, as every run does, or a brief to paste into a message."""
    from flows.stages.report import home_brief, write_home_report

    place = Home(home)
    is_brief = form == "md" if form else out is not None and out.suffix.lower() == ".md"
    if not is_brief:
        out = out or place.report
        write_home_report(place, out, lang)
    elif out:
        out.write_text(home_brief(place, lang), encoding="utf-8")
    else:
        print(home_brief(place, lang), end="")
        return
    print(f"Wrote {out}")
