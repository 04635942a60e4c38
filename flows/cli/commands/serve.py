"""Commands that start servers: the demo, the schedule and the sample site."""

import os
from datetime import datetime
from typing import Annotated

import typer

from flows.cli.options import HomeOption, SiteOption
from flows.runtime import clock
from flows.runtime.home import Home, data_folder

commands = typer.Typer()


@commands.command()
def demo(home: HomeOption = None) -> None:
    """Take 14 years of simulated reports through the real flows, with no network."""
    from flows.cli.demo import run_demo

    run_demo(Home(home or os.environ.get("SITCAST_HOME") or data_folder("sitcast-demo")))


@commands.command()
def serve(
    site: SiteOption = None,
    cron: Annotated[
        str | None, typer.Option(metavar="EXPRESSION", help="A schedule of your own, in Asia/Shanghai time.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where Prefect's server listens; 0.0.0.0 is everywhere.")
    ] = "127.0.0.1",
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, help="For Prefect's server. [default: 4200, or any free one]"),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Run the weekly flow on its schedule, starting a Prefect server if none is set."""
    from flows.runtime.prefect_server import prefect_server

    place = Home(home)
    with prefect_server(place, scheduling=True, host=host, port=port):
        from flows.cli.schedule import serve_weekly

        serve_weekly(place, site, cron)


@commands.command("sample-site")
def sample_site(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8000,
    until: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], metavar="DATE", help="List the issues published by then. [default: today]"
        ),
    ] = None,
    home: Annotated[str | None, typer.Option(hidden=True)] = None,
) -> None:
    """Serve simulated reports on loopback, in the shape of CNCERT's site."""
    from flows.cli.demo import serve_sample_site

    serve_sample_site(port, until.date() if until else clock.china_today())
