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
    totals: Annotated[
        Path | None,
        typer.Option(
            callback=writable_file, metavar="FILE.csv", help="Write the 4- and 13-week totals here."
        ),
    ] = None,
    index: IndexOption = None,
    encoding: EncodingOption = None,
    home: HomeOption = None,
) -> None:
    """Test models from every week in turn, on the home's data or on each series in FILE."""
    if first > last:
        raise typer.BadParameter(f"--from {first:%Y-%m-%d} is after --to {last:%Y-%m-%d}.")
    named = [path.resolve() for path in (file, index, out, totals) if path]
    if len(set(named)) < len(named):
        raise typer.BadParameter("--out and --totals would overwrite FILE, the index or each other.")
    if index and not file:
        raise typer.BadParameter("--index goes with FILE; a home has its own index.")
    place, models = Home(home), model or ["default"]
    is_simulated = not file and place.require_counts()["simulated"]
    from flows.backtest import backtest_file, backtest_home
    from flows.views.backtest import print_backtest
    from models.evaluation.hub import hub_frame
    from warehouse.export.text import write_frame

    if file:
        forecasts, scores = backtest_file(
            file, first.date(), last.date(), models, index, encoding, place.folder
        )
    else:
        forecasts, scores = backtest_home(first.date(), last.date(), models, place.folder)
    for path, is_total in ((out, False), (totals, True)):
        if path:
            asked = hub_frame(forecasts[forecasts.model_id.isin(models) & (forecasts.is_total == is_total)])
            write_frame(asked.assign(simulated=True) if is_simulated else asked, path)
    print_backtest(scores, is_simulated, {"Forecasts": out, "Totals": totals})
