"""Commands that forecast and test forecasts."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import EncodingOption, HomeOption, IndexOption, known_models, writable_file
from flows.runtime.home import Home

commands = typer.Typer()


@commands.command()
def forecast(home: HomeOption = None) -> None:
    """Adapt the models and forecast from what is stored, offline."""
    from flows.views.run import print_run

    place = Home(home)
    place.require_counts()
    from flows.forecast import forecast

    print_run(forecast(place.folder))


@commands.command()
def backtest(
    first: Annotated[
        datetime,
        typer.Option("--from", formats=["%Y-%m-%d"], metavar="DATE", help="The first reference date."),
    ],
    last: Annotated[
        datetime,
        typer.Option(
            "--to", formats=["%Y-%m-%d"], metavar="DATE", help="The last. A day stands for its week's Sunday."
        ),
    ],
    file: Annotated[Path | None, typer.Argument(exists=True, dir_okay=False, metavar="[FILE]")] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            callback=known_models,
            metavar="NAME",
            help="Repeat for several; naive is always scored too. [default: default]",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(callback=writable_file, metavar="FILE.csv", help="Write the forecasts here."),
    ] = None,
    index: IndexOption = None,
    encoding: EncodingOption = None,
    home: HomeOption = None,
) -> None:
    """Test models from every week in turn, on the home's data or on each series in FILE."""
    from flows.views.forecasts import print_backtest
    from warehouse import SIMULATED_NOTICE

    if first > last:
        raise typer.BadParameter(f"--from {first:%Y-%m-%d} is after --to {last:%Y-%m-%d}.")
    if out and file and out.exists() and out.samefile(file):
        raise typer.BadParameter("--out would overwrite FILE.")
    if index and not file:
        raise typer.BadParameter("--index goes with FILE; a home has its own index.")
    place, models = Home(home), model or ["default"]
    is_simulated = not file and place.require_counts()["simulated"]
    from flows.backtest import backtest_file, backtest_home
    from warehouse.export import write_frame

    if file:
        forecasts, scores = backtest_file(file, first.date(), last.date(), models, index, encoding)
    else:
        forecasts, scores = backtest_home(first.date(), last.date(), models, place.folder)
    if out:
        asked = forecasts[forecasts.model_id.isin(models)]
        write_frame(asked.assign(simulated=True) if is_simulated else asked, out)
    print_backtest(scores, SIMULATED_NOTICE if is_simulated else None, out)
