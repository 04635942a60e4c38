"""The command that runs the MAML-BiGRU paper's experiment."""

from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import HomeOption, writable_file
from flows.runtime.home import Home

commands = typer.Typer()

SEEDS, FOLDS = 3, 5
MOST_STEPS, MOST_SEEDS = 100_000, 100


def _paper_models(names: list[str] | None) -> list[str] | None:
    from models.forecasters.registry import PAPER_MODELS

    if names and (not set(names) <= {*PAPER_MODELS, "naive"} or set(names) == {"naive"}):
        raise typer.BadParameter(
            f"choose from the paper's models: {', '.join(PAPER_MODELS)}. Naive is always scored too."
        )
    return names


def _svg_file(path: Path | None) -> Path | None:
    if path and path.suffix.lower() != ".svg":
        raise typer.BadParameter("the plot is an SVG file, so its name must end in .svg.")
    return writable_file(path)


@commands.command()
def reproduce(
    model: Annotated[
        list[str] | None,
        typer.Option(
            callback=_paper_models,
            metavar="NAME",
            help="Repeat for several. [default: all eight; with --steps, maml-bigru]",
        ),
    ] = None,
    steps: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=MOST_STEPS,
            metavar="N",
            help="Train for exactly N steps, with one seed and no validation or folds.",
        ),
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, max=MOST_SEEDS, metavar="N", help=f"[default: {SEEDS}]")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=0, metavar="N", help=f"Folds blocked by year. [default: {FOLDS}]")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(callback=_svg_file, metavar="FILE.svg", help="[default: reproduce.svg in the home]"),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Run the MAML-BiGRU paper's experiment on the home's index. It takes some minutes."""

    if steps and (folds or (seeds or 1) > 1):
        raise typer.BadParameter("--steps trains once, and goes without --seeds and --folds.")
    place = Home(home)
    place.require_counts()
    from flows.reproduce import reproduce
    from flows.views.reproduce import print_reproduction, write_plot

    result = reproduce(place.folder, model, steps, seeds or SEEDS, FOLDS if folds is None else folds)
    print_reproduction(result)
    write_plot(result, plot := plot or place.folder / "reproduce.svg")
    print(f"\nPlot: {plot}")
