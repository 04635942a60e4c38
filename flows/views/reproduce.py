"""The tables that `reproduce` prints, and its plot."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from flows.reproduce import Reproduction
from flows.views.terminal import figure, say, show_table
from models.evaluation.metrics import BASELINE
from models.paper import published
from models.paper.experiment import FOLDS, TARGETS
from warehouse import SIMULATED_NOTICE
from warehouse.files import replacing
from warehouse.report.charts import Chart

HEADINGS = {"mae": "MAE", "mse": "MSE", "mape": "MAPE %", "r2": "R²", "r2_correlation": "r²"}
FORMS = {"mae": ".4f", "mse": ".6f", "mape": ".2f", "r2": ".3f", "r2_correlation": ".3f"}


def print_reproduction(result: Reproduction) -> None:
    design, label = result.design, " (simulated)" * result.is_simulated
    if result.is_simulated:
        say(SIMULATED_NOTICE, "bold yellow")
    say(_protocol(result))
    for year, scores in result.scores[result.scores.part == TARGETS].groupby("year"):
        papers = published.SCORES[year] if design.is_the_papers else {}
        _print_year(
            f"{year}: its last {scores.weeks.iloc[0]} usable weeks, one week ahead{label}", scores, papers
        )
    if len(folds := result.scores[result.scores.part == FOLDS]):
        _print_folds(folds, label)
    say("\nErrors are in units of the index. R² is 1 - SSE/SST, and r² the squared correlation.")
    if design.is_the_papers:
        _print_checksums(result)
    else:
        say("The paper's own figures are for CNCERT's index in 2021 and 2022, and do not apply here.")


def write_plot(result: Reproduction, target: Path) -> None:
    """An SVG file with a panel for each model and target year."""
    forecasts = result.forecasts[result.forecasts.part == TARGETS]
    mae = result.scores[result.scores.part == TARGETS].set_index(["model_id", "year"]).mae
    values = forecasts[["outcome", "last_value", "forecast"]].to_numpy().ravel().tolist()
    panels = [
        [
            _panel(rows, values)
            | {"model": model, "year": year, "mae": mae[model, year], "naive": mae[BASELINE, year]}
            for year, rows in own.groupby("year")
        ]
        for model, own in forecasts.groupby("model_id", sort=False)
    ]
    environment = Environment(
        loader=PackageLoader("flows.views", "."), autoescape=True, undefined=StrictUndefined
    )
    drawing = environment.get_template("reproduce_plot.svg.j2").stream(
        panels=panels,
        index_name=result.index_name,
        notice=SIMULATED_NOTICE * result.is_simulated,
        seeds=forecasts.seed.nunique(),
    )
    with replacing(target) as partial:
        drawing.dump(str(partial), encoding="utf-8")


def _protocol(result: Reproduction) -> str:
    *training, last = result.design.sources
    seeds = result.forecasts.seed.nunique()
    stop = (
        f"for exactly {result.steps} steps, without {last}"
        if result.steps
        else f"and stopped early on {last}"
    )
    means = (
        f"Means over {seeds} seeds; ± is the standard deviation of their MAEs." if seeds > 1 else "One seed."
    )
    return (
        f"The paper's experiment on sa_paper of “{result.index_name}”.\n"
        f"Trained on {_span(training)} {stop}. {means}"
    )


def _span(years: Sequence[int]) -> str:
    is_run = len(years) > 1 and years[-1] - years[0] == len(years) - 1
    return f"{years[0]}-{years[-1]}" if is_run else ", ".join(map(str, years))


def _print_year(title: str, scores: pd.DataFrame, papers: Mapping[str, Sequence[float]]) -> None:
    """The paper's figures for a model, where they apply, go in the row below ours."""
    rows = []
    for row in scores.to_dict("records"):
        rows.append([row["model_id"], *_figures(row), figure(row["mae_seed_sd"], FORMS["mae"])])
        if theirs := papers.get(row["model_id"]):
            rows.append(["  in the paper", *_figures(dict(zip(FORMS, theirs, strict=False))), "-"])
    show_table(title, ["Model", *HEADINGS.values(), "MAE ±"], rows)


def _print_folds(folds: pd.DataFrame, label: str) -> None:
    means = folds.groupby("model_id", sort=False)[list(FORMS)].mean()
    mae = folds.pivot(index="model_id", columns="year", values="mae")
    title = f"Folds by year, each trained on earlier years only, with one seed{label}"
    rows = ([model, *(figure(each, FORMS["mae"]) for each in mae.loc[model])] for model in means.index)
    show_table(f"{title}: MAE", ["Model", *map(str, mae.columns)], rows)
    rows = ([model, *_figures(row)] for model, row in means.iterrows())
    show_table(f"Means over those folds{label}", ["Model", *HEADINGS.values()], rows)


def _print_checksums(result: Reproduction) -> None:
    rows = (
        [str(year), *(figure(value, ".6f") for value in (theirs, *result.design.variances(year)))]
        for year, theirs in published.VARIANCES.items()
    )
    headings = ["Year", "The paper's", *(f"Last {weeks} weeks" for weeks in published.POSSIBLE_QUERY_WEEKS)]
    show_table("Checksum: the variance of sa_paper over the weeks scored", headings, rows)
    say("If the counts are those that the paper used, one of ours is near the paper's. A dash means a gap.")


def _figures(row: Any) -> list[str]:
    return [figure(row.get(name), form) for name, form in FORMS.items()]


def _panel(rows: pd.DataFrame, values: list[float]) -> dict[str, Any]:
    """All panels share one range of values. Lines lift at a week that was not scored."""
    weeks = rows.groupby("week_start").agg(
        outcome=("outcome", "first"),
        last_value=("last_value", "first"),
        mean=("forecast", "mean"),
        low=("forecast", "min"),
        high=("forecast", "max"),
    )
    every = weeks.asfreq("7D")
    chart, cells = (
        Chart.around(list(weeks.index.date), values),
        every.astype(object).where(every.notna(), None),
    )
    lines = {
        name: chart.line(zip(every.index.date, cells[name], strict=True))
        for name in ("outcome", "last_value", "mean")
    }
    return {
        "chart": chart,
        "lines": lines,
        "band": chart.band(list(zip(weeks.index.date, weeks.low, weeks.high, strict=True))),
    }
