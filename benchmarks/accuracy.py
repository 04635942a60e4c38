"""Accuracy on real series, beside the peers' recorded scores.

    python -m benchmarks.accuracy [--model NAME ...] [--ablations] [--peers-python PATH]

With --peers-python the peers are run again, and `sitcast backtest` is timed beside them as a whole process.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Callable, Iterable
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.peers import PEERS
from benchmarks.processes import sitcast
from benchmarks.timing import median_seconds, print_ratio
from flows.runtime.clock import now
from flows.stages.panels import panel_of
from models.evaluation.backtest import forecast_from, origins_between
from models.evaluation.hub import wide_frame
from models.evaluation.metrics import BASELINE, score
from models.forecasters.default.forecaster import DefaultForecaster
from models.forecasters.interface import NEAR_WEEKS, Forecast, Model, Origins, Panel
from models.forecasters.registry import build_model
from transforms.tables.index_file import read_index
from transforms.tables.keys import Reading
from transforms.tables.reader import read_cells
from transforms.vocabulary import INDEX_TARGET

DATA, EXAMPLES = Path(__file__).with_name("data"), Path(__file__).parents[1] / "examples"
SERIES = EXAMPLES / "weekly_series.csv"
FIRST, LAST, LAST_FOR_TOTALS, LAST_OF_FEEDS = (
    date(2021, 1, 3),
    date(2022, 12, 4),
    date(2022, 10, 2),
    date(2025, 8, 17),
)
NEAR, QUARTER = f"horizon <= {NEAR_WEEKS} and not is_total", "horizon == 13 and is_total"
COLUMNS = {
    "wis": "wis",
    "coverage_80": "cover80",
    "coverage_95": "cover95",
    "mae": "mae",
    "level_accuracy": "level_right",
}
ABLATIONS = (
    DefaultForecaster("without adaptation", adapts=False),
    DefaultForecaster("without meta-training", meta_steps=0),
    DefaultForecaster("without either", adapts=False, meta_steps=0),
    DefaultForecaster("without the calendar", uses_calendar=False),
)


def main() -> None:
    options = parse_options()
    models = [
        *map(build_model, dict.fromkeys(["default", BASELINE])),
        *(ABLATIONS if options.ablations else ()),
    ]
    counts = counts_in(SERIES)
    nine = panel_of(counts)
    forecasts = rolled(models, nine, origins_between(nine, FIRST, LAST))
    near = with_peers(mean_scores(forecasts.query(NEAR), nine), pd.read_csv(DATA / "peer_scores.csv"))
    if options.peers_python:
        near = with_peers(mean_scores(peers_timed(options, nine), nine), near)
    show("One to four weeks", near, by_series=True)
    show("The six without a patch calendar", near[~near.target.str.startswith("vuln_")])
    totals = forecasts[forecasts.reference_date.dt.date <= LAST_FOR_TOTALS].query(QUARTER)
    show(
        "The next 13 weeks' total",
        with_peers(mean_scores(totals, nine), pd.read_csv(DATA / "peer_totals.csv")),
        True,
    )

    weights = read_index(EXAMPLES / "analogue_index.toml")[1]
    five = panel_of(counts[counts.indicator.isin(weights)], {INDEX_TARGET: weights})
    forecasts = rolled([*models, *map(build_model, options.model)], five, origins_between(five, FIRST, LAST))
    peers = [peer(name, five, options.peers_python) for name in options.peer if options.peers_python]
    forecasts = pd.concat([forecasts, *peers]).query(f"{NEAR} and target == '{INDEX_TARGET}'")
    show("An index of five", mean_scores(forecasts, five))

    feeds = panel_of(counts_in(DATA / "feed_series.csv"))
    origins = origins_between(feeds, FIRST, LAST_OF_FEEDS)
    forecasts = rolled(models, feeds, origins)
    for title, question in {"one to four weeks": NEAR, "13 weeks' total": QUARTER}.items():
        show_pooled(f"The feeds from 2021 on, {title}", mean_scores(forecasts.query(question), feeds))
    if options.ablations:
        shifted = rolled(models, feeds, Origins(origins.series & after_a_shift(feeds), {}))
        show_pooled("The same just after a shift of level", mean_scores(shifted.query(NEAR), feeds))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", nargs="+", default=[], help="more models to score on the index")
    parser.add_argument("--ablations", action="store_true")
    parser.add_argument(
        "--peers-python", type=Path, help="an interpreter with benchmarks/peers.txt installed"
    )
    parser.add_argument("--peer", nargs="+", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--rounds", type=int, default=1)
    return parser.parse_args()


def counts_in(file: Path) -> pd.DataFrame:
    return read_cells(file, Reading(), name=file.stem, now=now()).cells


def rolled(models: Iterable[Model], panel: Panel, origins: Origins) -> pd.DataFrame:
    return pd.concat(forecast_from(model, panel, origins).forecasts for model in models)


def after_a_shift(panel: Panel) -> np.ndarray:
    """[series, week]: the last eight weeks had twice or half the weekly events of the half-year before."""
    counts = pd.DataFrame(panel.values.T)
    recent, usual = counts.rolling(8).sum(), 8 * counts.shift(8).rolling(26).mean()
    return ((np.abs(np.log((recent + 1) / (usual + 1))) > np.log(2)) & (recent + usual >= 20)).to_numpy().T


def peers_timed(options: argparse.Namespace, panel: Panel) -> pd.DataFrame:
    frames = {}

    def run(name: str) -> None:
        frames[name] = peer(name, panel, options.peers_python)

    def ours() -> None:
        with tempfile.TemporaryDirectory() as home:
            sitcast("backtest", SERIES, "--from", FIRST, "--to", LAST, "--model", "default", "--home", home)

    rivals: dict[str, Callable[[], None]] = {name: partial(run, name) for name in options.peer}
    seconds = median_seconds({"default": ours} | rivals, options.rounds)
    for name in rivals:
        print_ratio("The nine-series backtest", seconds["default"], name, seconds[name])
    return pd.concat(frames.values())


def peer(name: str, panel: Panel, python: Path) -> pd.DataFrame:
    """A peer sees the index as it is, and counts as log(1 + count)."""
    weeks = np.flatnonzero(origins_between(panel, FIRST, LAST).weeks)
    targets, values = (
        ([INDEX_TARGET], panel.index.values[None]) if panel.index else (panel.names, np.log1p(panel.values))
    )
    with tempfile.TemporaryDirectory() as scratch:
        question, answer = Path(scratch, "question.npz"), Path(scratch, "answer.npy")
        np.savez(question, values=values, mondays=panel.weeks, origins=weeks + 1)
        subprocess.run([python, "-m", "benchmarks.peers", name, question, answer], check=True)
        quantiles = np.concatenate(np.load(answer))
    forecast = Forecast.blank(np.repeat(targets, len(weeks)), np.tile(weeks, len(targets)))
    forecast.weekly[:, :NEAR_WEEKS] = quantiles.clip(0, 1) if panel.index else np.expm1(quantiles).clip(0)
    return wide_frame(name, forecast, panel)


def mean_scores(forecasts: pd.DataFrame, panel: Panel) -> pd.DataFrame:
    """A row for each model and target, in the columns of the peers' files."""
    means = score(forecasts, panel).pivot_table("value", ["model_id", "target"], "metric")
    return means.filter(COLUMNS).rename(columns=COLUMNS).reset_index()


