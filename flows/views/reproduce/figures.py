"""The paper's figures and a sweep's, at the width of a printed page. The same results give the same bytes."""

import warnings
from collections.abc import Callable, Sequence
from itertools import cycle
from math import ceil
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import DateFormatter, MonthLocator
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from flows.views.reproduce.tables import COLUMNS, sweep_table
from models.evaluation.metrics import BASELINE
from models.paper.jobs import TARGETS
from models.paper.results import Results
from warehouse.files import replacing

WIDTH = 6.3  # inches
LINE_CHARACTERS = 95
SMOOTHED_STEPS = 9
STYLE = {
    "font.size": 8, "axes.titlesize": 9, "figure.titlesize": 9, "legend.frameon": False,
    "axes.spines.top": False, "axes.spines.right": False, "axes.grid": True, "axes.axisbelow": True,
    "grid.color": "0.92", "lines.linewidth": 1, "lines.markersize": 3, "savefig.dpi": 300,
    "text.parse_math": False, "pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "sitcast",
}  # fmt: skip
# Okabe and Ito's colours, which colour-blind readers can tell apart; the markers serve in black and white.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#8C6D31", "#5E3C99")
MARKERS = "os^vDPX<>"
NAIVE: dict[str, Any] = {"color": "0.55", "linestyle": ":"}
ACTUAL: dict[str, Any] = {"color": "black", "linewidth": 1.6}
_UNDATED = {".pdf": {"CreationDate": None}, ".svg": {"Date": None}}

Drawing = Callable[[Figure], None]


def save(draw: Drawing, paths: Sequence[Path], heading: str) -> None:
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # An SVG's text is set by its viewer, which has the glyphs that matplotlib's own font lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(layout="constrained")
        draw(figure)
        if heading:
            figure.suptitle(heading)
        for path in paths:
            kind = path.suffix.lower()
            with replacing(path) as partial:
                figure.savefig(partial, format=kind[1:], metadata=_UNDATED.get(kind))


def predictions(results: Results, figure: Figure) -> None:
    """Figure 8: every model against what came, a panel for each target year."""
    years = _on_targets(results.predictions).groupby("year")
    for axes, (year, rows) in zip(_panels(figure, len(years), 1, 2.3), years, strict=True):
        weekly = _weekly(rows.groupby(["week_start", "model"]).predicted.mean(skipna=False).unstack())
        axes.plot(_weekly(rows.groupby("week_start").actual.first()), label="actual", **ACTUAL)
        for model, look in _looks(results).items():
            axes.plot(weekly[model], label=model, **look)
        _label_weeks(axes, str(year), results)
    _legend(figure)


def panels(results: Results, figure: Figure) -> None:
    """A panel for each model and target year, with the range over the seeds."""
    rows, looks = _on_targets(results.predictions), _looks(results)
    mae = _on_targets(results.means).set_index(["model", "year"]).mae
    cells = [(model, year) for model in looks if model != BASELINE for year in results.design.targets]
    grid = _panels(figure, len(cells), min(len(results.design.targets), 2), 1.6, sharey=True)
    for axes, (model, year) in zip(grid, cells, strict=True):
        naive, own = (rows[(rows.model == name) & (rows.year == year)] for name in (BASELINE, model))
        naive, seeds = (
            _weekly(naive.set_index("week_start")),
            _weekly(own.groupby("week_start").predicted.agg(["min", "mean", "max"])),
        )
        axes.plot(naive.actual, label="actual", **ACTUAL)
        axes.plot(naive.predicted, label=BASELINE, **NAIVE)
        axes.plot(seeds["mean"], label="the model, with its range over the seeds", color=COLOURS[0])
        axes.fill_between(seeds.index, seeds["min"], seeds["max"], color=COLOURS[0], alpha=0.25, linewidth=0)
        _label_weeks(axes, f"{model}, {year}", results)
        axes.set_xlabel(f"MAE {mae[model, year]:.4f}; naive {mae[BASELINE, year]:.4f}")
    _legend(figure)


def summed_scores(results: Results, figure: Figure) -> None:
    """Figure 9: each score summed over the target years. Whiskers are the standard deviation over seeds."""
    metrics, looks = ["mae", "mse", "mape", "r2"], _looks(results)
    sums = _on_targets(results.scores).groupby(["model", "seed"])[metrics].sum(skipna=False).groupby("model")
    means, spreads = (each.loc[list(looks)] for each in (sums.mean(skipna=False), sums.std()))
    years = " + ".join(map(str, results.design.targets))
    for axes, metric in zip(
        _panels(figure, 4, 2, 0.7 + 0.17 * len(looks), sharey=True), metrics, strict=True
    ):
        colours = [look["color"] for look in looks.values()]
        axes.barh(
            list(looks), means[metric], xerr=spreads[metric], color=colours, error_kw={"linewidth": 0.8}
        )
        axes.axvline(means[metric][BASELINE], **NAIVE)
        axes.set(
            title=f"{COLUMNS[metric][0]}, {years}",
            xlabel="higher is better" if metric == "r2" else "lower is better",
        )
        axes.grid(False, axis="y")
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.yaxis.set_inverted(True)


