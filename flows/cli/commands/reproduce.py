"""The command that runs the MAML-BiGRU paper's experiment."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer

from flows.cli.options import HomeOption, writable_file
from flows.runtime.home import Home

commands = typer.Typer()


def _trainable(names: list[str] | None) -> list[str] | None:
    from models.forecasters.registry import PAPER_MODELS

    named = {name.removeprefix("maml-") for name in names or () if name != "naive"}
    if names and not (
        named and all(re.fullmatch(r"\w[\w.]*:\w+", name) or name in PAPER_MODELS for name in named)
    ):
        raise typer.BadParameter(
            f"choose from the paper's models: {', '.join(PAPER_MODELS)}; or name your own as "
            "package.module:Class. Naive is always scored too."
        )
    return names


def _svg_file(path: Path | None) -> Path | None:
    if path and path.suffix.lower() != ".svg":
        raise typer.BadParameter("the plot is an SVG file, so its name must end in .svg.")
    return writable_file(path)


def _settings(pairs: list[str]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for pair in pairs:
        key, is_pair, value = pair.partition("=")
        key = key.strip().lower().replace("-", "_")
        if not is_pair or key in settings:
            raise typer.BadParameter(
                f"{pair!r}: give each key once, as window=8 or window=3,5,8.", param_hint="--set"
            )
        settings[key] = value
    return settings


@commands.command()
def reproduce(
    experiment: Annotated[
        Path | None,
        typer.Argument(
            exists=True, dir_okay=False, metavar="[FILE.toml]", help="Settings, with lists for a sweep."
        ),
    ] = None,
    set_: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="KEY=VALUE",
            help="Such as window=8, or window=3,5,8 for a sweep. Keys: window, hidden, layers, dropout, "
            "batch, outer_rate, inner_rate, inner_steps, order, support_share, "
            "source_years, target_years, target.",
        ),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            callback=_trainable,
            metavar="NAME",
            help="One of the paper's, or your own package.module:Class. Put maml- before any to train it by "
            "MAML. Repeat for several. [default: all eight; with --steps, maml-bigru]",
        ),
    ] = None,
    steps: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Train for exactly N steps, with no validation.")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="[default: 3; with --steps, 1]")
    ] = None,
    folds: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Folds blocked by year. [default: 5; with --steps, 0]"),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            file_okay=False, writable=True, metavar="DIR", help="Write predictions, tables and figures here."
        ),
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(callback=_svg_file, metavar="FILE.svg", help="[default: reproduce.svg in the home]"),
    ] = None,
    home: HomeOption = None,
) -> None:
    """Run the MAML-BiGRU paper's experiment, or your own variation, on the home's index."""
    options = {"models": model or None, "steps": steps, "seeds": seeds, "folds": folds}
    given = _settings(set_ or []) | {key: value for key, value in options.items() if value is not None}
    place = Home(home)
    place.require_counts()
    from flows.stages.experiments import request_of

    request = request_of(experiment, given)
    if out:
        out.mkdir(parents=True, exist_ok=True)  # fails before the work, not after it
    from flows.reproduce import reproduce
    from flows.views.reproduce.files import write_folder, write_plot
    from flows.views.reproduce.terminal import print_reproduction

    done = reproduce(place.folder, request)
    print_reproduction(done)
    write_plot(done, plot := plot or place.folder / "reproduce.svg")
    print(f"\nPlot: {plot}")
    if out:
        print(f"Wrote {len(write_folder(done, out))} files to {out}")