def with_peers(ours: pd.DataFrame, peers: pd.DataFrame) -> pd.DataFrame:
    return pd.concat([ours.drop(columns="mae"), peers[~peers.model_id.isin(ours.model_id)]])


def show(title: str, scores: pd.DataFrame, by_series: bool = False) -> None:
    wis = scores.pivot(index="target", columns="model_id", values="wis")
    relative = wis.div(wis[BASELINE], axis=0)
    means = scores.groupby("model_id").mean(numeric_only=True)
    table = (
        means.assign(wis=np.exp(np.log(relative).mean()))
        .sort_values("wis")
        .rename(columns={"wis": "relative_wis"})
    )
    print(title, table.round(4).to_string(), sep="\n", end="\n\n")
    if by_series:
        print(relative[table.index].round(3).to_string(), end="\n\n")


def show_pooled(title: str, scores: pd.DataFrame) -> None:
    """A feed's parts are pooled, since naive is exactly right on one that has died out."""
    groups = scores.assign(series=scores.target.str.replace(r"_.*", ", by part", regex=True))
    table = groups.groupby(["series", "model_id"])[["wis", "cover80", "cover95"]].mean()
    table["wis"] /= table.wis.xs(BASELINE, level="model_id")
    print(title, table.rename(columns={"wis": "relative_wis"}).round(4).to_string(), sep="\n", end="\n\n")


if __name__ == "__main__":
    main()