def losses(results: Results, figure: Figure) -> None:
    """Each model's training for the target years, a line for each seed."""
    models = _on_targets(results.outcome.losses).groupby("model", sort=False)
    for axes, (model, rows) in zip(_panels(figure, len(models), 2, 1.7), models, strict=True):
        for _, run in rows.groupby("seed"):
            smooth = run.training_loss.rolling(SMOOTHED_STEPS, center=True, min_periods=1).mean()
            axes.plot(
                run.step, run.training_loss, color=COLOURS[1], alpha=0.2, linewidth=0.5, label="training"
            )
            axes.plot(run.step, smooth, color=COLOURS[1], label=f"its mean over {SMOOTHED_STEPS} steps")
            if len(checked := run.dropna(subset="validation_loss")):
                kept = checked[checked.is_kept]
                axes.plot(
                    checked.step, checked.validation_loss, color=COLOURS[0], label="validation", zorder=3
                )
                axes.plot(kept.step, kept.validation_loss, "ko", label="weights kept", zorder=4)
        axes.set(title=str(model), xlabel="step", ylabel="MSE, scaled")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    _legend(figure)


def sweep(all_results: list[Results], figure: Figure) -> None:
    """MAE along the first swept setting: a panel for each model, and a line for each choice of the others."""
    table = sweep_table(all_results)
    along, *others = table.labels[:-1]
    rows = table.rows.assign(
        line=[", ".join(f"{key}={row[key]}" for key in others) for _, row in table.rows.iterrows()]
    )
    models, ticks = rows.groupby("model", sort=False), list(rows[along].unique())
    for axes, (model, own) in zip(_panels(figure, len(models), 2, 2.6, sharey=True), models, strict=True):
        for (label, line), colour, marker in zip(
            own.groupby("line", sort=False), cycle(COLOURS), cycle(MARKERS)
        ):
            aside = list(own.line.unique()).index(label) / own.line.nunique() - 0.5 + 0.5 / own.line.nunique()
            places = line[along].map(ticks.index) + 0.1 * aside  # so that no whisker hides another
            axes.errorbar(
                places,
                line.mae,
                line.get("mae_seed_sd"),
                color=colour,
                marker=marker,
                label=label or "the model",
            )
            axes.plot(places, line.naive_mae, label=BASELINE, **NAIVE)
        axes.set(title=str(model), xlabel=along, ylabel="MAE", xticks=range(len(ticks)), xticklabels=ticks)
    _legend(figure)


def _on_targets(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[rows.part == TARGETS]


def _weekly(rows: Any) -> Any:
    """So that a line lifts at a week that was not scored."""
    return rows.asfreq("7D")


def _looks(results: Results) -> dict[str, dict[str, Any]]:
    models = zip(results.outcome.predictions.model.unique(), cycle(COLOURS), cycle(MARKERS))
    return {BASELINE: NAIVE} | {
        model: {"color": colour, "marker": marker} for model, colour, marker in models
    }


def _panels(figure: Figure, count: int, across: int, height: float, sharey: bool = False) -> list[Axes]:
    across = min(across, count)
    down = ceil(count / across)
    figure.set_size_inches(WIDTH, down * height + 0.5)
    grid = list(figure.subplots(down, across, squeeze=False, sharey=sharey).flat)
    for spare in grid[count:]:
        spare.remove()
    return grid[:count]


def _label_weeks(axes: Axes, title: str, results: Results) -> None:
    axes.set(title=title, ylabel=results.design.experiment.target)
    axes.xaxis.set_major_locator(MonthLocator(interval=1 + int(np.ptp(axes.get_xlim()) // 200)))
    axes.xaxis.set_major_formatter(DateFormatter("%-d %b"))


def _legend(figure: Figure) -> None:
    entries = {
        label: line
        for axes in figure.axes
        for line, label in zip(*axes.get_legend_handles_labels(), strict=True)
    }
    widths = [len(label) + 6 for label in entries]  # in characters, with the sample of the line
    across = len(widths) if sum(widths) <= LINE_CHARACTERS else max(1, LINE_CHARACTERS // max(widths))
    figure.set_figheight(figure.get_figheight() + 0.17 * (ceil(len(entries) / across) - 1))
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=across)
